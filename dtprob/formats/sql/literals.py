"""Text and numbers, spelled so that SQLite and DuckDB both read exactly the value meant."""

import math
import re
import sys
from collections.abc import Collection
from fractions import Fraction
from typing import NoReturn, cast

from dtprob.errors import DataError
from dtprob.exact import Rational, from_float, rational_text
from dtprob.probability import Value
from dtprob.tree.features import quoted

INFINITY = "9e999"
EXACT_INTEGERS = 2**53
"""Below this, every integer is a double."""

_FLOAT32_INTEGERS = 2**24
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


def refuse(reason: str) -> NoReturn:
    """Stop, because SQL could not give the tree's answers."""
    raise DataError(f"the tree cannot be written exactly in SQL: {reason}")


def text(value: str, quote: str = "'") -> str:
    """A string or, in double quotes, a name.

    >>> print(text("it's"), text('5" nail', '"'))
    'it''s' "5"" nail"
    """
    if _UNWRITABLE.search(value):
        refuse(f"{quoted(value)} holds a character that SQL text cannot")
    return quote + value.replace(quote, quote * 2) + quote


def is_double(x: Rational) -> bool:
    """Whether `x` is the shortest decimal of some double."""
    return abs(Fraction(x)) <= sys.float_info.max and from_float(float(x)) == x


def _parses_safely(x: Rational) -> bool:
    """Whether `x` is a short decimal, and well away from halfway between two doubles.

    SQLite rounds twice, and so reads about one decimal in 50,000 as the wrong neighbour.
    """
    digits = rational_text(x).removeprefix("-")
    if not re.fullmatch(r"[\d.]{1,16}", digits) or abs(int(x)) >= EXACT_INTEGERS:
        return False
    nearest = float(x)
    gap = abs(math.nextafter(nearest, math.inf if x > nearest else -math.inf) - nearest)
    return abs(x - Fraction(nearest)) < Fraction(gap) * Fraction(127, 256)


def double(x: Rational) -> str:
    """The double nearest `x`: as a decimal if that is safe, else by arithmetic that rounds once.

    The `e0` keeps DuckDB from taking a number for a DECIMAL, and SQLite from dividing integers.

    >>> double(Fraction(49, 20)), double(Fraction(1, 3)), double(2**70)
    ('2.45e0', '(1e0 / 3)', '(1e0 * 4611686018427387904 * 256 /* 1.1805916207174113e+21 */)')
    """
    if _parses_safely(x):
        return f"{rational_text(x)}e0"
    if max(abs(x.numerator), x.denominator) < EXACT_INTEGERS:
        return f"({x.numerator}e0 / {x.denominator})"
    if abs(Fraction(x)) > sys.float_info.max:
        refuse("a number in it is beyond the range of a double")
    top, bottom = float(x).as_integer_ratio()
    twos = max(0, (top & -top).bit_length() - 1)
    sign, power = ("*", twos) if bottom == 1 else ("/", bottom.bit_length() - 1)
    steps = "".join(f" {sign} {2 ** min(62, left)}" for left in range(power, 0, -62))
    return f"({top >> twos}e0{steps} /* {float(x)!r} */)"


def comparand(x: Rational) -> str:
    """As `double`, but a small integer is left plain. DuckDB may compare it as a 32-bit float."""
    return str(int(x)) if x.denominator == 1 and abs(int(x)) <= _FLOAT32_INTEGERS else double(x)


def outcomes(answers: Collection[Value | None], classes: bool) -> dict[Value | None, str]:
    """Each answer's literal. They must share one type, as the results of a CASE do."""
    values = [answer for answer in answers if answer is not None]
    numbers = cast(list[Rational], [value for value in values if not isinstance(value, str)])
    if not numbers:
        literals = [text(str(value)) for value in values]
    elif len(numbers) < len(values):
        refuse("its classes mix text and numbers")
    elif not classes:
        literals = [double(x) for x in numbers]
    elif all(isinstance(x, bool) for x in numbers):
        literals = [f"CAST({int(x)} AS BOOLEAN)" for x in numbers]  # a column may be named TRUE
    elif all(x.denominator == 1 and -(2**63) <= x < 2**63 for x in numbers):
        literals = [str(int(x)) for x in numbers]
    elif all(map(is_double, numbers)):
        literals = [double(x) for x in numbers]
    else:
        refuse("its classes are neither all 64-bit integers nor all doubles")
    return {None: "NULL", **dict(zip(values, literals, strict=True))}
