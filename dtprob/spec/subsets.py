"""The two-way partitions of a node's categories."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations
from operator import attrgetter

from toolz import concat, unique

from dtprob.errors import LimitError
from dtprob.exact import Loss
from dtprob.spec.conventions import MAX_CATEGORIES, MAX_EXHAUSTIVE_CATEGORIES
from dtprob.spec.cuts import Cut, Group, cuts, split_loss
from dtprob.spec.shortcuts import pooled
from dtprob.spec.tabulation import Tabulation
from dtprob.spec.view import EXACT, View, least

_loss = attrgetter("loss")


@cache
def all_subsets(n: int) -> list[tuple[int, ...]]:
    """Each two-way partition of n categories, as its side that has the first, in tie order.

    >>> all_subsets(3)
    [(0,), (0, 1), (0, 2)]
    """
    return sorted((0, *rest) for size in range(n - 1) for rest in combinations(range(1, n), size))


def every_partition(seen: Tabulation) -> Iterator[Cut]:
    """Each partition as a cut, in tie order."""
    groups = seen.with_missing
    if len(seen.groups) > MAX_CATEGORIES:
        raise LimitError(
            f"column {seen.column.name!r} has {len(seen.groups)} categories. No shortcut is known "
            f"for {seen.criterion.name!r}, so every partition is tried, of at most {MAX_CATEGORIES}"
        )
    for subset in all_subsets(len(groups)):
        left = [groups[i] for i in subset]
        right = [group for i, group in enumerate(groups) if i not in subset]
        counts = [pooled(group.counts for group in side) for side in (left, right)]
        loss, n_rows = split_loss(seen.rows, seen.criterion, counts), sum(g.n_rows for g in left)
        yield Cut(loss, left + right, len(left), n_rows, sum(counts[0].values()))


def in_order(cut: Cut) -> tuple[Sequence[Group], Sequence[Group]]:
    """The sides of a cut, each sorted, and first the one that has the first category."""
    one, other = (sorted(side, key=attrgetter("low")) for side in cut.sides)
    return (one, other) if one[0].low < other[0].low else (other, one)


def ranked_cuts(seen: Tabulation) -> tuple[list[Cut], bool]:
    """The cuts of each of the criterion's rankings, and whether a best partition is among them.

    With two classes, or squared error, every best partition with a gain is a cut of the categories
    in order of class share, or of mean (Breiman et al., 1984).
    """
    groups, shortcut = seen.with_missing, seen.criterion.shortcut
    rankings = shortcut.rankings([group.counts for group in groups]) if shortcut else []
    orders = (sorted(range(len(groups)), key=ranks.__getitem__) for ranks in rankings)
    found = (cuts(seen.rows, seen.criterion, [groups[i] for i in order]) for order in orders)
    suffice = bool(shortcut and shortcut.one_ranking_suffices and len(rankings) == 1)
    # Where they prove nothing, they are only for categories too many to partition in every way.
    needed = suffice or len(seen.groups) > MAX_EXHAUSTIVE_CATEGORIES
    return list(concat(found)) if needed else [], suffice


def best_partitions(
    seen: Tabulation, view: View, margin: Loss, bar: Callable[[Cut], str | None]
) -> tuple[list[Cut], bool]:
    """The partitions of least loss, in tie order, and whether it is proved that none has less."""
    if len(seen.with_missing) == 2:  # there is nothing to put in order
        return least(cuts(seen.rows, seen.criterion, seen.with_missing), _loss, margin, bar), True
    ranked, suffice = ranked_cuts(seen)
    leading = least(ranked, _loss, margin, bar)
    proved = suffice and any(not bar(cut) for cut in least(ranked, _loss))
    gains = any(cut.loss < seen.unsplit_loss for cut in leading)
    if not (proved and gains) and (len(seen.groups) <= view.max_categories or not ranked):
        return least(every_partition(seen), _loss, margin, bar), True
    if not gains:
        # There are exponentially many ties. One stands for them all, and two show an audit a tie.
        return sorted(leading, key=lambda cut: bool(bar(cut)))[: 1 if view is EXACT else 2], proved

    def first_side(cut: Cut) -> tuple[float, ...]:
        return tuple(group.low for group in in_order(cut)[0])

    return sorted(unique(leading, key=first_side), key=first_side), proved
