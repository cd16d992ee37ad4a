"""The best two-way partitions of a list of categories."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import TypeAlias

from dtprob.spec.candidate import least
from dtprob.spec.criteria import Counts, Criterion, Loss, pooled, weight
from dtprob.spec.cuts import cuts

Subset: TypeAlias = tuple[int, ...]
"""The side of a partition that holds category 0, as sorted positions. Ties go to the least."""


@cache
def all_subsets(n: int) -> list[Subset]:
    """Every two-way partition of n categories, in tie order.

    >>> all_subsets(3)
    [(0,), (0, 1), (0, 2)]
    """
    return sorted((0, *rest) for size in range(n - 1) for rest in combinations(range(1, n), size))


def _exhaustive(
    tables: Sequence[Counts], criterion: Criterion, minimum: int
) -> Iterator[tuple[Loss, Subset]]:
    for subset in all_subsets(len(tables)):
        left = pooled(tables[i] for i in subset)
        right = pooled(table for i, table in enumerate(tables) if i not in subset)
        if min(weight(left), weight(right)) >= minimum:
            yield criterion.loss(left) + criterion.loss(right), subset


def _ordered(
    tables: Sequence[Counts], orders: Iterable[list[int]], criterion: Criterion, minimum: int
) -> tuple[Loss, list[tuple[list[int], int]]]:
    return least(
        (loss, (order, i))
        for order in orders
        for loss, i in cuts([tables[j] for j in order], criterion, minimum)
    )


def best_subsets(
    tables: Sequence[Counts], criterion: Criterion, minimum: int, few: bool
) -> tuple[Loss, list[Subset], bool]:
    """The least loss, the partitions that reach it, and whether that loss is proved least.

    With two classes, or squared error, every best partition with a positive gain is a cut of the
    categories in order of class share, or of mean (Breiman et al., 1984). Where that does not
    apply, or `minimum` rules those cuts out, all partitions are tried if the categories are `few`.
    Otherwise the candidates are the cuts of each of the criterion's orderings.
    """
    orders = [sorted(range(len(tables)), key=k.__getitem__) for k in criterion.orderings(tables)]
    provable = criterion.one_ordering_is_enough and len(orders) == 1
    if provable or not few:
        loss, ties = _ordered(tables, orders, criterion, minimum)
        proved = provable and bool(ties)
        if proved and minimum > min(map(weight, tables)):
            proved = loss == _ordered(tables, orders, criterion, 0)[0]
        gains = bool(ties) and loss < criterion.loss(pooled(tables))
        if not few or (proved and gains):
            # Without a gain there are exponentially many ties, so the first stands for them all.
            sides = (o[:i] if 0 in o[:i] else o[i:] for o, i in (ties if gains else ties[:1]))
            return loss, sorted({tuple(sorted(side)) for side in sides}), proved
    return *least(_exhaustive(tables, criterion, minimum)), True
