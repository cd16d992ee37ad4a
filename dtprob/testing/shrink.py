"""From an input that fails to a small, plain one that fails in the same way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import Any, TypeVar

from attrs import evolve

from dtprob.testing.table import Table

T = TypeVar("T")

MAX_TRIES = 1500
"""Shrinking one failure tries at most this many inputs."""

_MAX_ROWS_FOR_PAIRS = 12


def shrinking(
    start: T, simpler: Callable[[T], Iterable[T]], fails: Callable[[T], bool]
) -> Iterator[T]:
    """Ever simpler inputs that fail, until none of the last one's `simpler` forms does.

    >>> list(shrinking(20, lambda n: [n // 2, n - 1], lambda n: n > 8))
    [10, 9]
    """
    tried = {start}
    while True:
        fresh = (x for x in simpler(start) if x not in tried)
        for candidate in islice(fresh, MAX_TRIES - len(tried)):
            tried.add(candidate)
            if fails(candidate):
                start = candidate
                yield start
                break
        else:
            return


def _oddness(cell: object) -> tuple[int, float]:
    if cell is None:
        return 30, 0
    return len(str(cell)), abs(cell) if isinstance(cell, (int, float)) else ord(str(cell)[-1])


def complexity(table: Table) -> tuple[float, ...]:
    """What shrinking lowers: rows, then columns, then the digits that it takes to write them."""
    cells = [*(x for column in table.columns for x in column), *table.y, *(table.weights or ())]
    digits, sizes = zip(*map(_oddness, cells), strict=True)
    return len(table), len(table.columns), sum(digits), sum(sizes)


def _fewer_rows(table: Table) -> Iterator[Table]:
    n = len(table)
    size = n // 2
    while size:
        for start in range(0, n, size):
            yield table.take(i for i in range(n) if not start <= i < start + size)
        size //= 2


def _plainer(cells: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """The column as ranks, then with one value replaced throughout, then with one cell replaced."""
    values = sorted({x for x in cells if x is not None})
    plain: Sequence[Any] = "abc" if values and isinstance(values[0], str) else (0, 1, 2, 3)
    if not isinstance(plain, str):
        yield tuple(None if x is None else values.index(x) for x in cells)
    others = list(dict.fromkeys([*plain, *values[:3]]))
    for old in values:
        yield from (tuple(new if x == old else x for x in cells) for new in others)
    for i in range(len(cells)):
        yield from ((*cells[:i], new, *cells[i + 1 :]) for new in others)


def _changes(table: Table) -> Iterator[Table]:
    yield from _fewer_rows(table)
    if len(table.columns) > 1:
        yield from map(table.without_column, range(len(table.columns)))
    yield evolve(table, weights=None)
    if 2 < len(table) <= _MAX_ROWS_FOR_PAIRS:  # a tie often survives only the loss of two rows
        yield from map(table.take, combinations(range(len(table)), len(table) - 2))
    for j, column in enumerate(table.columns):
        yield from (table.with_column(j, cells) for cells in _plainer(column))
    yield from (evolve(table, y=y) for y in _plainer(table.y))
    if table.weights:
        yield from (evolve(table, weights=w) for w in _plainer(table.weights) if all(w))


def simpler_tables(table: Table) -> Iterator[Table]:
    """Valid tables of lower `complexity`, the boldest changes first."""
    limit = complexity(table)
    for changed in _changes(table):
        if any(changed.weights or [1]) and complexity(changed) < limit:
            yield changed
