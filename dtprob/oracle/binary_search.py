"""Every two-way split of a node that is as good as the best one open to the library."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, combinations

from attrs import frozen

from dtprob.data import Kind
from dtprob.oracle.impurity import DEGREE, LOSS, Loss, merged, running
from dtprob.oracle.limits import CLOSED, Minimum
from dtprob.oracle.rulings import Cut
from dtprob.oracle.table import Group, Rows, Table
from dtprob.probability import Distribution

MAX_CATEGORIES = 12
"""Every partition of up to this many categories is tried."""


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

    def of_feature(self, rows: Rows, feature: int) -> tuple[Iterable[Cut], Loss]:
        """A feature's splits that the textbook allows, and the `floor` of any not tried."""
        groups, missing = rows.by_value(feature)
        if len(groups) + (missing is not None) < 2:
            return [], None
        categorical = self.table.columns[feature].kind is Kind.CATEGORICAL
        if missing is None or self.table.profile.missing == "both_sides":
            if categorical:
                return self._subsets(feature, groups, missing)
            return self._thresholds(feature, groups, missing), None
        # Rows with no value gain nothing, so their part of the loss stays whatever the split.
        cuts, floor = self.of_feature(rows.where(self.known(rows, feature)), feature)
        loss = LOSS[self.criterion]
        rest = loss(rows.counts) - loss(merged(group.counts for group in groups))
        cuts = (cut._replace(loss=cut.loss + rest) for cut in cuts)
        return cuts, None if floor is None else floor + rest

    def known(self, rows: Rows, feature: int) -> Loss:
        """Which of the rows have a value."""
        keys = self.table.columns[feature].keys[rows.index]
        return keys == keys

    def _sweep(self, groups: Sequence[Group]) -> list[tuple[Loss, str | None]]:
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
            sweeps = {None: self._sweep(groups)}
        else:
            sweeps = {0: self._sweep([missing, *groups])[1:], 1: self._sweep([*groups, missing])}
        for i in range(len(groups) - 1):
            below, above = groups[i].key, groups[i + 1].key
            for side, sweep in sweeps.items():
                loss, bar = sweep[i]
                if bar != CLOSED:
                    bar = self.table.hidden_by(feature, below, above) or bar
                    yield Cut(loss, feature, below, above, None, side, bar)
        if missing is not None and (last := sweeps[1][-1])[1] != CLOSED:
            yield Cut(last[0], feature, missing=1, barred_by=last[1])

    def _subsets(
        self, feature: int, known: list[Group], missing: Group | None
    ) -> tuple[list[Cut], Loss]:
        groups = [*known, missing] if missing else known
        everyone, loss_of = frozenset(range(len(groups))), LOSS[self.criterion]

        def cut(side: Iterable[int], loss: Loss, bar: str | None) -> Cut:
            first = frozenset(side) if 0 in side else everyone.difference(side)
            sides = first, everyone - first
            keys = tuple(tuple(known[i].key for i in sorted(s) if i < len(known)) for s in sides)
            where = int(len(known) not in first) if missing else None
            return Cut(loss, feature, groups=keys, missing=where, barred_by=bar)

        orders, provable = self._orders(groups)
        ordered = [
            (loss, bar, order, i, keys[order[i - 1]] == keys[order[i]])
            for keys in orders
            for order in [sorted(everyone, key=keys.__getitem__)]
            for i, (loss, bar) in enumerate(self._sweep([groups[j] for j in order]), 1)
        ]
        least, whole = min(o[0] for o in ordered), loss_of(merged(g.counts for g in groups))
        settled = provable and any(loss == least and not bar for loss, bar, *_ in ordered)
        few = len(known) <= MAX_CATEGORIES
        if not few or (settled and least < whole):
            # Categories with equal keys may come in any order, so a cut among them may be missed.
            bars = [o[1] or ("subsets" if o[4] and not settled else None) for o in ordered]
            usable = [(o, bar) for o, bar in zip(ordered, bars, strict=True) if bar != CLOSED]
            best = min((o[0] for o, bar in usable if not bar), default=whole)
            limit = best + whole * self.table.profile.tolerance
            near = [(o, bar) for o, bar in usable if o[0] <= limit]
            # With no gain every partition ties, so a few stand for them all.
            cuts = [cut(o[2][: o[3]], o[0], bar) for o, bar in near[: None if least < whole else 2]]
            floor = (
                None if settled else least if provable else sum(loss_of(g.counts) for g in groups)
            )
            return sorted({c.groups: c for c in cuts}.values(), key=lambda c: c.groups or ()), floor
        tried = {cut(o[2][: o[3]], 0, None).groups for o in ordered if not o[4]}
        only_ordered = self.table.profile.subsets == "ordered" and provable
        only_ordered &= self.table.numeric or len(self.table.outcomes) == 2
        size = sum(group.rows for group in groups), sum(group.weight for group in groups)
        cuts = []
        for side in sorted(
            (0, *rest) for n in range(len(groups) - 1) for rest in combinations(everyone - {0}, n)
        ):
            rows, weight = sum(groups[i].rows for i in side), sum(groups[i].weight for i in side)
            if (bar := self.minimum.bars_either(rows, weight, *size)) != CLOSED:
                sides = side, everyone.difference(side)
                loss = sum(loss_of(merged(groups[i].counts for i in s)) for s in sides)
                found = cut(side, loss, bar)
                skipped = only_ordered and not bar and found.groups not in tried
                cuts.append(found._replace(barred_by="subsets") if skipped else found)
        return cuts, None

    def _orders(self, groups: Sequence[Group]) -> tuple[list[list[Fraction]], bool]:
        """Sort keys for categories, and whether the best partition is sure to be a cut of them.

        It is for squared error and for two classes (Breiman et al., 1984).
        """
        if self.criterion in DEGREE:
            statistic = "mean" if DEGREE[self.criterion] == 2 else "median"
            keys = [getattr(Distribution(group.counts), statistic) for group in groups]
            return [keys], statistic == "mean"
        classes = sorted({y for group in groups for y in group.counts})
        two = len(classes) <= 2
        return [
            [Fraction(group.counts.get(y, 0), group.weight) for group in groups]
            for y in (classes[:1] if two else classes)
        ], two
