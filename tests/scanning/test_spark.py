"""Real Spark, in one session: as the engine that counts, and as the library under audit."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

import dtprob
from tests.scanning.spark import local_spark
from tests.scanning.tables import assert_exact_moments, assert_same_report, awkward_weights, signed
from tests.support import needs_program, real_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    pytest.importorskip("pyspark")
    needs_program("java")
    with local_spark(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(autouse=True)
def usual_bins(counted_in_the_engine, monkeypatch):
    monkeypatch.setattr("dtprob.scanning.screen.BUDGET", 2000)


def cells(column):
    return [x if x is None or isinstance(x, str) else float(x) for x in column.values()]


def in_partitions(spark, columns):
    return spark.createDataFrame(pa.table(columns)).repartition(3).localCheckpoint()


@pytest.mark.parametrize(
    ("name", "learner"), [("labor", dtprob.cart), ("cpu", dtprob.cart), ("vote", dtprob.id3)]
)
def test_shared_tables_give_the_same_trees_and_reports(spark, name, learner):
    real = real_table(name)
    X, y = {column.name: cells(column) for column in real.features[:5]}, cells(real.target)
    weights = np.arange(len(y)) % 4 / 10
    data = dtprob.Dataset.from_arrays(X, y, weights)
    scanned = dtprob.scan(in_partitions(spark, X | {"y": y, "w": weights}), "y", "w")
    tree = learner(data, max_depth=2)
    assert learner(scanned, max_depth=2) == tree
    report = assert_same_report(learner(data, max_depth=1), data, scanned, options={"max_depth": 2})
    assert report.faults


def test_types_and_names(spark):
    moments = [dt.datetime(1969, 12, 31, 23, 59, 59, 999999), dt.datetime(2024, 3, 31, 2, 30), None]
    X = {
        "a.b`c": ["'); DROP TABLE t; --", "\\", None],
        "A.B`C": [0.1, float("nan"), None],
        "naive": moments,
        "zoned": pa.array(moments, pa.timestamp("us", "UTC")),
        "day": [dt.date(1960, 1, 2), dt.date(9999, 12, 31), None],
        "money": [Decimal("0.10"), Decimal("-2.35"), None],
        "truth": [True, False, None],
    }
    frame = spark.createDataFrame(pa.table([*X.values(), [0, 1, 1]], [f"n{j}" for j in range(8)]))
    found = dtprob.scan(frame.toDF(*X, "y")).collect()
    assert found == dtprob.Dataset.from_arrays(pa.table(X), [0, 1, 1])


def training_frame(spark, X, y, weights=None):
    from pyspark.ml.feature import VectorAssembler

    columns = {f"x{j}": x for j, x in enumerate(np.asarray(X, float).T)}
    others = {"label": np.asarray(y, float)} | ({} if weights is None else {"w": weights})
    frame = spark.createDataFrame(pa.table(columns | others)).coalesce(2)
    frame = VectorAssembler(inputCols=[*columns], outputCol="features").transform(frame)
    return frame.select("features", *others).localCheckpoint()


def scanned(frame):
    """With the names that arrays have."""
    from pyspark.ml.functions import vector_to_array

    x, n = vector_to_array(frame["features"]), len(frame.first()["features"])
    frame = frame.select(*(x[j].alias(f"x{j}") for j in range(n)), *frame.columns[1:])
    return dtprob.scan(frame, "label", "w" if "w" in frame.columns else None)


def arrays(name):
    data = real_table(name)
    numbers = data.target.keys if data.has_classes else cells(data.target)
    return np.array(data.X, float), np.array(numbers)


def test_the_default_tree_on_diabetes(spark):
    from pyspark.ml.classification import DecisionTreeClassifier

    X, y = arrays("diabetes")
    model = DecisionTreeClassifier().fit(frame := training_frame(spark, X, y))
    report = dtprob.audit(model, X, y)
    assert report.ok, report
    assert {"bins", "merged_leaves"} <= {finding.reason for finding in report.findings}
    # One more level would have changed some predictions.
    assert dtprob.audit(model, X, y, options={"max_depth": 6}).faults
    assert_same_report(model, dtprob.Dataset.from_arrays(X, y), scanned(frame))


def test_a_weighted_regression_tree(spark):
    from pyspark.ml.regression import DecisionTreeRegressor

    X, y = arrays("cpu")
    X[:, 0] += np.arange(len(y)) / 1000  # so that some values are only in rows of weight 0
    weights = np.arange(len(y)) % 4 / 2
    learner = DecisionTreeRegressor(weightCol="w", maxBins=8, minWeightFractionPerNode=0.02)
    model = learner.fit(training_frame(spark, X, y / 10, weights))
    report = dtprob.audit(model, X, y / 10, weights)
    assert report.ok, report
    assert "bins" in {finding.reason for finding in report.findings}


def test_a_forest_with_its_bootstraps(spark, monkeypatch):
    from pyspark.ml.classification import RandomForestClassifier

    X, y = arrays("glass")
    learner = RandomForestClassifier(
        numTrees=4, maxDepth=4, impurity="entropy", minInstancesPerNode=3, seed=0
    )
    model = learner.fit(frame := training_frame(spark, X, y))
    data, counted = dtprob.Dataset.from_arrays(X, y), scanned(frame)
    assert assert_same_report(model, data, counted).ok
    assert assert_same_report(model, data, counted, options={"max_features": 9}, trees=[2]).faults
    assert dtprob.audit(model, X[::-1][1:], y[::-1][1:]).counts["unsupported"]
    report = dtprob.audit(model, scanned(frame.repartition(5)))
    assert not report.faults
    assert "each tree drew are unknown" in report.new[0].reason


def test_a_weighted_forest_that_draws_without_replacement(spark, monkeypatch):
    from pyspark.ml.regression import RandomForestRegressor

    X, y = arrays("cpu")
    how = {"bootstrap": False, "subsamplingRate": 0.6, "minWeightFractionPerNode": 0.03}
    learner = RandomForestRegressor(numTrees=2, maxDepth=3, weightCol="w", seed=0, **how)
    frame = training_frame(spark, X, y / 7, 1 + np.arange(len(y)) % 4 / 4)
    model, table, reports = learner.fit(frame), scanned(frame), []
    for size in 0, 10_000:
        monkeypatch.setattr("dtprob.scanning.table.SMALL_TABLE", size)
        reports.append(dtprob.audit(model, table))
    assert reports[0].ok, reports[0]
    assert reports[0].summary == reports[1].summary


def test_thresholds_that_spark_sampled(spark):
    from pyspark.ml.classification import RandomForestClassifier

    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 2))
    y = X[:, 0] + X[:, 1] / 2 + rng.normal(size=20_000) > 0
    how = {"numTrees": 2, "maxDepth": 3, "featureSubsetStrategy": "all", "seed": 7}
    model = RandomForestClassifier(**how).fit(frame := training_frame(spark, X, y))
    report = dtprob.audit(model, table := dtprob.scan(frame))
    assert report.ok, report
    assert "merged_leaves" in {finding.reason for finding in report.findings}
    faults = dtprob.audit(model, table, options={"max_depth": 4}, trees=[0]).faults
    assert {fault.kind for fault in faults} == {"early_stop"}


@pytest.mark.parametrize("n_values", [100, 10**6])
def test_other_partitions_raise_no_alarm(spark, n_values):
    """With few values, another sample is likely to give the stump's threshold too."""
    from pyspark.ml.regression import DecisionTreeRegressor

    x = np.random.default_rng(0).integers(0, n_values, 30_000)
    frame = training_frame(spark, x[:, None], x > 0.41 * n_values)
    model = DecisionTreeRegressor(maxDepth=1, seed=0).fit(frame)
    report = dtprob.audit(model, dtprob.scan(frame.repartition(3)))
    assert not report.faults
    assert report.ok or "Spark lacked" in report.new[0].reason


def test_a_model_that_shows_no_sample_is_not_ok(spark):
    """One leaf fits every sample. Rows in memory give none at all."""
    from pyspark.ml.regression import DecisionTreeRegressor

    x = np.random.default_rng(0).normal(size=15_000)
    model = DecisionTreeRegressor(maxDepth=0, seed=0).fit(
        frame := training_frame(spark, x[:, None], x)
    )
    for table in [dtprob.scan(frame)], [x[:, None], x]:
        (finding,) = dtprob.audit(model, *table, options={"max_depth": 1}).new
        assert (finding.verdict, "Spark lacked" in finding.reason) == ("unsupported", True)


def test_a_shuffled_frame_gives_its_thresholds(spark):
    from pyspark.ml.regression import DecisionTreeRegressor

    X = np.random.default_rng(0).normal(size=(15_000, 2))
    frame = training_frame(spark, X, X.sum(1)).repartition(4)
    report = dtprob.audit(DecisionTreeRegressor(maxDepth=2, seed=0).fit(frame), dtprob.scan(frame))
    assert report.ok, report


def test_categories_that_only_a_merged_split_used(spark):
    """{0, 2} against {1, 3} is best, and both predict 0. As numbers, 0 alone would predict 1."""
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorIndexer

    sizes = [8, 22, 100, 0, 60, 40, 100, 0]
    X, y = np.repeat(np.arange(8) // 2, sizes)[:, None], np.repeat(np.arange(8) % 2, sizes)
    frame = training_frame(spark, X, y)
    frame = VectorIndexer(inputCol="features", outputCol="coded").fit(frame).transform(frame)
    model = DecisionTreeClassifier(featuresCol="coded", maxDepth=1).fit(frame)
    assert dtprob.audit(model, dtprob.scan(frame.select("coded", "label"))).ok
    assert dtprob.audit(model, dtprob.Dataset.from_arrays(X, y, categorical=[0])).ok
    (finding,) = dtprob.audit(model, X, y).new
    assert (finding.verdict, "may be categories" in finding.reason) == ("unsupported", True)


@pytest.mark.parametrize(("x", "y"), [([0, 1], [1e8, 1e8 + 1]), ([0.3, 0.1 + 0.2], [0, 1])])
@pytest.mark.parametrize("copies", [1, 2**13])
def test_known_faults(spark, x, y, copies):
    from pyspark.ml.regression import DecisionTreeRegressor

    X, y = [[each] for each in x] * copies, y * copies
    model = DecisionTreeRegressor(seed=0).fit(frame := training_frame(spark, X, y))
    for table in [X, y], [dtprob.scan(frame)]:
        if copies == 1 or len(table) == 1:
            (fault,) = dtprob.audit(model, *table).harmful
            assert (fault.kind, fault.shortfall) == ("early_stop", 0.25)


def test_a_leaf_found_by_subtraction_is_no_fault(spark):
    from pyspark.ml.regression import DecisionTreeRegressor

    X, y = [[0], [1]], [1000.1, 0.1]
    model = DecisionTreeRegressor().fit(training_frame(spark, X, y))
    assert dtprob.audit(model, X, y).ok
    assert not dtprob.audit(model, X, [1000.1, 0.1 + 1e-9], check_data=False).ok


def test_spark_adds_each_weight_as_its_shortest_decimal(spark):
    weights = awkward_weights(1000)
    frame = spark.createDataFrame(pa.table({"y": np.arange(len(weights)), "w": weights}))
    found = dtprob.scan(frame, "y", "w").distribution().weights
    assert found == tuple(Fraction(repr(w)) for w in weights.tolist())


def test_spark_sums_targets_and_their_squares_exactly(spark):
    y = signed(weights := awkward_weights(100))
    frame = spark.createDataFrame(pa.table({"y": y, "w": weights}))
    assert_exact_moments(dtprob.scan(frame, "y", "w"), y, weights)


def test_a_failed_job_is_named_by_its_cause(spark):
    frame = spark.range(9).selectExpr("CAST(raise_error('the disk is gone') AS INT) AS x", "id")
    with pytest.raises(dtprob.DataError, match="cannot read the scanned table.*the disk is gone"):
        dtprob.scan(frame)


def test_ctrl_c_and_a_lost_session(spark, tmp_path):
    script = f"""if True:
        import dtprob, os, signal, threading, time
        from tests.scanning.spark import local_spark
        def when_busy(act):
            def watch():
                while not tracker.getActiveJobsIds():
                    time.sleep(0.05)
                act()
            threading.Thread(target=watch).start()
        with local_spark({str(tmp_path)!r}) as spark:
            tracker = spark.sparkContext.statusTracker()
            endless = spark.range(0, 10**9, 1, 1000).selectExpr("sin(id) x", "id % 2 y")
            java = spark.sparkContext._gateway.proc
            for act in lambda: os.kill(os.getpid(), signal.SIGINT), java.kill:
                when_busy(act)
                try:
                    dtprob.scan(endless)
                except KeyboardInterrupt:
                    print("interrupted", spark.range(3).count(), flush=True)
                    while tracker.getActiveJobsIds():
                        time.sleep(0.05)
                except dtprob.DataError as error:
                    print(error, flush=True)
            os._exit(0)
    """
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=200
    )
    assert "interrupted 3\ncannot read the scanned table" in done.stdout, done.stderr


def test_spark_orders_categories_by_count_and_not_by_share(spark):
    """Class 1 has 1 of 1, 2 of 10 and 3 of 3 rows. Gini is 24/49, and then 10/14 x 8/25 at best."""
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorIndexer

    X, y = [[0], *[[1]] * 10, *[[2]] * 3], [1, 1, 1, *[0] * 8, 1, 1, 1]
    frame = training_frame(spark, X, y)
    frame = VectorIndexer(inputCol="features", outputCol="coded").fit(frame).transform(frame)
    model = DecisionTreeClassifier(featuresCol="coded", maxDepth=1).fit(frame)
    (fault,) = dtprob.audit(model, X, y).faults
    assert fault.found.startswith("x0 in {0, 1}")
    assert fault.expected == f"x0 in {{0, 2}}, with gain {Fraction(24, 49) - Fraction(8, 35)}"
