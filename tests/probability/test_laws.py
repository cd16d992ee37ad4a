"""The textbook functions against their definitions. Every comparison is exact."""

from hypothesis import given

import dtprob
from dtprob import entropy
from dtprob.testing import strategies
from tests import reference


@given(strategies.counts())
def test_entropy_and_gini_match_their_definitions(counts):
    weights, n = dict(enumerate(counts)), sum(counts)
    assert reference.same(entropy(counts) * n, reference.loss(weights, "entropy"))
    assert dtprob.gini(counts) * n == reference.loss(weights, "gini")


@given(strategies.counts(min_size=3, max_size=3), strategies.counts(min_size=3, max_size=3))
def test_divergence_is_zero_only_between_equal_distributions(p, q):
    assert dtprob.kl_divergence(p, q) >= 0
    assert (dtprob.kl_divergence(p, q) == 0) == ([a * sum(q) for a in p] == [b * sum(p) for b in q])
