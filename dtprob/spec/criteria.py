"""Impurities on integer count tables.

A criterion's loss is weight x impurity, so that a split's loss is the sum over its branches.
Criteria never see rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from typing import Any, TypeAlias

from attrs import frozen

from dtprob.exact import Bits
from dtprob.probability import Distribution

Counts: TypeAlias = dict[int, int]
"""The weight of each target: a class's number, or a numeric target scaled to an integer."""

Loss: TypeAlias = Any
"""`Bits` for entropy, and a rational for the others. One criterion never mixes them."""


def pooled(tables: Iterable[Counts]) -> Counts:
    """The sum of count tables."""
    total: Counts = {}
    for table in tables:
        for y, w in table.items():
            total[y] = total.get(y, 0) + w
    return total


def weight(table: Counts) -> int:
    """The total of a count table."""
    return sum(table.values())


def _gini(tables: Iterable[Counts]) -> Iterator[Fraction]:
    """n Gini = n - sum of c^2 / n."""
    counts: Counts = {}
    n = squares = 0
    for table in tables:
        for y, w in table.items():
            c = counts.get(y, 0)
            counts[y], n, squares = c + w, n + w, squares + w * (2 * c + w)
        yield Fraction(n * n - squares, n)


def _entropy(tables: Iterable[Counts]) -> Iterator[Bits]:
    """n H = n log n - sum of c log c."""
    counts: Counts = {}
    n = 0
    for table in tables:
        for y, w in table.items():
            counts[y], n = counts.get(y, 0) + w, n + w
        yield Bits.of([(n, n), *[(c, -c) for c in counts.values()]])


def _squared_error(tables: Iterable[Counts]) -> Iterator[Fraction]:
    """The sum of (y - mean)^2 = sum of y^2 - (sum of y)^2 / n."""
    n = total = squares = 0
    for table in tables:
        for y, w in table.items():
            n, total, squares = n + w, total + w * y, squares + w * y * y
        yield Fraction(n * squares - total * total, n)


def _absolute_error(tables: Iterable[Counts]) -> Iterator[int]:
    """The sum of |y - median|, with the median kept on top of the lower of two heaps."""
    lower: list[tuple[int, int]] = []  # (-y, weight)
    upper: list[tuple[int, int]] = []  # (y, weight)
    surplus = gap = 0  # lower's weight minus upper's; upper's sum minus lower's
    for table in tables:
        for y, w in table.items():
            side = 1 if lower and y > -lower[0][0] else -1
            heappush(upper if side > 0 else lower, (side * y, w))
            surplus, gap = surplus - side * w, gap + side * w * y
        while surplus < 0:
            y, w = heappop(upper)
            heappush(lower, (-y, w))
            surplus, gap = surplus + 2 * w, gap - 2 * w * y
        while surplus >= 2 * lower[0][1]:
            negated, w = heappop(lower)
            heappush(upper, (-negated, w))
            surplus, gap = surplus - 2 * w, gap - 2 * w * negated
        yield gap - surplus * lower[0][0]


def _by_class_share(tables: Sequence[Counts]) -> list[list[Fraction]]:
    classes = sorted(pooled(tables))
    # With two classes, the second order is the first one backwards.
    needed = classes if len(classes) > 2 else classes[:1]
    return [[Fraction(table.get(y, 0), weight(table)) for table in tables] for y in needed]


def _by_mean(tables: Sequence[Counts]) -> list[list[Fraction]]:
    return [[Fraction(sum(y * w for y, w in t.items()), weight(t)) for t in tables]]


def _by_median(tables: Sequence[Counts]) -> list[list[Fraction]]:
    return [[Distribution(table).median for table in tables]]


@frozen
class Criterion:
    """How to score count tables.

    >>> list(CRITERIA["gini"].running([{0: 2}, {1: 1}]))
    [Fraction(0, 1), Fraction(4, 3)]
    """

    name: str
    running: Callable[[Iterable[Counts]], Iterator[Loss]]
    """The loss of the first table, then of the first two pooled, and so on: one sweep."""
    orderings: Callable[[Sequence[Counts]], list[list[Fraction]]]
    """Ways to rank categories, each as one sort key for each table."""
    one_ordering_is_enough: bool
    """Whether, if there is just one ordering, the best two-way partition is a cut of it."""
    degree: int
    """The power of the target's unit in the loss: 0 for classes."""

    def loss(self, table: Counts) -> Loss:
        """The loss of one table."""
        return next(self.running([table]))


GINI = Criterion("gini", _gini, _by_class_share, True, 0)
ENTROPY = Criterion("entropy", _entropy, _by_class_share, True, 0)
SQUARED_ERROR = Criterion("squared_error", _squared_error, _by_mean, True, 2)
ABSOLUTE_ERROR = Criterion("absolute_error", _absolute_error, _by_median, False, 1)

CRITERIA = {c.name: c for c in (GINI, ENTROPY, SQUARED_ERROR, ABSOLUTE_ERROR)}
