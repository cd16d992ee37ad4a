import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dtprob
from tests.scanning.tables import FEATURES, assert_same_report, both, random_columns, watch_passes

pytestmark = pytest.mark.slow


def assert_same(learner, tables, **options):
    expected, found = (learner(data, engine="plain", **options) for data in tables)
    assert found == expected
    assert dtprob.to_json(found) == dtprob.to_json(expected)


NUMBERS = st.floats(-1e200, 1e200) | st.integers(-2, 2).map(float)
ROWS = st.tuples(NUMBERS | st.none(), st.sampled_from(["a", "b", "c", None]), NUMBERS)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(st.tuples(ROWS, st.just(1.0) | st.floats(1e-9, 1e9)), min_size=2, max_size=30),
    criterion=st.sampled_from(["gini", "entropy", "squared_error"]),
)
def test_duckdb_and_memory_give_equal_trees_and_reports(monkeypatch, rows, criterion):
    monkeypatch.setattr("dtprob.scanning.table.FEW_TARGETS", 0)
    cells, weights = zip(*rows, strict=True)
    x, c, y = map(list, zip(*cells, strict=True))
    X = {"x": pa.array(x, pa.float64()), "c": pa.array(c, pa.string())}
    tables = both(X, y if criterion == "squared_error" else [int(v > 0) for v in y], list(weights))
    assert_same(dtprob.cart, tables, criterion=criterion, max_depth=2)
    stump = dtprob.cart(tables[0], criterion, max_depth=1, engine="plain")
    assert_same_report(stump, *tables, options={"max_depth": 2})


@pytest.mark.parametrize("seed", range(24))
def test_cart_is_as_in_memory(seed):
    criterion = ("gini", "entropy", "squared_error")[seed % 3]
    limits = ({}, {"min_leaf": 7}, {"min_leaf": 0.3, "min_split": 20}, {"min_gain": 0.02})[seed % 4]
    tables = both(*random_columns(seed, criterion == "squared_error"))
    assert_same(dtprob.cart, tables, criterion=criterion, max_depth=3, **limits)


@pytest.mark.parametrize("seed", range(10))
def test_id3_is_as_in_memory(seed):
    tables = both(*random_columns(seed, features=(FEATURES[1], *FEATURES[3:])))
    assert_same(dtprob.id3, tables, criterion=("entropy", "gain_ratio")[seed % 2])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("learner", [dtprob.cart, dtprob.id3])
def test_small_nodes_are_finished_in_memory(learner, seed, monkeypatch):
    monkeypatch.setattr("dtprob.scanning.growth.SMALL_NODE", 40)
    monkeypatch.setattr("dtprob.scanning.growth.MAX_COLLECTED_CELLS", 300)
    assert_same(learner, both(*random_columns(100 + seed, features=FEATURES[1:])))


def test_passes_grow_with_depth_and_bring_few_counts(monkeypatch):
    monkeypatch.setattr("dtprob.scanning.screen.BUDGET", 2000)
    rng = np.random.default_rng(0)
    X = {name: rng.normal(size=20_000) for name in "ab"}
    tables = both(X, np.sin(3 * X["a"]) + X["b"] + rng.normal(size=20_000) > 0)
    sizes = watch_passes(monkeypatch)
    assert dtprob.cart(tables[1], max_depth=5).n_leaves > 25
    assert len(sizes) <= 5 * 5
    assert max(sizes) < 2500


def test_ties_without_end_are_refused(monkeypatch):
    monkeypatch.setattr("dtprob.scanning.screen.MAX_SURVIVORS", 50)
    _, scanned = both({"x": np.arange(400) // 2}, np.arange(400) % 2)
    with pytest.raises(dtprob.LimitError, match="thresholds are tied"):
        dtprob.cart(scanned)


def test_a_large_node_is_not_counted_value_by_value(monkeypatch):
    monkeypatch.setattr("dtprob.scanning.screen.BUDGET", 200_000)
    sizes = watch_passes(monkeypatch)
    rows = duckdb.sql("SELECT i x, i > 7000 y FROM range(20000) t(i)")
    assert dtprob.cart(dtprob.scan(rows)).root.split.threshold == 7000.5
    assert max(sizes) < 1000
