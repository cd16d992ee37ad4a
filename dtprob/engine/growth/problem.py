"""A table and an algorithm, both as the kernels see them and as the plain search does."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from dtprob.data import Column, Dataset, Kind
from dtprob.data.column import Rows
from dtprob.engine.growth.decimals import exact_values
from dtprob.engine.search.arrays import CLOSE, Array, Table
from dtprob.engine.search.encode import NO_TARGETS, Scaled, encode
from dtprob.engine.search.sorting import sort_into
from dtprob.exact import Rational, common_scale, rational
from dtprob.learn.plain import Greedy
from dtprob.probability import Value
from dtprob.spec.c45 import C45Search
from dtprob.spec.candidate import Candidate
from dtprob.spec.cart import choose_cart
from dtprob.spec.criteria import CRITERIA
from dtprob.spec.id3 import choose_id3
from dtprob.spec.rules import C45Rules, CARTRules, ID3Rules
from dtprob.spec.sample import Sample

Search: TypeAlias = ID3Rules | C45Search | CARTRules
Map: TypeAlias = Callable[..., Iterable[Any]]


@frozen(eq=False)
class Problem:
    """Row i has the target `outcomes[table.labels[i]]`, and the weight `table.weight_ids[i]`."""

    data: Dataset
    rules: Greedy
    search: Search
    table: Table
    outcomes: list[Value]
    weights: Scaled
    numeric: bool
    _categories: dict[str, list[Value]] = field(factory=dict, init=False)

    @staticmethod
    def of(data: Dataset, rules: Greedy, parallel_map: Map = map) -> Problem:
        """Sort every column once. The table must have no row of weight 0."""
        criterion = rules.criterion if isinstance(rules, CARTRules) else "entropy"
        numeric = CRITERIA[criterion].degree > 0
        if numeric:  # the plain path's refusal of a text target, which sorts last
            Sample.of(data, numeric, np.array([data.target.keys.argmax()]))
        order = np.empty((len(data.features) + 1, len(data)), np.int64)
        sorting = parallel_map(sort_into, order, [column.keys for column in data.features])
        labels, outcomes = _ranks(data.target)
        targets = NO_TARGETS
        if numeric:
            numbers: list[Any] = [rational(y) if isinstance(y, bool) else y for y in outcomes]
            outcomes, targets = numbers, Scaled(*common_scale(numbers))
        ids, weights = np.zeros(len(data), np.int32), Scaled([1], 1)
        if data.weight_column is not None:
            ids, exact = _ranks(data.weight_column)
            weights = Scaled(*common_scale(exact))
        order[-1] = in_target_order(labels, ids)
        list(sorting)
        categorical = np.array(
            [isinstance(rules, ID3Rules) or c.kind is Kind.CATEGORICAL for c in data.features], bool
        )
        table = encode(order, categorical, criterion, labels, ids, weights, targets)
        search = C45Search.of(data, rules) if isinstance(rules, C45Rules) else rules
        return Problem(data, rules, search, table, outcomes, weights, numeric)

    @property
    def shares_missing(self) -> bool:
        """Whether a missing value would go down every branch."""
        rules = self.rules
        return rules.fractional_missing if isinstance(rules, C45Rules) else rules.name == "id3"

    @cached_property
    def scaled_weights(self) -> Array:
        """Each row's weight times `weights.scale`, exactly."""
        distinct = np.array(self.weights.integers, np.int64 if self.table.whole else object)
        by_row: Array = distinct[self.table.weight_ids]
        return by_row

    def categories(self, column: Column) -> list[Value]:
        """A feature's exact value for each rank."""
        if column.name not in self._categories:
            self._categories[column.name] = exact_values(column, column.distinct)
        return self._categories[column.name]

    def rows(self, start: int, end: int) -> Rows:
        """The rows of a node."""
        rows: Rows = self.table.order[-1, start:end] & 0xFFFFFFFF
        return rows

    def weight(self, scaled: int) -> Rational:
        """A sum of scaled weights, as a leaf holds it."""
        whole, rest = divmod(scaled, self.weights.scale)
        return Fraction(scaled, self.weights.scale) if rest else whole

    def choose_exactly(self, sample: Sample, record: np.void, notes: Array) -> Candidate | None:
        """The plain search's choice at a node whose record is `CLOSE` or `OPEN`."""
        search = self.search
        if record["kind"] == CLOSE:
            features = notes[record["first"] : record["last"]].tolist()
            columns = tuple(self.data.features[i] for i in features)
            sample = evolve(sample, data=evolve(self.data, features=columns))
            if isinstance(search, C45Search):  # they have passed the filter, among all features
                search = evolve(search, rules=evolve(search.rules, average_gain_filter=False))
        if isinstance(search, C45Search):
            return search.choose(sample)
        if isinstance(search, ID3Rules):
            return choose_id3(sample, search)
        return choose_cart(sample, search)


def in_target_order(labels: Array, weight_ids: Array) -> Array:
    """The last line of `Table.order`."""
    rows = np.argsort(labels.astype(np.int64) << 32 | weight_ids)
    entries: Array = labels[rows].astype(np.int64) << 32 | rows
    return entries


def _ranks(column: Column) -> tuple[Array, list[Any]]:
    """Each row's rank, and each rank's exact value."""
    keys, ranks = np.unique(column.keys, return_inverse=True)
    return ranks, exact_values(column, keys)
