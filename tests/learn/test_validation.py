import random
from collections import Counter
from fractions import Fraction as F
from functools import partial
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtprob
from dtprob import cart, choose_alpha, cross_validate, folds
from dtprob.testing import strategies
from tests.reference import mp, real
from tests.support import table


@given(strategies.datasets(min_rows=5, max_rows=30), st.integers(2, 5), st.integers(0, 9))
def test_folds_are_even_and_stratified(data, k, seed):
    fold = folds(data, k, seed)
    groups = [fold] + [
        [f for f, y in zip(fold, data.y, strict=True) if y == c] for c in set(data.y)
    ]
    for group in groups:
        sizes = [group.count(i) for i in range(k)]
        assert max(sizes) - min(sizes) <= 1


def test_folds_depend_on_the_seed_and_not_on_row_order():
    data = table([i / 2 for i in range(30)], x=range(30))
    assert folds(data, 3) == folds(data.take(range(29, -1, -1)), 3)[::-1] != folds(data, 3, seed=1)
    assert all(set(folds(data, 3)[i : i + 3]) == {0, 1, 2} for i in range(0, 30, 3))


def test_leave_one_out_by_hand():
    # Without x = 3 the cut is at 3, and without x = 4 it is at 6: only x = 4 is misjudged.
    result = cross_validate(table("aaabbb", [1, 1, 1, 2, 1, 1], x=[1, 2, 3, 4, 9, 10]), cart, k=6)
    assert result.confusion == {("a", "a"): 3, ("b", "a"): 2, ("b", "b"): 2}
    assert result.accuracy == F(5, 7)


def test_the_error_of_a_numeric_target_by_hand():
    # Each target against the mean of the other two: 4.5, 0 and 4.5 away.
    data = table([0, 3, 6], x=[0, 0, 0])
    assert cross_validate(data, partial(cart, criterion="squared_error"), k=3).error == F(27, 2)
    assert cross_validate(data, partial(cart, criterion="absolute_error"), k=3).error == 3


def noisy(seed):
    draw = random.Random(seed)
    u, v = ([draw.randrange(6) for _ in range(40)] for _ in "uv")
    y = [
        (a > 2) + (b > 3) if draw.random() < 0.75 else draw.randrange(3)
        for a, b in zip(u, v, strict=True)
    ]
    u = [None if draw.random() < 0.1 else a for a in u]
    return table(y, [draw.randint(1, 3) for _ in y], categorical=["v"], u=u, v=v)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "absolute_error", "id3"])
def test_choose_alpha_equals_pruning_and_predicting_step_by_step(criterion, seed):
    data = noisy(seed)
    learner = dtprob.id3 if criterion == "id3" else partial(cart, criterion=criterion)
    power = {"squared_error": 2, "absolute_error": 1}.get(criterion, 0)
    path, fold = dtprob.pruning_path(learner(data)), folds(data, 4, seed)
    means = [mp.sqrt(real(a.alpha) * real(b.alpha)) for a, b in pairwise(path)]
    # A hair above each mean, so that a fold's alpha that equals it exactly is cut.
    alphas = [F(int(mean * 10**60) + 2, 10**60) for mean in means] + [10**9]
    losses = [Counter() for _ in path]
    for i in range(4):
        tree = learner(data.take(row for row, f in enumerate(fold) if f != i))
        rows = data.take(row for row, f in enumerate(fold) if f == i)
        for seen, alpha in zip(losses, alphas, strict=True):
            guesses = dtprob.prune(tree, alpha).predict(rows)
            for guess, y, w in zip(guesses, rows.y, rows.weights, strict=True):
                seen[abs(guess - y) ** power * (guess != y)] += w
    n = sum(data.weights)
    errors = [sum(e * w for e, w in seen.items()) / n for seen in losses]
    best = max(i for i, error in enumerate(errors) if error == min(errors))
    se = mp.sqrt(real(sum(w * (e - errors[best]) ** 2 for e, w in losses[best].items()) / n / n))
    within = max(i for i, error in enumerate(errors) if real(error) <= real(errors[best]) + se)
    choice = choose_alpha(data, learner, 4, seed)
    assert list(choice.errors) == errors
    assert choice.tree == path[best].tree
    assert choose_alpha(data, learner, 4, seed, rule="1se").alpha == path[within].alpha


def test_bad_arguments():
    data = table([*range(21), 0], x=range(22))
    with pytest.raises(dtprob.DataError, match="from 2 to the 22 rows"):
        cross_validate(data, cart, k=23)
    with pytest.raises(dtprob.DataError, match="give it a criterion"):
        cross_validate(data, cart, k=22)
    with pytest.raises(dtprob.DataError, match="unknown rule"):
        choose_alpha(data, cart, rule="2se")
