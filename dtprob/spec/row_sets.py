"""Sets of rows as the bits of an integer, for a search that visits very many of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import or_
from typing import TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from dtprob.data import Column, Kind
from dtprob.errors import LimitError
from dtprob.spec.cart import subset_split, threshold_split
from dtprob.spec.id3 import multiway_split
from dtprob.spec.sample import Sample, Tabulation
from dtprob.spec.subsets import Subset, all_subsets
from dtprob.tree import Presence, Split

RowSet: TypeAlias = int

Test: TypeAlias = tuple[int, int | None] | Subset | None
"""A threshold's place and side for missing, a subset of categories, or a split with no choice."""

MAX_BITS = 1 << 31
"""The most rows x distinct values, over all columns, that are held as row sets."""

MAX_CATEGORIES = 16
"""The most categories whose two-way partitions are all tried."""


def _row_set(chosen: NDArray[np.bool_]) -> RowSet:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


@frozen
class ClassWeights:
    """Counts classes in a row set. Each plane is the rows of a class with one bit of weight set."""

    planes: tuple[tuple[tuple[int, RowSet], ...], ...]

    @staticmethod
    def of(sample: Sample) -> ClassWeights:
        """The planes of a whole table."""
        targets = np.array(sample.targets)
        bits = range(max(sample.weights).bit_length())
        by_bit = [_row_set(np.array([w >> bit & 1 for w in sample.weights], bool)) for bit in bits]
        classes = (_row_set(targets == y) for y in sorted(sample.counts))
        return ClassWeights(
            tuple(
                tuple((b, rows & on) for b, on in enumerate(by_bit) if rows & on)
                for rows in classes
            )
        )

    def counts(self, rows: RowSet) -> list[int]:
        """The weight of each class."""
        counts = []
        for planes in self.planes:
            count = 0
            for bit, plane in planes:
                count += (rows & plane).bit_count() << bit
            counts.append(count)
        return counts


@frozen
class FeatureSets:
    """A feature as the rows of each of its values, and the ways in which it divides a row set."""

    column: Column
    values: tuple[RowSet, ...]
    missing: RowSet
    multiway: bool

    @staticmethod
    def of(column: Column, multiway: bool) -> FeatureSets:
        """With ID3's splits if `multiway`, else CART's."""
        values = tuple(_row_set(column.keys == key) for key in column.distinct)
        return FeatureSets(column, values, _row_set(np.isnan(column.keys)), multiway)

    def divisions(self, rows: RowSet) -> Iterator[tuple[Test, Sequence[RowSet]]]:
        """Every split of `rows` on this feature, in tie order, with the rows of its branches."""
        groups = [group for value in self.values if (group := value & rows)]
        missing = self.missing & rows
        if self.multiway:
            if len(groups) > 1:
                yield None, groups
        elif self.column.kind is Kind.CATEGORICAL:
            if len(groups) > MAX_CATEGORIES:
                raise LimitError(
                    f"column {self.column.name!r} has {len(groups)} categories, and optimal tries "
                    f"the partitions of at most {MAX_CATEGORIES}; ignore it, or use ID3's splits"
                )
            groups += [missing] if missing else []
            for subset in all_subsets(len(groups)):
                left = sum(groups[i] for i in subset)
                yield subset, (left, rows ^ left)
        else:
            for i, below in enumerate(accumulate(groups[:-1], or_), 1):
                if missing:
                    yield (i, 0), (below | missing, rows ^ below ^ missing)
                yield (i, 1 if missing else None), (below, rows ^ below)
            if missing and groups:
                yield None, (rows ^ missing, missing)

    def split(self, seen: Tabulation, test: Test) -> Split:
        """The split that `divisions` called `test`, at the node that `seen` counts."""
        if test is None:
            return multiway_split(seen) if self.multiway else Presence(self.column.name)
        if self.column.kind is Kind.CATEGORICAL:
            return subset_split(seen, test)  # type: ignore[arg-type]
        return threshold_split(seen, *test)


def check_fits(sample: Sample) -> None:
    """Refuse a table whose row sets would not fit in memory."""
    n_values = sum(len(column.distinct) for column in (*sample.data.features, sample.data.target))
    if n_values * len(sample.rows) > MAX_BITS:
        raise LimitError(
            f"{len(sample.rows):,} rows with {n_values:,} distinct values are too many for "
            "optimal; round or bin the features, or take fewer rows"
        )
