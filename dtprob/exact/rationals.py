"""Between exact rationals and the floats and text that users write."""

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from dtprob.errors import DataError

Rational: TypeAlias = int | Fraction
Number: TypeAlias = int | float | Fraction | Decimal

MAX_DIGITS = 2000
"""A number as input has at most this many digits on each side of the point."""

_DECIMAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?(\d+))?", re.ASCII)


def from_float(x: float) -> Rational:
    """The shortest decimal that reads back as the finite double `x`.

    >>> from_float(0.1), from_float(1e23)
    (Fraction(1, 10), 100000000000000000000000)
    """
    return unscaled(*Decimal(float.__repr__(x)).as_integer_ratio())


def _out_of_range(text: str) -> DataError:
    shown = text if len(text) < 30 else f"{text[:20]}..."
    return DataError(f"{shown} is out of range: the limit is {MAX_DIGITS} digits around the point")


def _from_decimal(x: Decimal) -> Rational:
    exponent = x.as_tuple().exponent
    if not isinstance(exponent, int):
        raise DataError(f"{x} is not a finite number")
    if x.adjusted() >= MAX_DIGITS or exponent < -MAX_DIGITS:
        raise _out_of_range(str(x))
    return unscaled(*x.as_integer_ratio())


def parse_decimal(text: str) -> Rational | None:
    """The number that `text` spells, with every digit, or None if it spells none.

    >>> parse_decimal("2.5e-1"), parse_decimal("high")
    (Fraction(1, 4), None)
    """
    match = _DECIMAL.fullmatch(text)
    if match is None:
        return None
    if len((match[1] or "").lstrip("0")) > 6:  # Decimal has an exponent limit of its own
        raise _out_of_range(text)
    return _from_decimal(Decimal(text))


def rational(x: object, what: str = "") -> Rational:
    """The exact meaning of a number of any type: an int if it is whole, else a Fraction.

    `what` names the value in the error for anything that is not a finite number.

    >>> rational(0.1), rational(2.0), rational("1/3")
    (Fraction(1, 10), 2, Fraction(1, 3))
    """
    if type(x) is int or (type(x) is Fraction and x.denominator > 1):
        return x
    try:
        return _rational(x)
    except DataError as error:
        raise DataError(f"{what}: {error}" if what else str(error)) from None


def _rational(x: object) -> Rational:
    if isinstance(x, numbers.Rational):
        return unscaled(int(x.numerator), int(x.denominator))
    if isinstance(x, numbers.Real) and math.isfinite(x):
        return from_float(float(x))
    if isinstance(x, Decimal):
        return _from_decimal(x)
    if isinstance(x, str):
        top, slash, bottom = x.partition("/")
        numerator, denominator = parse_decimal(top), parse_decimal(bottom) if slash else 1
        if numerator is not None and denominator:
            return _rational(Fraction(numerator, denominator))
    raise DataError(f"{x if isinstance(x, numbers.Real) else repr(x)} is not a finite number")


def rational_text(x: Rational) -> str:
    """`x` with no rounding: as a decimal if it has a finite one, else as a fraction.

    >>> [rational_text(Fraction(*pair)) for pair in [(5, 2), (1, 3), (4, 10**8)]]
    ['2.5', '1/3', '4e-8']
    """
    top, bottom = x.as_integer_ratio()
    twos = (bottom & -bottom).bit_length() - 1
    fives = round(math.log(bottom >> twos, 5))
    if 5**fives != bottom >> twos:
        return fraction_text(x)
    places = max(twos, fives)
    digits = str(Decimal(abs(top) * 10**places // bottom))
    significant = digits.rstrip("0") or "0"
    number = Decimal(f"{'-' * (top < 0)}{significant}e{len(digits) - len(significant) - places}")
    return format(number, "f" if -7 < number.adjusted() < 21 else "e").replace("+", "")


def fraction_text(x: Rational) -> str:
    """`x` as p/q or a whole number. `str` would refuse a long one."""
    return f"{Decimal(x.numerator)}/{Decimal(x.denominator)}".removesuffix("/1")


def common_scale(values: Sequence[Rational]) -> tuple[list[int], int]:
    """Integers, and the one denominator over which they equal `values`.

    >>> common_scale([Fraction(1, 2), Fraction(2, 3), 1])
    ([3, 4, 6], 6)
    """
    scale = math.lcm(*{value.denominator for value in values})
    return [value.numerator * (scale // value.denominator) for value in values], scale


def unscaled(n: int, scale: int) -> Rational:
    """n / scale, as an int if it is whole."""
    return Fraction(n, scale) if n % scale else n // scale
