"""Conditioning, priors, evidence, sampling and importances."""

import math
import sqlite3
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import dtprob
from dtprob import DataError, LimitError, log2
from dtprob.testing import strategies
from tests.support import table

WEATHER, FISH = (dtprob.datasets.load(name) for name in ("weather", "fish"))
TREE = dtprob.id3(WEATHER)
NUMBERS = dtprob.cart(table([0.5, 1.5, 7], x=[1, 1, 2]))

learners = st.sampled_from([dtprob.id3, dtprob.cart, lambda data: dtprob.c45(data, min_leaf=1)])
tables = strategies.datasets(missing=True, weights=True)
priors = st.sampled_from([1, 3, Fraction(1, 2), Fraction(2, 7)])


def test_given_by_hand():
    assert TREE.given({})["yes"] == Fraction(9, 14)
    assert TREE.given({"humidity": "high"})["yes"] == Fraction(1, 2)  # 4/14 + 5/14 x 3/5
    assert TREE.given({"temperature": "hot"}) == TREE.given({})
    assert TREE.given({"outlook": "rainy", "windy": True})["no"] == 1
    assert NUMBERS.given({}).mean == 3 and NUMBERS.given({"x": 1}).mean == 1


def test_an_unknown_value_is_not_a_missing_one():
    tree = dtprob.cart(table("aab", x=[1, 2, 3]))
    assert tree.given({})["b"] == Fraction(1, 3) and tree.given({"x": None})["b"] == 0


@given(tables, learners, priors | st.none())
def test_given_everything_is_predict_proba(data, learner, prior):
    tree = learner(data).smoothed(prior) if prior else learner(data)
    rows = [dict(zip(data.names, row, strict=True)) for row in data.X]
    assert list(map(tree.given, rows)) == tree.predict_proba(data)


@given(tables, learners)
def test_given_nothing_is_the_share_of_each_class(data, learner):
    assert learner(data).given({}) == data.distribution()


def test_smoothing_by_hand():
    tree = TREE.smoothed(1)
    assert tree.given({"outlook": "overcast"})["yes"] == Fraction(5, 6)
    assert tree.given({"outlook": "fog"})["yes"] == Fraction(10, 16)  # the root's own counts
    # Sunny and humid, overcast, and rainy and calm, in the shares 5 : 4 : 5.
    mixed = (5 * Fraction(1, 5) + 4 * Fraction(5, 6) + 5 * Fraction(4, 5)) / 14
    assert tree.predict_proba([[None, "hot", "high", "FALSE"]])[0]["yes"] == mixed
    assert tree.root == TREE.root and tree != TREE and tree.smoothed(2) == TREE.smoothed(2)
    assert tree.rules()[0].probability == Fraction(5, 6) and tree.rules()[0].support == 4
    odd = table(["no"], outlook=["overcast"], humidity=["high"], windy=["TRUE"])
    assert (TREE.log_likelihood(odd), tree.log_likelihood(odd)) == (-math.inf, -log2(6))


@given(tables, learners, priors)
def test_a_smoothed_tree_is_saved_audited_and_run_as_sql(data, learner, prior):
    tree = learner(data).smoothed(prior)
    assert dtprob.from_json(dtprob.to_json(tree)).predict_proba(data) == tree.predict_proba(data)
    assert dtprob.audit(tree, data).ok
    assert all(len(cell.distribution) == len(data.distribution()) for cell in tree.cells())
    names = ", ".join(f"? AS {name}" for name in data.names)
    query, database = f"SELECT {dtprob.to_sql(tree)} FROM (SELECT {names})", sqlite3.connect("")
    rows = [[float(x) if isinstance(x, Fraction) else x for x in row] for row in data.X]
    assert [database.execute(query, row).fetchone()[0] for row in rows] == tree.predict(data)


def test_a_prior_can_turn_a_mixture(monkeypatch):
    data, row = table("aaaabbbbb", x=list("ppppqrstu")), [[None]]
    assert dtprob.id3(data).predict(row) == ["b"]
    assert dtprob.id3(data).smoothed(10).predict(row) == ["a"]  # 4 x 14/24 + 5 x 10/21 > 9/2
    monkeypatch.setattr("dtprob.model.tree.suits_prediction", lambda *_: True)
    assert dtprob.id3(data).smoothed(10).predict(row) == ["a"]


def test_evidence_by_hand():
    assert dtprob.evidence(dtprob.id3(FISH)) == log2(Fraction(1, 36))  # 1/3 x 1/12
    assert dtprob.evidence(dtprob.id3(FISH, max_depth=0), prior=1) == log2(Fraction(1, 60))
    # With a half: (1/2 x 3/4) x (1/2 x 1/4 x 3/6).
    assert dtprob.evidence(dtprob.id3(FISH).smoothed(0.5)) == log2(Fraction(3, 128))


@given(strategies.datasets(), learners, priors, st.randoms())
def test_evidence_is_the_product_of_the_predictions_in_any_order(data, learner, prior, random):
    tree = learner(data)
    cells, n_classes = tree.cells(), len(set(data.y))
    rows = [(dict(zip(data.names, x, strict=True)), y) for x, y in zip(data.X, data.y, strict=True)]
    random.shuffle(rows)
    seen, chance = [Counter() for _ in cells], Fraction(1)
    for row, y in rows:
        (counts,) = (c for c, cell in zip(seen, cells, strict=True) if cell.contains(row))
        chance *= Fraction(counts[y] + prior) / (counts.total() + n_classes * prior)
        counts[y] += 1
    assert dtprob.evidence(tree, prior) == log2(chance)


def test_samples_are_seeded_and_follow_the_distribution():
    tree, rows = dtprob.id3(FISH), [["yes", "yes"]] * 3000
    drawn = tree.sample(rows, seed=1)
    assert drawn == tree.sample(rows, seed=1) != tree.sample(rows, seed=2)
    assert abs(drawn.count("yes") - 2000) < 100  # four standard deviations
    assert TREE.sample(WEATHER) == WEATHER.y  # every leaf is pure
    assert set(NUMBERS.sample([[1]] * 50)) == {Fraction(1, 2), Fraction(3, 2)}


def test_importances_by_hand():
    # Gini falls from 3/8 to 1/4 by u, and then to 0 by v.
    tree = dtprob.cart(table("aaab", u=[0, 0, 1, 1], v=[0, 1, 0, 1], w=[0] * 4))
    assert tree.feature_importances() == {"u": Fraction(1, 3), "v": Fraction(2, 3), "w": 0}
    share = dtprob.information_gain(WEATHER, "outlook") / dtprob.entropy(WEATHER)
    assert TREE.feature_importances()["outlook"] == share
    assert sum(TREE.feature_importances().values()) == 1
    assert set(dtprob.id3(FISH, max_depth=0).feature_importances().values()) == {0}


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_importances_are_scikit_learns(criterion):
    draw = np.random.default_rng(0)
    X = draw.integers(0, 1000, (300, 4))
    y = (X[:, 0] + X[:, 1] + draw.integers(0, 500, 300) > 1200).astype(int)
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=2).fit(X, y)
    ours = dtprob.cart(dtprob.Dataset.from_arrays(X, y), criterion, 2).feature_importances()
    assert list(map(float, ours.values())) == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TREE.given({"outlok": "sunny"}), "did you mean 'outlook'"),
        (lambda: TREE.given(["sunny"]), "give a mapping"),
        (lambda: NUMBERS.given({"x": "much"}), "much"),
        (lambda: TREE.sample(WEATHER, seed=1.5), "whole number"),
        (lambda: TREE.smoothed(0), "must be positive"),
        (lambda: TREE.smoothed(math.nan), "prior"),
        (lambda: NUMBERS.smoothed(1), "predicts numbers"),
        (lambda: dtprob.evidence(TREE, -1), "must be positive"),
        (lambda: dtprob.evidence(NUMBERS), "predicts numbers"),
        (lambda: dtprob.evidence(dtprob.id3(table("ab", [0.5, 1], x=[1, 2]))), "whole counts"),
        (lambda: dtprob.evidence(WEATHER), "expected a dtprob Tree"),
        (
            lambda: dtprob.from_json(dtprob.to_json(TREE).replace('r": "0",\n', 'r": "-1",')),
            "prior",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(DataError, match=message) as error:
        call()
    assert "\n" not in str(error.value)


def test_the_evidence_has_a_limit():
    with pytest.raises(LimitError):
        dtprob.evidence(dtprob.id3(table("ab", [10**9, 1], x=[1, 2])))
