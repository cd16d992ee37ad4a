import random
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtprob
from dtprob import Dataset, LimitError, cost, optimal
from dtprob.testing import strategies
from tests import reference
from tests.reference import real, same
from tests.support import table

alphas = st.sampled_from([0, 0, F(1, 20), F(1, 6), 1])
losses = st.sampled_from(["error", "log_loss"])


def every_tree(rows, data, depth, criterion, splits):
    """The (loss, leaves) of every tree within a depth, with no bound and no memory."""
    found = {(reference.loss(reference.counts_of(rows), criterion), 1)}
    if splits == "cart":
        ways = [reference.sides(rows, *split) for split in reference.two_way_splits(rows, data)]
    else:
        ways = [parts for name in data.names if len(parts := reference.by_value(rows, name)) > 1]
    for parts in ways if depth else ():
        totals = {(0, 0)}
        for part in parts:
            below = every_tree(part, data, depth - 1, criterion, splits)
            totals = {(a + b, m + n) for a, m in totals for b, n in below}
        found |= totals
    return found


@pytest.mark.parametrize("splits", ["cart", "id3"])
@settings(max_examples=150)
@given(draw=st.data(), depth=st.integers(0, 3), alpha=alphas, loss=losses)
def test_equals_brute_force(splits, draw, depth, alpha, loss):
    tables = strategies.datasets(min_rows=5, max_rows=7, missing=splits == "cart", weights=True)
    data = draw.draw(tables)
    rows, criterion = reference.rows_of(data), "error" if loss == "error" else "entropy"
    costs = [
        (real(total) / real(reference.size(rows)) + real(alpha) * n, n)
        for total, n in every_tree(rows, data, depth, criterion, splits)
    ]
    least = min(costs)[0]
    tree = optimal(data, depth, alpha, loss, splits=splits)
    assert tree.depth <= depth
    assert same(real(reference.tree_cost(tree.root, alpha, criterion)), least)
    assert tree.n_leaves == min(n for c, n in costs if same(c, least))


@given(strategies.datasets(min_rows=8, missing=True, weights=True), alphas, losses)
def test_never_worse_than_greedy(data, alpha, loss):
    best = cost(optimal(data, 2, alpha, loss), alpha, loss)
    for criterion in "gini", "entropy":
        greedy = dtprob.prune(dtprob.cart(data, criterion, max_depth=2), alpha, loss)
        assert best <= cost(greedy, alpha, loss)


@pytest.mark.parametrize("text", ["00:0 01:0 12:0 13:1", "000:0 000:0 001:0 011:1 101:1"])
def test_the_greedy_tree_is_not_the_smallest(text):
    X, y = zip(*(row.split(":") for row in text.split()), strict=True)
    data = Dataset.from_arrays([list(x) for x in X], y)
    best = optimal(data, max_depth=None, splits="id3")
    assert (dtprob.id3(data).n_leaves, best.n_leaves, best.predict(data)) == (4, 3, data.y)


@pytest.mark.parametrize(("seed", "depth", "classes"), [(0, 3, 2), (1, 2, 3), (2, 3, 4)])
def test_the_same_training_error_as_pystreed(seed, depth, classes):
    pystreed = pytest.importorskip("pystreed")
    draw = np.random.default_rng(seed)
    X = draw.integers(0, 2, (1000, 20))
    y = (X[:, :5] @ [1, 1, 2, 1, 3] + (draw.random(1000) < 0.2)) % classes
    theirs = pystreed.STreeDClassifier(max_depth=depth, cost_complexity=0).fit(X, y)
    ours = optimal(Dataset.from_arrays(X, y), depth)
    assert (ours.predict(X) != y).sum() == (theirs.predict(X) != y).sum() > 0


def test_it_raises_at_its_budget_and_never_guesses():
    draw = random.Random(0)
    data = table([draw.randrange(2) for _ in range(40)], x=range(40))
    with pytest.raises(LimitError, match="budget of 1,000 steps"):
        optimal(data, budget=1000)


def test_what_it_cannot_search_is_refused():
    with pytest.raises(LimitError, match="'x' has 17 categories"):
        optimal(table("ab" * 8 + "a", x=[f"v{i}" for i in range(17)]))
    with pytest.raises(LimitError, match="too many for optimal"):
        optimal(table(np.arange(50_000) % 2, x=np.arange(50_000)))
    with pytest.raises(dtprob.DataError, match="'x' has missing values"):
        optimal(table("ab", x=["p", None]), splits="id3")
