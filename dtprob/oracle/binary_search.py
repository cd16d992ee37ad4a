"""Every two-way split of a node that is as good as the best one open to the library."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np
from attrs import frozen

from dtprob.data import Kind
from dtprob.oracle.impurity import LOSS, Loss, merged, running
from dtprob.oracle.limits import CLOSED, Minimum
from dtprob.oracle.rulings import Cut
from dtprob.oracle.subsets import Partitions
from dtprob.oracle.table import Group, Rows, Table


@frozen
class Contest:
    """The splits that matter at a node, in tie order.

    `best` is the first of least loss that is open to the library. `cuts` holds every split within
    the tolerance of that loss or below it, also those that one of the library's rules bars.
    """

    best: Cut | None
    cuts: list[Cut]
    floor: Loss = None
    """If some partitions of categories were not tried, the least loss that one could have."""


def contest(cuts: Iterable[Cut], margin: Loss, floor: Loss = None) -> Contest:
    """The contest among `cuts`, where losses within `margin` of the best are kept."""
    best, limit, kept = None, None, []
    for cut in cuts:
        if best is None or cut.loss is best.loss or cut.loss <= limit:
            kept.append(cut)
            if not cut.barred_by and (best is None or less(cut.loss, best.loss)):
                best, limit = cut, cut.loss + margin
    if best is not None:
        kept = [cut for cut in kept if cut.loss is best.loss or cut.loss <= limit]
    return Contest(best, kept, floor)


def less(one: Loss, other: Loss) -> bool:
    """`one < other`, without arithmetic where they are one object."""
    return one is not other and bool(one < other)


@frozen
class Search:
    """The exact search of one table."""

    table: Table
    criterion: str
    minimum: Minimum

    @property
    def takes_shortcuts(self) -> bool:
        """Whether the library tries only some partitions of many categories."""
        way, table = self.table.profile.subsets, self.table
        return way != "all" and (way != "ordered" or table.numeric or len(table.outcomes) == 2)

    def of_feature(self, rows: Rows, feature: int) -> tuple[Iterable[Cut], Loss]:
        """A feature's splits that the textbook allows, and the `floor` of any not tried."""
        groups, missing = rows.by_value(feature)
        if len(groups) + (missing is not None) < 2:
            return [], None
        categorical = self.table.columns[feature].kind is Kind.CATEGORICAL
        if missing is None or self.table.profile.missing == "both_sides":
            if categorical:
                return Partitions(self, feature, groups, missing).cuts()
            return self._thresholds(feature, groups, missing), None
        # Rows with no value gain nothing, so their part of the loss stays whatever the split.
        known = rows.where(~np.isnan(self.table.columns[feature].keys[rows.index]))
        cuts, floor = self.of_feature(known, feature)
        loss = LOSS[self.criterion]
        rest = loss(rows.counts) - loss(merged(group.counts for group in groups))
        cuts = (cut._replace(loss=cut.loss + rest) for cut in cuts)
        return cuts, None if floor is None else floor + rest

    def sweep(self, groups: Sequence[Group]) -> list[tuple[Loss, str | None]]:
        """For each cut of the groups in this order, its loss and whatever bars its sizes."""
        tables = [group.counts for group in groups]
        rows = list(accumulate(group.rows for group in groups))
        weights = list(accumulate(group.weight for group in groups))
        right = list(running(self.criterion, tables[:0:-1]))
        return [
            (left + right[~i], self.minimum.bars_either(rows[i], weights[i], rows[-1], weights[-1]))
            for i, left in enumerate(running(self.criterion, tables[:-1]))
        ]

    def _thresholds(
        self, feature: int, groups: list[Group], missing: Group | None
    ) -> Iterator[Cut]:
        sweeps: dict[int | None, list[tuple[Loss, str | None]]]
        if missing is None:
            sweeps = {None: self.sweep(groups)}
        else:
            sweeps = {0: self.sweep([missing, *groups])[1:], 1: self.sweep([*groups, missing])}
        for i in range(len(groups) - 1):
            below, above = groups[i].key, groups[i + 1].key
            for side, sweep in sweeps.items():
                loss, bar = sweep[i]
                if bar != CLOSED:
                    bar = self.table.hidden_by(feature, below, above) or bar
                    yield Cut(loss, feature, below, above, None, side, bar)
        if missing is not None and (last := sweeps[1][-1])[1] != CLOSED:
            yield Cut(last[0], feature, missing=1, barred_by=last[1])
