"""A continuous target is summed in the engine, and only a fitted tree's leaves list it."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner
from pyarrow import parquet
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtprob
from dtprob.cli import main
from dtprob.cli.summaries import table_notes
from tests.scanning.tables import (
    FEATURES,
    assert_exact_moments,
    assert_same_report,
    awkward_weights,
    both,
    random_columns,
    signed,
    watch_passes,
)


def test_the_engine_sums_targets_and_their_squares_exactly():
    y = signed(weights := awkward_weights(300))
    assert_exact_moments(both({"x": y}, y, weights)[1], y, weights)


@pytest.mark.slow
def test_an_audit_never_lists_a_continuous_target(monkeypatch):
    monkeypatch.setattr("dtprob.scanning.table.MAX_TARGETS", 5000)
    monkeypatch.setattr("dtprob.scanning.screen.BUDGET", 2000)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 2))
    y = X[:, 0] * X[:, 1] + X[:, 0]
    sizes = watch_passes(monkeypatch)
    data, scanned = both({"a": X[:, 0], "b": X[:, 1]}, y)
    model = DecisionTreeRegressor(max_depth=2, random_state=0).fit(X, y)
    assert assert_same_report(model, data, scanned).ok
    assert len(assert_same_report(model, data, scanned, options={"max_depth": 3}).faults) == 4
    assert max(sizes) < 2500
    sizes.clear()
    with pytest.raises(dtprob.LimitError, match="'y' has over 5,000 values"):
        dtprob.cart(scanned)
    assert not sizes


def test_a_tree_lists_each_target_once(monkeypatch):
    rows = duckdb.sql("SELECT i x, sin(i) z, sin(i) + i / 5000 y FROM range(20000) t(i)")
    scanned, sizes = dtprob.scan(rows), watch_passes(monkeypatch)
    assert len(dtprob.cart(scanned, max_depth=2).root.distribution) == 20_000
    assert sorted(sizes)[-2] < 500


def test_a_feature_that_only_one_class_has_is_not_cut(tmp_path, monkeypatch):
    """Half the rows have it, so its split information is one bit."""
    rows = duckdb.sql("SELECT CASE WHEN i % 2 = 0 THEN i END x, i % 2 y FROM range(3000) t(i)")
    rows.write_parquet(path := str(tmp_path / "t.parquet"))
    sizes = watch_passes(monkeypatch)
    for how in [], ["--scan"]:
        line = CliRunner().invoke(main, ["gain", path, *how]).stdout.splitlines()[-1].split()
        assert (line[1], line[5]) == ("none", "1.000000")
    assert max(sizes) < 100


def test_many_numbers_may_be_classes():
    data, scanned = both({"x": np.arange(80)}, np.arange(80) // 2 / 3)
    assert (tree := dtprob.cart(scanned, "gini", max_depth=2)) == dtprob.cart(data, "gini", 2)
    assert assert_same_report(tree, data, scanned).ok
    assert "classification, 40 classes" in next(table_notes(scanned, True))
    data, scanned = both({"x": np.arange(90)}, y := np.arange(90) // 3)
    assert assert_same_report(DecisionTreeClassifier(max_depth=2).fit(data.X, y), data, scanned).ok


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_gain_is_as_in_memory(seed, tmp_path):
    X, y, weights = random_columns(seed, seed % 2, (*FEATURES[:3], *FEATURES[4:]))
    columns = X | ({} if weights is None else {"w": weights}) | {"y": y}
    parquet.write_table(pa.table(columns), path := str(tmp_path / "t.parquet"))
    command = ["gain", path, "--exact", *["--weights", "w"] * (weights is not None)]
    plain, scanned = (CliRunner().invoke(main, command + x) for x in ([], ["--scan"]))
    assert (scanned.exit_code, scanned.stdout) == (0, plain.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["i % 2", "sin(i)"])
def test_the_passes_of_gain_do_not_grow_with_the_features(target, tmp_path, monkeypatch):
    monkeypatch.setattr("dtprob.scanning.screen.BUDGET", 20_000)
    features = ", ".join(f"cos(i * {j}) x{j}" for j in range(1, 41))
    rows = duckdb.sql(f"SELECT {features}, {target} y FROM range(2000) t(i)")
    rows.write_parquet(path := str(tmp_path / "t.parquet"))
    sizes = watch_passes(monkeypatch)
    assert CliRunner().invoke(main, ["gain", path, "--scan"]).exit_code == 0
    assert len(sizes) < 20
