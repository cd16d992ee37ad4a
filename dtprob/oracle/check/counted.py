"""What a judge sees of a scanned table: the counts at each node, in place of rows.

A judge also asks which values lie beside a threshold, and whether any is missing. So each node gets
a few made-up rows, which have the least and the greatest key of every group.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import asdict, define, evolve, field, frozen

from dtprob.data import Column
from dtprob.data.column import Index
from dtprob.oracle.check.questions import branches, divide
from dtprob.oracle.check.table import LibraryTable, with_binary_targets
from dtprob.oracle.fitted import Claim, Question
from dtprob.scanning.level import CountedRows
from dtprob.spec.rows import Rows


@define(eq=False)
class Place:
    """Where some tests lead: a node of the model, or one that was regrown below a leaf."""

    rows: CountedRows
    number: int | None
    question: Question | None = None
    """The test that the rows are to follow next."""
    below: dict[Question, list[Place]] = field(factory=dict)
    index: Index | None = None
    """Its made-up rows, once it has been counted."""


@define(eq=False, kw_only=True)
class PlaceRows(CountedRows):
    """The rows of a place, or if there is none, of a part whose totals alone are known."""

    place: Place | None
    tested: Column | None
    """The feature by which they can be divided."""

    @property
    def key(self) -> Hashable:
        return self.place or self

    def divide(self, routes: Index, n_branches: int, share: bool = False) -> list[Rows]:
        groups = self.groups.get(self.tested.name, []) if self.tested else []
        keys = np.fmin(self.tested.keys[self.index], math.inf).tolist() if self.tested else []
        route, loose = dict(zip(keys, routes.tolist(), strict=False)), evolve(self, place=None)
        sides = ([g for g in groups if route[g.low] == k] for k in range(n_branches))
        return [
            evolve(loose.of_groups(side), index=self.index[routes == k])
            for k, side in enumerate(sides)
        ]


@frozen(eq=False, kw_only=True)
class CountedTable(LibraryTable):
    """Its own rows are made up."""

    size: int
    top: Place
    recount: Callable[[Iterable[Sequence[Claim]], bool], Iterator[CountedTable]]
    """The table of each of some trees: to replay it, or with targets as floats if those differ."""
    nodes: Sequence[Claim]

    @property
    def n_rows(self) -> int:
        return self.size

    @property
    def has_rows(self) -> bool:
        return False

    @cached_property
    def root(self) -> Rows:
        return self.at(self.top)

    def at(self, place: Place) -> PlaceRows:
        """A place's counts."""
        index = np.arange(0) if place.index is None else place.index
        tested = self.column(place.question.feature) if place.question else None
        fields: dict[str, Any] = asdict(place.rows, recurse=False) | {"table": self, "index": index}
        return PlaceRows(**fields, place=place, tested=tested)

    def can_search(self, rows: Rows) -> bool:
        return isinstance(rows, PlaceRows) and bool(rows.place and rows.place.index is not None)

    def replaying(
        self, trees: Iterable[Sequence[Claim]]
    ) -> Iterator[tuple[LibraryTable, Sequence[Claim]]]:
        return ((table, table.nodes) for table in self.recount(trees, False))


@branches.register
def _(table: CountedTable, rows: PlaceRows, question: Question) -> list[Rows]:
    if rows.place and question in rows.place.below:
        return [*map(table.at, rows.place.below[question])]
    return divide(table, evolve(rows, tested=table.column(question.feature)), question)


@with_binary_targets.register
def _(table: CountedTable) -> LibraryTable | None:
    is_exact = table.profile.precision == "exact" or not table.numeric
    return None if is_exact else next(table.recount([table.nodes], True), None)
