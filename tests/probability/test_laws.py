"""The laws that the project is named for. Every comparison is exact."""

from fractions import Fraction as F

from hypothesis import given
from hypothesis import strategies as st

import dtprob
from dtprob import entropy, gain_ratio, information_gain, log2
from dtprob.testing import strategies
from tests import reference
from tests.support import table

uniform = st.builds(lambda c, k: [c] * k, st.integers(1, 99), st.integers(1, 9))


@given(strategies.counts() | uniform)
def test_entropy_is_zero_only_when_pure(counts):
    assert entropy(counts) >= 0
    assert (entropy(counts) == 0) == (sum(c > 0 for c in counts) == 1)


@given(strategies.counts() | uniform)
def test_entropy_is_log_k_only_when_uniform(counts):
    assert entropy(counts) <= log2(len(counts))
    assert (entropy(counts) == log2(len(counts))) == (len(set(counts)) == 1)


def test_one_row_in_a_googol_from_uniform_is_below_the_bound():
    assert entropy([10**100, 10**100 + 1]) < 1


@given(strategies.counts())
def test_entropy_and_gini_match_their_definitions(counts):
    weights, n = dict(enumerate(counts)), sum(counts)
    assert reference.same(entropy(counts) * n, reference.loss(weights, "entropy"))
    assert dtprob.gini(counts) * n == reference.loss(weights, "gini")


@given(strategies.contingency_tables())
def test_gain_equals_mutual_information(counts):
    assert information_gain(counts) == dtprob.mutual_information(counts)


@given(strategies.datasets(min_rows=3, missing=True, weights=True))
def test_gain_equals_mutual_information_on_tables(data):
    for name in data.names:
        assert information_gain(data, name) == dtprob.mutual_information(data, name)


@given(strategies.counts(min_size=3, max_size=3), strategies.counts(min_size=3, max_size=3))
def test_divergence_is_zero_only_between_equal_distributions(p, q):
    assert dtprob.kl_divergence(p, q) >= 0
    assert (dtprob.kl_divergence(p, q) == 0) == ([a * sum(q) for a in p] == [b * sum(p) for b in q])


def with_id(data):
    columns = {column.name: column.values() for column in data.features}
    return table(data.y, id=range(len(data)), **columns)


@given(strategies.datasets(min_rows=2).map(with_id))
def test_no_feature_has_more_gain_than_an_id(data):
    assert dtprob.conditional_entropy(data, "id") == 0
    assert information_gain(data, "id") == entropy(data)
    assert all(information_gain(data, name) <= entropy(data) for name in data.names)


@given(strategies.datasets(min_rows=2).map(with_id))
def test_gain_ratio_divides_an_ids_gain_by_log_n(data):
    assert dtprob.split_information(data, "id") == log2(len(data))
    assert gain_ratio(data, "id") == entropy(data) / log2(len(data))


@given(st.lists(st.sampled_from("abc"), min_size=2).filter(lambda y: 1 < len(set(y)) < len(y)))
def test_gain_ratio_prefers_a_perfect_feature_to_an_id(y):
    data = table(y, id=range(len(y)), perfect=y)
    assert dtprob.id3(data).root.split.feature == "id"
    assert dtprob.id3(data, "gain_ratio").root.split.feature == "perfect"


def test_gain_ratio_still_prefers_an_id_to_an_imperfect_feature():
    data = table([0, 1, 0], useful=list("aab"), id=range(3))
    assert round(gain_ratio(data, "id"), 3) == F("0.579")
    assert round(gain_ratio(data, "useful"), 3) == F("0.274")
    assert dtprob.id3(data, "gain_ratio").root.split.feature == "id"
