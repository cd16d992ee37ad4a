"""Every way to break the ties."""

from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtprob
from dtprob import C45Rules, CARTRules, DataError, ID3Rules, LimitError, legal_trees
from dtprob.testing import strategies
from tests.support import real_table, table, textbook

RULES = [
    ID3Rules(),
    ID3Rules(criterion="gain_ratio", max_depth=2),
    CARTRules(),
    CARTRules(criterion="squared_error", max_depth=2),
    C45Rules(min_leaf=1, cut_penalty=False),
    C45Rules(min_leaf=1, cut_penalty=False, prune=False, collapse=False),
]


@pytest.mark.parametrize(("name", "count"), [("watermelon_2.0", 10), ("aima_restaurant", 36)])
def test_textbook_tables(name, count):
    trees = legal_trees(textbook(name), ID3Rules())
    assert trees.count == len(set(trees)) == count


@given(strategies.datasets(max_rows=6, missing=True, weights=True), st.sampled_from(RULES))
def test_the_count_and_the_predictions_are_those_of_the_listed_trees(data, rules):
    trees = legal_trees(data, rules)
    listed = list(islice(trees, 200))
    assert listed[0] == dtprob.fit(data, rules) and len(set(listed)) == len(listed)
    assert len(listed) == min(trees.count, 200)
    assert all(dtprob.audit(tree, data).ok for tree in (listed[-1], listed[len(listed) // 2]))
    if trees.count == len(listed):
        values = (list(dict.fromkeys([*c.values(), None]))[-3:] for c in data.features)
        X = [list(row) for row in product(*values)]
        made = zip(*(tree.predict(X) for tree in listed), strict=True)
        assert trees.predictions(X) == list(map(set, made))


def test_trees_are_counted_without_listing_and_yielded_without_counting():
    # With five copies of a column, each of the 31 splits has five forms.
    data = table([2**i for i in range(32)], **{f"x{j}": range(32) for j in range(5)})
    assert legal_trees(data, CARTRules(criterion="squared_error")).count == 5**31
    bits = list(product((0, 1), repeat=6))
    parity = dtprob.Dataset.from_arrays(bits, [sum(row) % 2 for row in bits])
    trees = legal_trees(parity, ID3Rules(), budget=20_000)
    assert next(iter(trees)).n_leaves == 64
    with pytest.raises(LimitError, match="budget"):
        _ = trees.count


def test_a_quarter_of_held_out_glass_depends_on_ties():
    glass = real_table("glass")
    fold, open_ = np.array(dtprob.folds(glass, 5)), 0
    for i in range(5):
        trees = legal_trees(glass.take(np.flatnonzero(fold != i)), CARTRules())
        open_ += sum(len(ys) > 1 for ys in trees.predictions(glass.take(np.flatnonzero(fold == i))))
    assert 1 / 6 < open_ / len(glass) < 1 / 3


@pytest.mark.parametrize("y", ["abc" * 13 + "a", "ab" * 13])
def test_ties_that_the_search_does_not_see_are_refused(y):
    data = table(y, c=[f"c{i % 13}" for i in range(len(y))])
    with pytest.raises(LimitError, match="every partition"):
        _ = legal_trees(data, CARTRules()).count


def test_each_call_has_the_whole_budget():
    trees = legal_trees(dtprob.datasets.load("weather"), C45Rules(), budget=2000)
    assert [len(list(trees)) for _ in range(30)] == [1] * 30


def test_it_needs_greedy_rules():
    with pytest.raises(DataError, match="needs rules such as"):
        legal_trees(table("ab", x=[1, 2]), dtprob.OptimalRules())
