"""Losses, which are weight x impurity, on integer count tables.

They share no code with the learners' criteria, so that one mistake cannot pass in both.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from dtprob.exact import Bits

Counts: TypeAlias = dict[int, int]
"""The weight of each class's number, or of each numeric target scaled to an integer."""

Loss: TypeAlias = Any
"""`Bits` for entropy, else a rational."""

DEGREE = {"squared_error": 2, "absolute_error": 1}
"""The power of the target's unit in each loss for numbers."""


def add(total: Counts, table: Counts) -> Counts:
    """`total`, after adding `table` to it."""
    for y, w in table.items():
        total[y] = total.get(y, 0) + w
    return total


def merged(tables: Iterable[Counts]) -> Counts:
    """The sum of count tables."""
    total: Counts = {}
    for table in tables:
        add(total, table)
    return total


def _error(table: Counts) -> int:
    return sum(table.values()) - max(table.values())


def _gini(table: Counts) -> Fraction:
    n = sum(table.values())
    return Fraction(sum(c * (n - c) for c in table.values()), n)


def _entropy(table: Counts) -> Bits:
    n = sum(table.values())
    return Bits.of([(n, n), *((c, -c) for c in table.values())])


def _squared_error(table: Counts) -> Fraction:
    return next(_running_squares([table]))


def _absolute_error(table: Counts) -> int:
    surplus = sum(table.values())
    for median in sorted(table):
        if (surplus := surplus - 2 * table[median]) <= 0:
            break
    return sum(w * abs(y - median) for y, w in table.items())


LOSS: dict[str, Callable[[Counts], Loss]] = {
    "error": _error,
    "gini": _gini,
    "entropy": _entropy,
    "gain_ratio": _entropy,
    "squared_error": _squared_error,
    "absolute_error": _absolute_error,
}
"""The loss of a table that is not empty."""


def running(criterion: str, tables: Sequence[Counts]) -> Iterator[Loss]:
    """The loss of the first table, then of the first two together, and so on.

    >>> list(running("absolute_error", [{0: 1}, {4: 1}, {5: 1}]))
    [0, 4, 5]
    """
    if criterion in DEGREE:
        return (_running_squares if DEGREE[criterion] == 2 else _running_deviations)(tables)
    total: Counts = {}
    return (LOSS[criterion](add(total, table)) for table in tables)


def _running_squares(tables: Sequence[Counts]) -> Iterator[Fraction]:
    n = first = second = 0
    for table in tables:
        for y, w in table.items():
            n, first, second = n + w, first + w * y, second + w * y * y
        yield Fraction(n * second - first * first, n)


def _running_deviations(tables: Sequence[Counts]) -> Iterator[int]:
    """Two Fenwick trees over the sorted targets give the median, and the sums below it."""
    values = sorted({y for table in tables for y in table})
    rank = {y: i for i, y in enumerate(values, 1)}
    weights, sums = Counter[int](), Counter[int]()
    n = total = 0
    for table in tables:
        for y, w in table.items():
            n, total, i = n + w, total + w * y, rank[y]
            while i <= len(values):
                weights[i] += w
                sums[i] += w * y
                i += i & -i
        at = lighter = lower = 0
        for bit in reversed(range(len(values).bit_length())):
            if (i := at + (1 << bit)) <= len(values) and 2 * (lighter + weights[i]) < n:
                at, lighter, lower = i, lighter + weights[i], lower + sums[i]
        yield total - 2 * lower + values[at] * (2 * lighter - n)
