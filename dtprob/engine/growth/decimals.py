"""The exact values of many doubles at once. `from_float` is the specification."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from dtprob.data import Column
from dtprob.data.column import Keys
from dtprob.engine.jit import entry, kernel
from dtprob.engine.search.arrays import Array
from dtprob.spec.conventions import midpoint

MAX_PLACES = 27
"""5 to this power fits in 63 bits."""

_TENS = [10**places for places in range(MAX_PLACES + 1)]
_FIVES = np.array([5**places for places in range(MAX_PLACES + 1)], np.uint64)


def exact_values(column: Column, keys: Keys) -> list[Any]:
    """`column.value` of each key."""
    if column.levels is not None:
        return [column.levels[i] for i in keys.astype(np.intp).tolist()]
    return [
        Fraction(digits, _TENS[places]) if places > 0 else column.value(key) if places else digits
        for key, digits, places in zip(*_decimals(keys), strict=True)
    ]


def midpoints(column: Column, below: Keys, above: Keys) -> list[Fraction]:
    """`midpoint` of each pair of keys."""
    if column.levels is not None:
        return [midpoint(column, x, y) for x, y in zip(below.tolist(), above.tolist(), strict=True)]
    return [
        midpoint(column, x, y)
        if p < 0 or q < 0
        else Fraction(a * _TENS[q - p] + b, 2 * _TENS[q])
        if p < q
        else Fraction(a + b * _TENS[p - q], 2 * _TENS[p])
        for x, a, p, y, b, q in zip(*_decimals(below), *_decimals(above), strict=True)
    ]


def _decimals(keys: Keys) -> tuple[list[float], list[int], list[int]]:
    digits, places = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    shortest_decimals(np.array(keys), digits, places)
    return keys.tolist(), digits.tolist(), places.tolist()


@entry
def shortest_decimals(doubles: Array, digits: Array, places: Array) -> None:
    """Write each double as `digits / 10**places`, or set `places` to -1 if it is a hard case."""
    for i in range(len(doubles)):
        size, places[i] = _shortest(abs(doubles[i]))
        digits[i] = size if doubles[i] > 0 else -size


@kernel
def _shortest(x: float) -> tuple[int, int]:
    """Scale the interval that rounds to x up to 18 digits, then drop digits while one is inside."""
    if x == np.floor(x):
        return (int(x), 0) if x <= 2.0**53 else (0, -1)
    fraction, exponent = math.frexp(x)
    places = 17 - math.floor(math.log10(x))
    shift = 54 - exponent - places
    if fraction == 0.5 or places > MAX_PLACES or not 0 < shift < 64:
        return 0, -1  # a power of two is not in the middle of its interval
    twice = int(fraction * 2.0**54)
    # The ends are odd numbers over 2^shift, so no integer lies on one.
    low, high = _scaled(twice - 1, places, shift), _scaled(twice + 1, places, shift)
    middle, is_whole, unit = _scaled(twice, places, shift), twice % (1 << min(shift, 62)) == 0, 1
    while low // 10 < high // 10:
        low, high, unit, places = low // 10, high // 10, unit * 10, places - 1
    nearest, rest = divmod(middle, unit)
    if unit == 1 or (2 * rest == unit and is_whole):
        return 0, -1
    return nearest + (2 * rest >= unit), places


@kernel
def _scaled(n: int, places: int, shift: int) -> int:
    """n 5^places >> shift, through a product of 128 bits."""
    a, b, half, mask = np.uint64(n), _FIVES[places], np.uint64(32), np.uint64(0xFFFFFFFF)
    cross = (a >> half) * (b & mask) + (a & mask) * (b >> half) + ((a & mask) * (b & mask) >> half)
    high = (a >> half) * (b >> half) + (cross >> half)
    return int(np.int64(high << np.uint64(64 - shift) | a * b >> np.uint64(shift)))
