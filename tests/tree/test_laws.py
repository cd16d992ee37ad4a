"""A tree is at once nodes, rules, and a conditional distribution over cells."""

import math
from fractions import Fraction as F
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

import dtprob
from dtprob.testing import strategies
from tests import reference

TASKS = st.sampled_from(["classification", "regression"])
trees = TASKS.flatmap(lambda task: strategies.trees(task, min_rows=4, missing=True, weights=True))


def probes(tree):
    """A point in every region that the tree's tests can tell apart."""
    splits = [node.split for node in tree.nodes() if node.children]
    axes = []
    for feature in tree.features:
        own = [split for split in splits if split.feature == feature.name]
        values = set(tree.tested.get(feature.name, ()))
        for t in (split.threshold for split in own if split.threshold is not None):
            values |= {t, t + F(1, 10**400)}
        text = any(isinstance(value, str) for value in values)
        values.add("never seen" if text else -(10**400))
        if all(split.missing is not None for split in own):
            values.add(None)
        axes.append(values if own else [None])
    names = [feature.name for feature in tree.features]
    return [dict(zip(names, point, strict=True)) for point in product(*axes)]


@given(trees)
def test_cells_are_disjoint_and_exhaustive(tree):
    cells, points = tree.cells(), probes(tree)
    inside = [[cell.contains(point) for cell in cells] for point in points]
    assert all(sum(row) == 1 for row in inside)
    assert sum(cell.mass for cell in cells) == 1
    assert all(sum(cell.distribution.values()) == 1 for cell in cells)
    assert sum(not cell.otherwise for cell in cells) == tree.n_leaves


@given(trees)
def test_rules_cells_and_tree_predict_alike(tree):
    cells, rules, points = tree.cells(), tree.rules(), probes(tree)
    for point, d, y in zip(points, tree.predict_proba(points), tree.predict(points), strict=True):
        assert [cell.distribution for cell in cells if cell.contains(point)] == [d]
        assert [rule.prediction for rule in rules if rule.matches(point)] == [y]


@given(strategies.datasets(min_rows=4, missing=True, weights=True))
def test_a_rules_support_and_probability_count_its_rows(data):
    for rule in dtprob.cart(data, max_depth=3).rules():
        rows = [row for row in reference.rows_of(data) if rule.matches(row[0])]
        assert rule.support == reference.size(rows)
        assert len({c.feature for c in rule.conditions}) == len(rule.conditions)
        if rows:
            assert rule.probability == reference.counts_of(rows)[rule.prediction] / rule.support


@given(strategies.datasets(min_rows=4, missing=True, weights=True))
def test_a_row_with_nothing_known_gets_the_whole_tables_distribution(data):
    assert dtprob.id3(data).predict_proba([[None] * len(data.names)]) == [data.distribution()]


@given(strategies.datasets(min_rows=4, missing=True, weights=True))
def test_log_likelihood_is_minus_the_leaves_entropy(data):
    tree = dtprob.cart(data, max_depth=1)
    expected = -reference.tree_cost(tree.root, 0, "entropy") * reference.real(sum(data.weights))
    assert reference.same(tree.log_likelihood(data), expected)


def test_log_likelihood_of_an_impossible_row():
    tree = dtprob.cart(dtprob.Dataset.from_arrays([[0], [1]], ["a", "b"]))
    assert tree.log_likelihood(dtprob.Dataset.from_arrays([[0]], ["b"])) == -math.inf


def test_a_missing_value_predicts_a_mixture_of_cells():
    # Outlook unknown, humidity high, no wind: overcast (4/14) and rainy (5/14) say yes.
    tree = dtprob.id3(dtprob.datasets.load("weather"))
    assert tree.predict_proba([[None, "hot", "high", "FALSE"]])[0]["yes"] == F(9, 14)
