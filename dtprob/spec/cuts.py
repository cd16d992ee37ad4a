"""The sweep: scoring every cut of an ordered list of count tables."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from dtprob.spec.criteria import Counts, Criterion, Loss, weight


def cuts(
    tables: Sequence[Counts], criterion: Criterion, minimum: int = 0
) -> Iterator[tuple[Loss, int]]:
    """The loss of `tables[:i]` against `tables[i:]`, and i, wherever both weigh `minimum` or more.

    >>> from dtprob.spec.criteria import GINI
    >>> list(cuts([{0: 1}, {0: 1}, {1: 1}], GINI))
    [(Fraction(1, 1), 1), (Fraction(0, 1), 2)]
    """
    sizes = list(accumulate(map(weight, tables)))
    right = list(criterion.running(tables[:0:-1]))
    for i, left in enumerate(criterion.running(tables[:-1]), 1):
        if minimum <= sizes[i - 1] <= sizes[-1] - minimum:
            yield left + right[-i], i
