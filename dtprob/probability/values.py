"""The values that cells and labels take, and their one order."""

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from dtprob.errors import DataError
from dtprob.exact import rational

Value: TypeAlias = bool | int | Fraction | str


def is_missing(x: object) -> bool:
    """Whether `x` is None, a NaN, or a data-frame library's mark for no value."""
    if isinstance(x, Decimal):
        return x.is_nan()
    if isinstance(x, (float, np.floating, np.datetime64)):
        return bool(x != x)
    return x is None or type(x).__name__ in ("NAType", "NaTType", "MaskedConstant")


def as_value(x: object) -> Value:
    """`x` as text, a boolean, or an exact number.

    >>> as_value(0.5), as_value(np.True_), as_value("0.5")
    (Fraction(1, 2), True, '0.5')
    """
    if isinstance(x, (bool, np.bool_)):
        return bool(x)
    if isinstance(x, str):
        return str.__str__(x)  # plain text, also from NumPy strings and enums
    if isinstance(x, (numbers.Real, Decimal)) and not isinstance(x, np.timedelta64):
        return rational(x)
    raise DataError(f"a value must be text, a number, a boolean or a date, not {type(x).__name__}")


def sort_key(value: Value) -> tuple[bool, Value]:
    """Numbers and booleans by size, then text by code point."""
    return isinstance(value, str), value
