"""Real Spark, in one session: as the engine that counts, and as the library under audit."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

import dtprob
from tests.scanning.spark import local_spark
from tests.scanning.tables import assert_same_report, awkward_weights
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
    assert not any("uses nowhere" in what for what in report.trusted)


def test_a_forest_with_its_bootstraps(spark, monkeypatch):
    from pyspark.ml.classification import RandomForestClassifier

    monkeypatch.setattr("dtprob.scanning.table.SMALL_TABLE", 10_000)
    X, y = arrays("glass")
    learner = RandomForestClassifier(
        numTrees=4, maxDepth=4, impurity="entropy", minInstancesPerNode=3, seed=0
    )
    model = learner.fit(frame := training_frame(spark, X, y))
    report = dtprob.audit(model, dtprob.scan(frame))
    assert report.ok, report
    assert dtprob.audit(model, dtprob.scan(frame), options={"max_features": 9}).faults
    assert dtprob.audit(model, X[::-1][1:], y[::-1][1:]).counts["unsupported"]


@pytest.mark.parametrize(("x", "y"), [([0, 1], [1e8, 1e8 + 1]), ([0.3, 0.1 + 0.2], [0, 1])])
def test_known_faults(spark, x, y):
    from pyspark.ml.regression import DecisionTreeRegressor

    X = [[each] for each in x]
    model = DecisionTreeRegressor().fit(training_frame(spark, X, y))
    (fault,) = dtprob.audit(model, X, y).harmful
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
