"""The three properties that the project is named for: entropy's bounds, gain as mutual
information, and the bias towards an ID. Each is run on the numbers that the learners use.

Every comparison is exact.
"""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtprob
from dtprob import Distribution, log2
from dtprob.spec import id3
from dtprob.spec.criteria import ENTROPY
from dtprob.spec.rows import Rows
from dtprob.spec.tabulation import tabulate_all
from dtprob.testing import strategies
from tests.support import table

ENTROPIES = {
    "as users call it": dtprob.entropy,
    "as ID3 calls it": lambda counts: ENTROPY.impurity(Distribution(counts)),
    "as CART and C4.5 sweep it": lambda counts: (
        next(ENTROPY.shortcut.running([dict(enumerate(counts))])) / sum(counts)
    ),
}
uniform = st.builds(lambda count, k: [count] * k, st.integers(1, 99), st.integers(1, 9))
tables = strategies.datasets(min_rows=3, missing=True, weights=True)


def candidates(data):
    """What ID3 chooses among at the root, by feature."""
    features = tabulate_all(Rows.of(data.without_zero_weights()), ENTROPY)
    return {candidate.feature: candidate for candidate in id3.candidates(features)}


def with_id(data):
    columns = {column.name: column.values() for column in data.features}
    return table(data.y, **columns, id=range(len(data)))


# 1. 0 <= H <= log K


@pytest.mark.parametrize("entropy", ENTROPIES.values(), ids=ENTROPIES)
@given(counts=strategies.counts() | uniform)
def test_entropy_is_least_only_when_pure_and_greatest_only_when_uniform(entropy, counts):
    assert 0 <= entropy(counts) <= log2(len(counts))
    assert (entropy(counts) == 0) == (max(counts) == sum(counts))
    assert (entropy(counts) == log2(len(counts))) == (len(set(counts)) == 1)


@pytest.mark.parametrize("entropy", ENTROPIES.values(), ids=ENTROPIES)
def test_one_row_in_a_googol_from_uniform_is_below_the_bound(entropy):
    assert entropy([10**100, 10**100 + 1]) < 1


# 2. Gain, from entropies, is mutual information, from a KL divergence


@given(tables, strategies.contingency_tables())
def test_gain_is_mutual_information(data, counts):
    assert dtprob.information_gain(counts) == dtprob.mutual_information(counts)
    for name, candidate in candidates(data).items():
        assert candidate.gain == dtprob.mutual_information(data, name)
        assert candidate.gain == dtprob.information_gain(data, name)


@given(strategies.datasets(min_rows=3, categorical=False, weights=True))
def test_the_gain_of_a_threshold_is_mutual_information(data):
    for multiway in False, True:
        for best in dtprob.best_splits(data, "entropy", multiway=multiway):
            assert best.gain == dtprob.mutual_information(
                data, best.feature, threshold=best.threshold
            )


# 3. Gain favours an ID, and gain ratio only sometimes cures that


@given(strategies.datasets(min_rows=2).map(with_id))
def test_no_feature_gains_more_than_an_id_and_pure_branches_tie_it(data):
    found = candidates(data)
    assert found["id"].gain == dtprob.entropy(data)
    for name, candidate in found.items():
        values = data.column(name).values()
        pure = len(set(zip(values, data.y, strict=True))) == len(set(values))
        assert candidate.gain <= found["id"].gain
        assert (candidate.gain == found["id"].gain) == pure


@given(strategies.datasets(min_rows=2).map(with_id))
def test_gain_ratio_divides_an_ids_gain_by_log_n(data):
    ratio = dtprob.entropy(data) / log2(len(data))
    assert candidates(data)["id"].score("gain_ratio") == ratio == dtprob.gain_ratio(data, "id")


@given(st.lists(st.sampled_from("abc"), min_size=2).filter(lambda y: 1 < len(set(y)) < len(y)))
def test_gain_ratio_prefers_a_perfect_feature_to_an_id(y):
    data = table(y, id=range(len(y)), perfect=y)
    assert dtprob.id3(data).root.split.feature == "id"
    assert dtprob.id3(data, "gain_ratio").root.split.feature == "perfect"


def test_gain_ratio_can_still_prefer_an_id():
    data = table([0, 1, 0], useful=list("aab"), id=range(3))
    ratios = {name: round(c.score("gain_ratio"), 3) for name, c in candidates(data).items()}
    assert ratios == {"useful": Fraction("0.274"), "id": Fraction("0.579")}
    assert dtprob.id3(data, "gain_ratio").root.split.feature == "id"
