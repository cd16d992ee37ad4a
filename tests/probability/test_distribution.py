import statistics
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtprob import DataError, Distribution


def test_probabilities_and_equality():
    d = Distribution({"b": 0.2, "a": 0.2, "c": 0})
    assert dict(d) == {"a": F(1, 2), "b": F(1, 2)}
    assert (d["c"], "c" in d, d.mode) == (0, False, "a")
    assert d == Distribution({"a": 7, "b": 7})
    assert hash(d) == hash(Distribution({"a": 7, "b": 7}))
    assert d != Distribution({"a": 7, "b": 8})
    assert eval(repr(d)).weights == d.weights


def test_a_float_outcome_means_its_decimal():
    assert Distribution({0.1: 1, 0.2: 3})[0.1] == Distribution({F(1, 10): 1, 2: 3})[0.1] == F(1, 4)


@given(st.dictionaries(st.fractions(), st.integers(1, 4), min_size=1))
def test_mean_and_median_are_those_of_the_repeated_values(weights):
    values = [y for y, w in weights.items() for _ in range(w)]
    assert Distribution(weights).mean == statistics.mean(values)
    assert Distribution(weights).median == statistics.median(values)


@pytest.mark.parametrize("weights", [[], [0, 0], [1, -1], [1, float("nan")], ["many"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(DataError):
        Distribution(weights)
