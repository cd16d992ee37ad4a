"""Small trees whose verdicts were worked out by hand."""

from fractions import Fraction

import attrs
import pytest

import dtprob
from dtprob import DataError, log2
from dtprob.oracle import CART, WrongDataError, audit
from tests.oracle.cases import column, kinds, neutral, reasons

X4 = column(0, 1, 2, 3)
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_a_tie_lists_the_other_splits():
    report = audit(neutral((1, 0.5, "a", "b")), [[0, 0], [0, 0], [1, 1]], list("aab"))
    assert report.ok and report.counts["tied"] == 1 and report.counts["optimal"] == 2
    assert report.findings[0].alternatives == ("x0 <= 0.5",)


@pytest.mark.parametrize(
    ("criterion", "shortfall"),
    [
        ("gini", Fraction(1, 3)),  # 1/2 against 1/2 - 3/4 x 4/9
        ("entropy", log2(3) * Fraction(3, 4) - Fraction(1, 2)),  # 3/4 H(1/3)
        ("squared_error", Fraction(1, 6)),
        ("absolute_error", Fraction(1, 4)),
    ],
)
def test_a_worse_split_has_its_exact_shortfall(criterion, shortfall):
    right = Fraction(2, 3) if criterion == "squared_error" else 1
    tree = neutral((0, 0.5, 0, float(right)), criterion=criterion, max_depth=1)
    (fault,) = audit(tree, X4, [0, 0, 1, 1]).faults
    assert (fault.kind, fault.path, fault.rows) == ("suboptimal_split", (), (0, 1, 2, 3))
    assert fault.shortfall == shortfall
    assert fault.found.startswith("x0 <= 0.5") and fault.expected.startswith("x0 <= 1.5")


@pytest.mark.parametrize(
    ("tree", "y", "expected"),
    [
        (neutral("a"), "aabb", [(0, "early_stop")]),
        (neutral("a", max_depth=0), "aabb", []),
        (neutral("b", max_depth=0), "aabb", []),
        (neutral("b", max_depth=0), "aaab", [(0, "wrong_leaf")]),
        (neutral(None, max_depth=0), "aaab", [(0, "wrong_leaf")]),
        (neutral("a", min_split=5), "aabb", []),
        (neutral("a", min_split=4), "aabb", [(0, "early_stop")]),
        (neutral("a", min_leaf=2), "aabb", [(0, "early_stop")]),
        (neutral("a", min_leaf=3), "aabb", []),
        (neutral("a", min_gain=0.51), "aabb", []),
        (neutral((0, 1.5, "a", "a")), "aaaa", [(0, "pure_split")]),
        (neutral((0, 3, "a", "b")), "aabb", [(0, "empty_branch"), (1, "early_stop")]),
        (neutral((0, 1.5, "a", "b"), max_depth=0), "aabb", [(0, "limit_exceeded")]),
        (neutral((0, 1.5, "a", "b"), min_split=5), "aabb", [(0, "limit_exceeded")]),
        (neutral((0, 1.5, "a", "b"), min_leaf=3), "aabb", [(0, "limit_exceeded")]),
        (neutral((0, 1.5, "a", "b"), min_gain=0.51), "aabb", [(0, "limit_exceeded")]),
        (neutral((0, 1.5, "a", "b"), min_gain=0.5, min_leaf=2, min_split=4), "aabb", []),
        (neutral((0, 1.5, "a", "b"), max_leaves=1), "aabb", [(0, "limit_exceeded")]),
        (neutral((0, 1, "a", "b")), "aabb", []),
        (
            neutral((0, 1.5, "a", "b")) | {"predictions": list("aaab")},
            "aabb",
            [(2, "wrong_prediction")],
        ),
    ],
)
def test_each_kind_of_fault_and_its_boundary(tree, y, expected):
    assert kinds(audit(tree, X4, list(y))) == expected


@pytest.mark.parametrize(
    ("operator", "threshold", "leaves"),
    [("<=", 1, "ab"), ("<", 2, "ab"), (">", 1, "ba"), (">=", 2, "ba"), ("<", "3/2", "ab")],
)
@pytest.mark.parametrize("precision", ["exact", "float32"])
@pytest.mark.parametrize("X", [X4, column(0, 1, 2, Fraction(10, 3))])
def test_operators(operator, threshold, leaves, precision, X):
    tree = neutral((0, threshold, *leaves))
    tree["nodes"][0]["operator"] = operator
    assert audit(tree, X, list("aabb"), profile=attrs.evolve(CART, precision=precision)).ok


def test_stopping_at_zero_gain_is_a_fault_where_the_library_takes_such_splits():
    assert kinds(audit(neutral(0), XOR, [0, 1, 1, 0])) == [(0, "early_stop")]
    timid = attrs.evolve(CART, zero_gain_splits=False)
    report = audit(neutral(0), XOR, [0, 1, 1, 0], profile=timid)
    assert report.ok and reasons(report) == {"zero_gain_splits"}
    strict = audit(neutral(0), XOR, [0, 1, 1, 0], profile=timid, strict=True)
    assert not strict.ok and kinds(strict) == [(0, "early_stop")]
    assert not audit(neutral(0), X4, [0, 0, 1, 1], profile=timid).ok


@pytest.mark.parametrize(("extra", "verdict"), [(1e-13, "rounding"), (1e-11, "fault")])
def test_rounding_ends_at_its_bound(extra, verdict):
    # The two cuts differ by about extra / 6, and the impurity is 4/9.
    tree = neutral((0, 0.5, "a", "a"), max_depth=1)
    report = audit(tree, column(0, 1, 2), list("aba"), [1, 1, 1 + extra])
    assert report.findings[0].verdict == verdict


def test_a_tie_in_doubles_is_not_blamed_for_the_decimals():
    # As doubles these are evenly spaced; their shortest decimals end in 0, .2 and .5.
    y = [2.0**50, 2.0**50 + 0.25, 2.0**50 + 0.5]
    tree = neutral((0, 0.5, y[0], y[1]), criterion="squared_error", max_depth=1)
    report = audit(tree, column(0, 1, 2), y)
    assert report.ok and reasons(report) == {"precision"}


def test_counts_and_probabilities():
    def audited(**leaf):
        document = {"options": {"max_depth": 0}, "nodes": [leaf]}
        return [(f.kind, f.shortfall) for f in audit(document, column(0, 0, 0), list("aab")).faults]

    assert audited(probabilities={"a": 2 / 3, "b": 1 / 3}, rows=3, weight=3) == []
    assert audited(probabilities={"a": 1, "b": 0}) == [("wrong_leaf", Fraction(1, 3))]
    assert audited(counts={"a": 1, "b": 2}) == [("wrong_leaf", 1)]
    assert audited(counts={"a": 2, "b": 1}, weight=4) == [("wrong_count", 1)]


@pytest.mark.parametrize(
    ("criterion", "value", "right"),
    [
        ("squared_error", 3.5, True),
        ("squared_error", 3.5 + 1e-12, False),
        ("absolute_error", 1, True),
        ("absolute_error", 2.5, True),
        ("absolute_error", 3.5, False),
        ("squared_error", float("nan"), False),
    ],
)
def test_means_and_medians(criterion, value, right):
    assert audit(neutral(value, criterion=criterion), column(0, 0, 0, 0), [0, 1, 3, 10]).ok == right


def test_missing_values_need_the_better_side():
    X, y = column(1, 2, None, None), list("abbb")
    tree = neutral((0, 1.5, "a", "b"))
    assert (0, "wrong_count") in kinds(audit(tree, X, y))
    tree["nodes"][0]["missing"] = 1
    assert audit(tree, X, y).ok
    (fault,) = audit(neutral("a"), column(7, 7, None), list("aab")).faults
    assert (fault.expected.split(",")[0], fault.shortfall) == ("x0 is present", Fraction(4, 9))


def test_partitions_of_categories():
    X, y = column(*"pqrs"), list("abab")
    assert audit(neutral((0, [["q", "s"], ["p", "r"]], "b", "a")), X, y).ok
    (fault,) = audit(neutral((0, [["p"], list("qrs")], "a", "b"), max_depth=1), X, y).faults
    assert (fault.expected.split(", with")[0], fault.shortfall) == ("x0 in {p, r}", Fraction(1, 3))


def test_too_many_partitions_are_unsupported_not_passed():
    names = [f"c{i}" for i in range(18)]
    tree = neutral((0, [names[::3], [c for c in names if c not in names[::3]]], 0, 1), max_depth=1)
    report = audit(tree, column(*names), [0, 1, 2] * 6)
    assert not report.ok and not report.faults and report.counts["unsupported"] == 1


def test_inputs_that_a_profile_has_no_rules_for_are_unsupported():
    tree = neutral((0, [["p"], ["q"]], "a", "b"), "weka-id3")
    assert audit(tree, column(*"pq"), list("ab")).ok
    report = audit(tree, column(*"pq"), list("ab"), [2, 1])
    assert not report.ok and not report.faults and "weights" in str(report)


class TestPruning:
    """y = 0, 1, 10, 11 has the path alphas 0, 1/8 and 25."""

    FULL, STUMP = (0, 1.5, (0, 0.5, 0, 1), (0, 2.5, 10, 11)), (0, 1.5, 0.5, 10.5)

    @pytest.mark.parametrize(
        ("tree", "alpha", "shortfalls"),
        [
            (FULL, 0.12, []),
            (FULL, 0.13, [Fraction(1, 200)] * 2),
            (STUMP, 0.12, [Fraction(1, 200)] * 2),
            (STUMP, 0.125, []),
            (STUMP, 26, [1]),
            (5.5, 24, [1]),
            (5.5, 25, []),
        ],
    )
    def test_cost_complexity(self, tree, alpha, shortfalls):
        report = audit(neutral(tree, criterion="squared_error", alpha=alpha), X4, [0, 1, 10, 11])
        found = [(fault.kind, fault.shortfall) for fault in report.faults]
        assert found == [("wrong_pruning", shortfall) for shortfall in shortfalls]

    def test_it_looks_past_a_split_of_no_gain(self):
        # XOR saves 1/2 with three more leaves.
        assert audit(neutral(0, alpha=0.17), XOR, [0, 1, 1, 0]).ok
        assert kinds(audit(neutral(0, alpha=0.16), XOR, [0, 1, 1, 0])) == [(0, "wrong_pruning")]

    def test_any_tie_below_a_leaf_may_explain_it(self):
        # No root split gains. After x0, XOR takes 8 leaves; after x1 or x2, it can take 4.
        X = [[c, *row] for c in (0, 1) for row in XOR]
        y = [0, 1, 1, 0] * 2
        for rows in X, [row[::-1] for row in X]:
            assert audit(neutral(0, alpha=0.08), rows, y).ok
            assert not audit(neutral(0, alpha=0.07), rows, y).ok

    @pytest.mark.parametrize(
        ("tree", "expected"),
        [
            ((0, 1.5, 0.5, (0, 2.5, 10, 12)), []),
            ((0, 1.5, (0, 0.5, 0, 1), 11), [(2, "early_stop")]),
            ((0, 1.5, 0.5, 11), [(1, "early_stop"), (2, "early_stop")]),
        ],
    )
    def test_best_first(self, tree, expected):
        document = neutral(tree, criterion="squared_error", max_leaves=3)
        assert kinds(audit(document, X4, [0, 1, 10, 12])) == expected

    def test_best_first_may_end_just_as_a_weak_split_reveals_strong_ones(self):
        assert audit(neutral((0, 0.5, 0, 0), max_leaves=2), XOR, [0, 1, 1, 0]).ok


class TestQuinlan:
    def test_gain_in_place_of_gain_ratio(self):
        # Both gain 1 bit; the ratios are 1/2 and 1.
        X, y = [["p", "u"], ["q", "u"], ["r", "v"], ["s", "v"]], list("aabb")
        tree = (0, [["p"], ["q"], ["r"], ["s"]], *y)
        assert audit(neutral(tree, "id3"), X, y).counts["tied"] == 1
        (fault,) = audit(neutral(tree, "id3", criterion="gain_ratio"), X, y).faults
        assert (fault.kind, float(fault.shortfall)) == ("suboptimal_split", 0.5)

    def test_the_cut_penalty_is_a_rule_of_c45_and_a_convention_of_j48(self):
        # The best cut gains 0.25 bits or less, and pays log2(5) / 8 = 0.29.
        X, y = column(*range(8)), list("abaabbab")
        assert audit(neutral("a", "c45"), X, y).counts["optimal"] == 1
        assert reasons(audit(neutral("a", "weka-j48"), X, y)) == {"cut_penalty"}
        assert not audit(neutral("a", "c45"), X, list("aaaabbbb")).ok

    def test_empty_branches(self):
        tree = (0, [["p"], ["q"], ["r"]], "a", "b", None)
        assert kinds(audit(neutral(tree, "id3"), column(*"pq"), list("ab"))) == [
            (0, "empty_branch")
        ]
        report = audit(neutral(tree, "weka-id3"), column(*"pq"), list("ab"))
        assert report.ok and reasons(report) == {"empty_branches"}

    def test_quinlans_example_of_pruning(self):
        # Leaves of 6, 9 and 1 rows are estimated at 3.27 errors, and one leaf at about 2.5.
        X, y = column(*"p" * 6, *"q" * 9, "r"), ["a"] * 15 + ["b"]
        grown = (0, [["p"], ["q"], ["r"]], "a", "a", "b")
        assert audit(neutral(grown, "c45"), X, y).ok
        assert kinds(audit(neutral("a", "c45"), X, y)) == [(0, "early_stop")]
        assert audit(neutral("a", "c45", confidence=0.25), X, y).ok
        assert kinds(audit(neutral(grown, "c45", confidence=0.25), X, y)) == [(0, "wrong_pruning")]


def test_bad_arguments_get_one_clear_message():
    data = dtprob.datasets.load("fish")
    for call, message in [
        (lambda: audit(object(), data), "cannot audit"),
        (lambda: audit(neutral("a"), X4), "needs the training targets"),
        (lambda: audit(neutral("a"), data, [1]), "pass neither"),
        (lambda: audit(neutral("a"), data, profile="rprat"), "did you mean 'rpart'"),
        (lambda: audit(neutral("a"), data, engine="fast"), "unknown engine"),
        (lambda: audit(neutral("a", "id3", criterion="gini"), data), "cannot judge by gini"),
    ]:
        with pytest.raises(DataError, match=message):
            call()
    with pytest.raises(WrongDataError, match="'size'"):
        audit(neutral(("size", 1, "a", "b")), data)


def test_a_stop_under_max_features_among_categories():
    tree = {"options": {"max_features": 1}, "nodes": [{"prediction": "a"}]}
    report = audit(tree, {"c": list("ppqq"), "x": [1, 2, 3, 4]}, list("aabb"))
    assert kinds(report) == [(0, "early_stop")]  # either feature would have split it


@pytest.mark.parametrize("options", [{}, {"confidence": 0.25}])
def test_a_category_with_no_branch_is_a_fault(options):
    split = {"feature": 0, "categories": [["zz"], ["q"], ["r"]], "children": [1, 2, 3]}
    tree = {"options": options, "nodes": [split, *({"prediction": y} for y in "abc")]}
    report = audit(
        tree, {"c": list("ppqqrr")}, list("aabbcc"), profile="weka-j48", check_data=False
    )
    assert report.findings[0].verdict == "fault"


def test_a_whole_tree_search_does_not_judge_shared_rows():
    data = dtprob.Dataset.from_arrays({"u": ["p", "p", "q", None]}, list("aabb"))
    report = audit(dtprob.id3(data), data, profile=attrs.evolve(dtprob.oracle.ID3, greedy=False))
    assert not report.faults and report.findings[0].verdict == "unsupported"
