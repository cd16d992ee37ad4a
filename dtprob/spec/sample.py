"""The weighted rows at a node. Counting and dividing rows happens here and nowhere else."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from dtprob.data import Column, Dataset
from dtprob.data.column import Rows
from dtprob.errors import DataError
from dtprob.exact import Rational, common_scale, rational
from dtprob.probability import Distribution, Value
from dtprob.spec.conventions import shares
from dtprob.spec.criteria import Counts, Criterion, Loss
from dtprob.tree import Leaf, Split, Threshold
from dtprob.tree.splits import EVERY_BRANCH


@frozen
class Tabulation:
    """A feature against the target: one count table for each key, in order, and one for missing."""

    column: Column
    keys: list[float]
    tables: list[Counts]
    missing: Counts


@frozen(eq=False)
class Sample:
    """Rows of `data`, with their weights and targets scaled to integers.

    Row `rows[i]` has the weight `weights[i] / scale` and the target `outcomes[targets[i]]`. A
    numeric target also equals `targets[i] / target_scale`.
    """

    data: Dataset
    rows: Rows
    weights: list[int]
    scale: int
    targets: list[int]
    target_scale: int
    outcomes: Mapping[int, Value]
    rounded: bool = False
    """Whether any share of a missing value was rounded on the way here."""

    @staticmethod
    def of(data: Dataset, numeric: bool = False, rows: Rows | None = None) -> Sample:
        """All of `data`, or just `rows`. It must have no row of weight 0."""
        rows = np.arange(len(data)) if rows is None else rows
        keys, index = np.unique(data.target.keys[rows], return_inverse=True)
        values = [data.target.value(key) for key in keys.tolist()]
        if numeric and isinstance(values[-1], str):
            raise DataError(
                f"column {data.target.name!r}: this criterion needs a numeric target, "
                f"but {values[-1]!r} is text"
            )
        if numeric:
            values = [rational(value) for value in values]
        codes, target_scale = common_scale(values) if numeric else (range(len(values)), 1)  # type: ignore[arg-type]
        weights, scale = [1] * len(rows), 1
        if data.weight_column is not None:
            weights, scale = common_scale(data.weight_column.take(rows).values())  # type: ignore[arg-type]
        targets = [codes[i] for i in index.tolist()]
        outcomes = dict(zip(codes, values, strict=True))
        return Sample(data, rows, weights, scale, targets, target_scale, outcomes)

    @cached_property
    def counts(self) -> Counts:
        """The count table of the target."""
        counts: Counts = {}
        for y, w in zip(self.targets, self.weights, strict=True):
            counts[y] = counts.get(y, 0) + w
        return counts

    @cached_property
    def total(self) -> int:
        """The sum of the scaled weights."""
        return sum(self.weights)

    @property
    def is_pure(self) -> bool:
        """Whether every row has the same target."""
        return len(self.counts) == 1

    def scaled(self, limit: Rational) -> int:
        """The least scaled weight that is at least `limit`."""
        return -(-limit.numerator * self.scale // limit.denominator)

    def per_row(self, loss: Loss, criterion: Criterion) -> Loss:
        """A loss on scaled counts, as an impurity in the target's own units."""
        return loss * Fraction(1, self.total * self.target_scale**criterion.degree)

    def distribution(self, counts: Counts) -> Distribution:
        """A count table with its labels and true weights."""
        order = sorted(counts)
        weights = (counts[y] if self.scale == 1 else Fraction(counts[y], self.scale) for y in order)
        return Distribution.unchecked(
            tuple(self.outcomes[y] for y in order),
            tuple(w.numerator if w.denominator == 1 else w for w in weights),
        )

    def leaf(self) -> Leaf:
        """The leaf that holds these rows."""
        return Leaf(self.distribution(self.counts))

    def tabulate(self, column: Column) -> Tabulation:
        """Count the target for each value of a feature."""
        tables: dict[float, Counts] = {}
        missing: Counts = {}
        keys = column.keys[self.rows].tolist()
        for key, y, w in zip(keys, self.targets, self.weights, strict=True):
            table = missing if key != key else tables.setdefault(key, {})
            table[y] = table.get(y, 0) + w
        order = sorted(tables)
        return Tabulation(column, order, [tables[key] for key in order], missing)

    def routes(self, split: Split) -> list[int]:
        """Each row's route through a split."""
        column = self.data.column(split.feature)
        keys, missing = column.keys[self.rows].tolist(), split.route(None)
        if isinstance(split, Threshold):
            limit = column.key_at_most(split.threshold)
            return [missing if key != key else int(key > limit) for key in keys]
        route = {key: split.route(column.value(key)) for key in set(keys) if key == key}
        return [route.get(key, missing) for key in keys]

    def partition(self, split: Split) -> list[Sample]:
        """The rows of each branch. Every branch must get a row whose route is its own."""
        members: list[list[int]] = [[] for _ in range(split.n_branches)]
        shared: list[int] = []
        for i, route in enumerate(self.routes(split)):
            (shared if route == EVERY_BRANCH else members[route]).append(i)
        w = self.weights
        if not shared:
            return [self._part(own, [w[i] for i in own], self.scale) for own in members]
        parts, rounded = shares([sum(w[i] for i in own) for own in members])
        whole = sum(parts)
        return [
            self._part(
                own + shared,
                [w[i] * whole for i in own] + [w[i] * part for i in shared],
                self.scale * whole,
                rounded,
            )
            for own, part in zip(members, parts, strict=True)
        ]

    def _part(
        self, positions: Sequence[int], weights: list[int], scale: int, rounded: bool = False
    ) -> Sample:
        common = math.gcd(scale, *weights)
        return evolve(
            self,
            rows=self.rows[positions],
            weights=weights if common == 1 else [w // common for w in weights],
            scale=scale // common,
            targets=[self.targets[i] for i in positions],
            rounded=self.rounded or rounded,
        )
