import numpy as np
import pytest
from attrs import evolve
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtprob
from dtprob.oracle.adapters.own import from_tree
from tests.scanning.tables import FEATURES, assert_same_report, both, random_columns, watch_passes

pytestmark = pytest.mark.slow


def blind(fitted):
    """Without its records, so that a tree of other rows is judged node by node."""
    nodes = [evolve(node, counts=None) for node in fitted.nodes]
    return evolve(fitted, nodes=tuple(nodes))


@pytest.mark.parametrize("seed", range(15))
def test_a_tree_of_half_the_rows_has_the_same_faults(seed):
    criterion = ("gini", "entropy", "squared_error")[seed % 3]
    data, scanned = both(*random_columns(seed, criterion == "squared_error"))
    half = data.take(range(0, len(data), 1 + (seed > 2)))
    tree = dtprob.cart(half, criterion, max_depth=2, min_leaf=seed % 4, engine="plain")
    options = {"max_depth": 2 + seed % 2, "max_features": 1 if seed % 5 == 4 else None}
    report = assert_same_report(blind(from_tree(tree)), data, scanned, options=options)
    assert report.counts["unsupported"] <= 1


@pytest.mark.parametrize("seed", range(8))
def test_id3_with_shared_missing_values(seed):
    data, scanned = both(*random_columns(seed, features=(FEATURES[1], *FEATURES[4:])))
    tree = dtprob.id3(data.take(range(0, len(data), 1 + seed % 2)), engine="plain")
    report = assert_same_report(blind(from_tree(tree)), data, scanned)
    assert report.ok or seed % 2


@pytest.mark.parametrize("seed", range(6))
def test_scikit_learn_in_its_own_precision(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([1 + rng.normal(size=120) * 1e-6, rng.normal(size=120)])
    X[rng.random(120) < 0.1 * (seed % 2), 1] = np.nan
    y, weights = (X[:, 0] - 1) * 1e6 + rng.normal(size=120), rng.random(120) if seed > 3 else None
    kind, y = (DecisionTreeRegressor, y) if seed % 3 else (DecisionTreeClassifier, y > 0)
    model = kind(max_depth=3, min_samples_leaf=0.05, random_state=0).fit(X, y, weights)
    report = assert_same_report(model, *both({"a": X[:, 0], "b": X[:, 1]}, y, weights))
    assert report.ok


def test_candidate_thresholds():
    rng = np.random.default_rng(0)
    data, scanned = both({"a": rng.normal(size=99), "b": rng.normal(size=99)}, rng.random(99) < 0.5)
    nodes = from_tree(dtprob.cart(data, max_depth=2, min_leaf=30)).nodes
    used = [float(node.question.threshold) for node in nodes if node.question]
    for candidates in {"a": [-1, 0, 1, *used]}, {"a": used, "b": [0.5, *used]}:
        fitted = dtprob.oracle.Fitted(nodes=nodes, candidates=candidates)
        assert not assert_same_report(fitted, data, scanned).counts["unsupported"]


def test_what_needs_the_rows_is_refused():
    data, scanned = both({"x": [1, 2, 3, 4]}, [0, 0, 1, 1])
    models = {
        "c45": dtprob.c45(data),
        "alpha": dtprob.prune(dtprob.cart(data), 0),
        "own weights": dtprob.cart(data, class_weight={0: 2}),
        "class_weight": DecisionTreeClassifier(class_weight="balanced").fit(data.X, data.y),
        "not an ensemble": RandomForestClassifier(2).fit(data.X, data.y),
    }
    for cause, model in models.items():
        with pytest.raises(dtprob.DataError, match=cause):
            dtprob.audit(model, scanned)


def test_a_subtree_that_no_row_reaches():
    data, scanned = both({"x": [1, 2, 3, 4]}, [0, 0, 1, 1])
    other, _ = both({"x": [5, 6, 7, 8, 9]}, [0, 1, 0, 1, 0])
    report = assert_same_report(blind(from_tree(dtprob.cart(other))), data, scanned)
    assert report.faults[0].kind == "empty_branch"


@pytest.mark.parametrize("seed", range(4))
def test_a_moved_threshold_is_a_fault_and_not_a_wrong_table(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(100, 1)), rng.normal(size=100)
    model = DecisionTreeRegressor(max_depth=2, min_samples_leaf=10).fit(X, y + 3 * X[:, 0])
    model.tree_.threshold[0] += 3
    expected, found = (
        dtprob.audit(model, table) for table in both({"a": X[:, 0]}, y + 3 * X[:, 0])
    )
    assert found.faults[0].node == 0
    assert [x.expected for x in found.faults] == [x.expected for x in expected.faults]
    with pytest.raises(dtprob.oracle.WrongDataError):
        dtprob.audit(model, both({"a": X[::-1, 0]}, y + 3 * X[:, 0])[1])


def test_the_report_says_that_predict_was_not_run():
    data, scanned = both({"x": [1, 2, 3, 4]}, [0, 0, 1, 1])
    for model in dtprob.cart(data), DecisionTreeClassifier().fit(data.X, data.y):
        extra = {*dtprob.audit(model, scanned).trusted} - {*dtprob.audit(model, data).trusted}
        assert extra == {"that the library's own predict follows this tree"}


def test_each_tie_below_a_merged_leaf_is_counted_in_its_turn(monkeypatch):
    """b and c tie. Below b, a parts the one row of class 1 from the rest; below c, nothing does."""
    X = {"a": [1, 1, 1, 1, 0, 0], "b": [0, 0, 1, 0, 1, 1], "c": [0, 1, 0, 1, 1, 0]}
    scanned = both(X, [0, 0, 1, 0, 0, 0])[1]

    def verdict(depth):
        leaf, options = {"nodes": [{"prediction": 0}]}, {"max_depth": depth}
        return dtprob.audit(leaf, scanned, profile="spark", options=options).findings[0].verdict

    assert (verdict(2), verdict(3)) == ("convention", "fault")
    monkeypatch.setattr("dtprob.oracle.check.scanned.MAX_DESCENTS", 1)
    assert verdict(2) == "unsupported"


def test_trees_share_their_passes(monkeypatch):
    data, scanned = both(*random_columns(1, features=FEATURES[:2]))
    trees = [from_tree(dtprob.cart(data.take(range(k, len(data))), max_depth=2)) for k in range(9)]
    sizes = watch_passes(monkeypatch)
    assert_same_report(trees, data, scanned)
    assert len(sizes) < 18
    monkeypatch.setattr("dtprob.oracle.check.scanned.BATCH", 20)
    assert_same_report(trees, data, scanned, trees=[1, 4, 5, 8])
