from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtprob import DataError
from dtprob.data.column import double_at_most
from dtprob.exact import from_float, parse_decimal, rational, rational_text

doubles = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("given", "meaning"),
    [
        (0.1, F(1, 10)),
        (0.1 + 0.2, F(30000000000000004, 10**17)),
        (np.float32(0.1), F(10000000149011612, 10**17)),
        (np.int64(2**53 + 1), 2**53 + 1),
        (Decimal("0.10000000000000000001"), F(10**19 + 1, 10**20)),
        (5e-324, F(5, 10**324)),
        (-0.0, 0),
    ],
)
def test_meaning_of_input(given, meaning):
    assert rational(given) == meaning


@given(doubles)
def test_a_float_means_its_shortest_decimal(x):
    assert from_float(x) == F(repr(x))


@given(st.fractions() | doubles.map(from_float))
def test_text_loses_nothing(x):
    assert F(rational_text(x)) == x


@given(doubles, doubles, st.sampled_from([0, F(1, 10**400), -F(1, 10**400)]))
def test_comparing_doubles_with_a_threshold_is_exact(x, y, nudge):
    for threshold in F(repr(x)) + nudge, (F(repr(x)) + F(repr(y))) / 2:
        assert (x <= double_at_most(threshold)) == (F(repr(x)) <= threshold)


@pytest.mark.parametrize("text", ["1e999999999", "1e-999999999", "1e" + "9" * 50, "9" * 5000])
def test_enormous_numbers_are_refused(text):
    with pytest.raises(DataError, match="out of range"):
        parse_decimal(text)


@pytest.mark.parametrize("x", [float("inf"), float("nan"), Decimal("NaN"), None, "abc", "1/0", 1j])
def test_what_is_not_a_finite_number_is_refused(x):
    with pytest.raises(DataError, match="alpha: .* is not a finite number"):
        rational(x, "alpha")
