"""The two-way partitions of a node's categories."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from attrs import frozen

from dtprob.oracle.impurity import DEGREE, LOSS, Loss, merged
from dtprob.oracle.limits import CLOSED
from dtprob.oracle.rulings import Cut
from dtprob.oracle.table import Group
from dtprob.probability import Distribution

if TYPE_CHECKING:
    from dtprob.oracle.binary_search import Search

FEW_CATEGORIES = 12
"""Every partition of up to this many categories is tried."""

MAX_CATEGORIES = 16
"""So is every partition of up to this many, if the library claims to try them all."""


class _Ordered(NamedTuple):
    """The first `size` categories of an order, against the rest."""

    loss: Loss
    barred_by: str | None
    order: list[int]
    size: int
    among_equals: bool
    """Categories of equal rank may come in any order, so a library may not meet this cut."""


@frozen(slots=False)
class Partitions:
    """One feature's categories at a node. The missing value, if any, counts as the last."""

    search: Search
    feature: int
    known: list[Group]
    missing: Group | None

    @cached_property
    def groups(self) -> list[Group]:
        """The categories."""
        return [*self.known, self.missing] if self.missing else self.known

    def cuts(self) -> tuple[list[Cut], Loss]:
        """The partitions that matter, in tie order, and the least loss of any that was not tried.

        For squared error and for two classes, every best partition with a gain is a cut of the
        categories in order of mean or class share (Breiman et al., 1984).
        """
        rankings, provable = self._rankings()
        ordered = [cut for ranks in rankings for cut in self._ordered(ranks)]
        least, whole = min(cut.loss for cut in ordered), self._loss(range(len(self.groups)))
        settled = provable and any(c.loss == least and not c.barred_by for c in ordered)
        few = FEW_CATEGORIES if self.search.takes_shortcuts else MAX_CATEGORIES
        if len(self.known) <= few and not (settled and least < whole):
            return list(self._every(ordered)), None
        if not settled:
            ordered = [
                c._replace(barred_by=c.barred_by or "subsets") if c.among_equals else c
                for c in ordered
            ]
        best = min((cut.loss for cut in ordered if not cut.barred_by), default=whole)
        limit = best + whole * self.search.table.profile.tolerance
        near = [cut for cut in ordered if cut.barred_by != CLOSED and cut.loss <= limit]
        if least == whole:  # every partition ties, so two stand for them all
            near = sorted(near, key=lambda cut: bool(cut.barred_by))[:2]
        cuts = (self._cut(c.order[: c.size], c.loss, c.barred_by) for c in near)
        distinct = {cut.groups or (): cut for cut in cuts}
        floor = least if provable else sum(self._loss([i]) for i in range(len(self.groups)))
        return [distinct[groups] for groups in sorted(distinct)], None if settled else floor

    def _loss(self, side: Iterable[int]) -> Loss:
        return LOSS[self.search.criterion](merged(self.groups[i].counts for i in side))

    def _cut(self, side: Iterable[int], loss: Loss, bar: str | None) -> Cut:
        chosen, n = set(side), len(self.known)
        branch = [int((i in chosen) != (0 in chosen)) for i in range(len(self.groups))]
        keys = tuple(tuple(self.known[i].key for i in range(n) if branch[i] == b) for b in (0, 1))
        missing = branch[n] if self.missing else None
        return Cut(loss, self.feature, groups=keys, missing=missing, barred_by=bar)

    def _rankings(self) -> tuple[list[list[Fraction]], bool]:
        """Ways to rank the categories, and whether the best partition must be a cut of one."""
        if (degree := DEGREE.get(self.search.criterion)) is not None:
            spreads = [Distribution(group.counts) for group in self.groups]
            return [[d.mean if degree == 2 else d.median for d in spreads]], degree == 2
        classes = sorted({y for group in self.groups for y in group.counts})
        two = len(classes) <= 2
        return [
            [Fraction(group.counts.get(y, 0), group.weight) for group in self.groups]
            for y in (classes[:1] if two else classes)
        ], two

    def _ordered(self, ranks: list[Fraction]) -> Iterator[_Ordered]:
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        for size, (loss, bar) in enumerate(self.search.sweep([self.groups[i] for i in order]), 1):
            yield _Ordered(loss, bar, order, size, ranks[order[size - 1]] == ranks[order[size]])

    def _every(self, ordered: list[_Ordered]) -> Iterator[Cut]:
        search, groups, n = self.search, self.groups, len(self.groups)
        only_ordered = search.table.profile.subsets == "ordered" and search.takes_shortcuts
        met = {self._cut(c.order[: c.size], 0, None).groups for c in ordered if not c.among_equals}
        whole = sum(group.rows for group in groups), sum(group.weight for group in groups)
        for side in sorted((0, *r) for k in range(n - 1) for r in combinations(range(1, n), k)):
            size = sum(groups[i].rows for i in side), sum(groups[i].weight for i in side)
            if (bar := search.minimum.bars_either(*size, *whole)) != CLOSED:
                loss = self._loss(side) + self._loss(i for i in range(n) if i not in side)
                cut = self._cut(side, loss, bar)
                skipped = only_ordered and not bar and cut.groups not in met
                yield cut._replace(barred_by="subsets") if skipped else cut
