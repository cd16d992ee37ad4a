"""Columns of numbers, with every digit kept."""

from collections.abc import Callable, Sequence

import numpy as np

from dtprob.data.column import Column, Kind
from dtprob.errors import DataError
from dtprob.exact import Rational, from_float, parse_decimal, rational
from dtprob.read.grid import Spellings
from dtprob.read.notation import FRACTION, PLAIN, all_plain
from dtprob.read.options import option

SAFE_LENGTH = 15  # a normal double tells apart all decimals of up to this many digits


def readings(texts: Sequence[str], decimals: Sequence[str]) -> dict[str, Sequence[str]]:
    """The texts as plain numbers, under each of the decimal marks that they all allow.

    >>> readings(["1,234", "5"], ".,")
    {'.': ['1234', '5'], ',': ['1.234', '5']}
    """
    found = {decimal: all_plain(texts, decimal) for decimal in decimals}
    return {decimal: numbers for decimal, numbers in found.items() if numbers is not None}


def plain_numbers(
    spellings: Spellings, decimals: Sequence[str], settle: Callable[[str], str | None]
) -> Sequence[str] | None:
    """The texts as plain numbers, or None if they are not all numbers.

    Where 1.234 or 1,234 could be read two ways, `settle` gets the mark in doubt and gives the
    file's decimal mark, if it can.
    """
    found = readings(spellings.texts, decimals)
    if len(found) < 2 or found["."] == found[","]:
        return next(iter(found.values()), None)
    i = next(i for i, (a, b) in enumerate(zip(found["."], found[","], strict=True)) if a != b)
    if decimal := settle("," if "," in spellings.texts[i] else "."):
        return found[decimal]
    raise two_readings(spellings, i, found["."][i], found[","][i])


def two_readings(spellings: Spellings, i: int, by_point: str, by_comma: str) -> DataError:
    """The error for a number whose value depends on the decimal mark."""
    return spellings.error(
        i,
        f"is {by_point} with {option('decimal', '.')}, but {by_comma} with "
        f"{option('decimal', ',')}; pass one of them",
    )


def are_fractions(texts: Sequence[str]) -> bool:
    """Whether each text is a plain number, or a fraction like 11/25."""
    return all(PLAIN.fullmatch(text) or FRACTION.fullmatch(text) for text in texts)


def fraction_column(spellings: Spellings) -> Column:
    """The column of texts that `are_fractions`."""
    values = [_exact(spellings, i, text) for i, text in enumerate(spellings.texts)]
    return spellings.ranked(Kind.NUMERIC, values)


def _exact(spellings: Spellings, i: int, number: str) -> Rational:
    try:
        return rational(number) if "/" in number else parse_decimal(number) or 0
    except DataError as error:
        raise DataError(f"row {spellings.row(i)}, column {spellings.name!r}: {error}") from None


def number_column(spellings: Spellings, numbers: Sequence[str], kind: Kind) -> Column:
    """The column of these plain numbers. The keys are doubles if those spell the same values."""

    def exact(i: int) -> Rational:
        return _exact(spellings, i, numbers[i])

    doubles = list(map(float, numbers))
    keys = np.array(doubles, np.float64) + 0.0  # makes -0 into 0
    extreme = (np.abs(keys) < 1e-300) | np.isinf(keys)
    long = np.fromiter(map(len, numbers), np.intp) > SAFE_LENGTH
    if not np.isinf(keys).any() and all(
        repr(doubles[i]) == numbers[i] or from_float(doubles[i]) == exact(i)
        for i in np.flatnonzero(extreme | long).tolist()
    ):
        return spellings.column(kind, keys)
    for i in np.flatnonzero(extreme).tolist():
        exact(i)  # refuses a number out of range before the slow work
    values = list(map(exact, range(len(numbers))))
    # Rounding never reverses an order, so exact values need comparing only where doubles tie.
    return spellings.ranked(kind, values, list(zip(doubles, values, strict=True)))
