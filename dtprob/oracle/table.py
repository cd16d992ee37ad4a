"""The training table as a library saw it, and the weighted rows at a node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np
from attrs import define, evolve, frozen
from numpy.typing import NDArray

from dtprob.data import Column, Dataset, Kind
from dtprob.data.cells import to_column
from dtprob.errors import DataError
from dtprob.exact import common_scale, parse_decimal, rational
from dtprob.model.inputs import aligned
from dtprob.oracle.fitted import Fitted, Label
from dtprob.oracle.impurity import DEGREE, Counts
from dtprob.oracle.profiles import Profile
from dtprob.probability import Value, as_value
from dtprob.tree import Feature

Index: TypeAlias = NDArray[np.intp]
Finder: TypeAlias = Callable[[Label | None], int | None]

_TRUTHS = {"true": True, "false": False}


class WrongDataError(DataError):
    """The table is plainly not the one that the model was trained on."""

    def __str__(self) -> str:
        return f"this is not the table that the model was trained on: {self.args[0]}"


@define(eq=False)
class Rows:
    """Rows of a table. Row `index[i]` has the weight `weights[i] / scale`."""

    table: Table
    index: Index
    scale: int
    shared: list[int] | None = None
    """The scaled weights, once missing values have made them differ from the table's."""
    _counts: Counts | None = None

    def __len__(self) -> int:
        return len(self.index)

    @property
    def weights(self) -> list[int]:
        """Each row's scaled weight."""
        return self.shared or self.table.weights[self.index].tolist()

    @property
    def counts(self) -> Counts:
        """The scaled weight of each target."""
        if self._counts is None:
            counts: Counts = {}
            self._counts = counts
            for y, w in zip(self.table.targets[self.index].tolist(), self.weights, strict=True):
                counts[y] = counts.get(y, 0) + w
        return self._counts

    @counts.setter
    def counts(self, counts: Counts) -> None:
        self._counts = counts

    @property
    def total(self) -> int:
        """The sum of the scaled weights."""
        return sum(self.counts.values())

    @property
    def weight(self) -> Fraction:
        """The true weight."""
        return Fraction(self.total, self.scale)

    def where(self, mask: NDArray[np.bool_]) -> Rows:
        """Those of the rows that `mask` marks."""
        shared = self.shared and [w for w, kept in zip(self.shared, mask, strict=True) if kept]
        return Rows(self.table, self.index[mask], self.scale, shared)

    def by_value(self, feature: int) -> tuple[list[Group], Group | None]:
        """The rows of each value of a feature, in order, and those that have none."""
        groups: dict[float | None, Group] = {}
        keys = self.table.columns[feature].keys[self.index].tolist()
        targets = self.table.targets[self.index].tolist()
        for key, y, w in zip(keys, targets, self.weights, strict=True):
            if (group := groups.get(name := key if key == key else None)) is None:
                group = groups[name] = Group(key, {})
            group.counts[y] = group.counts.get(y, 0) + w
            group.rows += 1
            group.weight += w
        missing = groups.pop(None, None)
        return sorted(groups.values(), key=lambda group: group.key), missing


@define
class Group:
    """The rows of a node that have one key."""

    key: float
    counts: Counts
    rows: int = 0
    weight: int = 0


@frozen(eq=False)
class Table:
    """The features that a model had, with weights and targets as integers.

    Row i weighs `weights[i] / scale`. `targets[i]` is a class's place in `outcomes`, or a numeric
    target times `target_scale`.
    """

    profile: Profile
    columns: tuple[Column, ...]
    seen: tuple[Column, ...]
    """The columns after the library's cast."""
    positions: dict[str | int, int]
    target: Column
    outcomes: list[Value]
    targets: NDArray[Any]
    target_scale: int
    weights: NDArray[Any]
    scale: int
    numeric: bool
    drops_blank_rows: bool

    @cached_property
    def root(self) -> Rows:
        """The rows that count."""
        kept = self.weights > 0
        if self.drops_blank_rows and self.columns:
            kept &= ~np.all([np.isnan(column.keys) for column in self.columns], axis=0)
        if not kept.any():
            raise DataError("no row has both a positive weight and a feature that the model uses")
        return Rows(self, np.flatnonzero(kept), self.scale)

    @cached_property
    def class_of(self) -> Finder:
        """The number of the class that a model's label names, if the table has it."""
        return _finder(self.outcomes)

    @cached_property
    def category_of(self) -> Callable[[int], Finder]:
        """For a feature, a function from a model's label to its place among the distinct keys."""
        return cache(lambda j: _finder(_distinct(self.columns[j])))

    def position(self, feature: str | int) -> int:
        """The place among `columns` of a feature that the model names."""
        if feature not in self.positions:
            raise WrongDataError(f"the model tests the feature {feature!r}, which the table lacks")
        return self.positions[feature]

    def outcome(self, y: int) -> Value:
        """The target that a key of a count table stands for."""
        return rational(Fraction(y, self.target_scale)) if self.numeric else self.outcomes[y]

    def hidden_by(self, feature: int, below: float, above: float) -> str | None:
        """The rule, if any, by which the library cannot cut between two neighbouring keys."""
        column, profile = self.columns[feature], self.profile
        if profile.precision == "exact" and not profile.merge_within:
            return None
        if column.levels is not None:
            below, above = _double(column.number(below)), _double(column.number(above))
        if above - below > self._merge_within * 2 + (abs(below) + abs(above)) * 2**-20:
            return None  # too far apart for any cast to matter
        cast = np.float32 if profile.precision == "float32" else np.float64
        with np.errstate(over="ignore"):
            if cast(below) == cast(above):
                return "precision"
            return "merge_within" if cast(above) <= cast(below) + cast(self._merge_within) else None

    @cached_property
    def _merge_within(self) -> float:
        return float(self.profile.merge_within)


def read(data: Dataset, fitted: Fitted, profile: Profile, criterion: str) -> Table:
    """`data` as the library that made `fitted` saw it."""
    named = _features(data, fitted)
    positions: dict[str | int, int] = {name: j for j, name in enumerate(named)}
    positions |= {j: j for j in range(len(named))}
    grouped = {
        positions.get(node.question.feature): node.question.groups is not None
        for node in fitted.nodes
        if node.question and (node.question.groups or node.question.threshold is not None)
    }

    def is_categorical(name: str, column: Column) -> bool:
        if profile.family == "id3" or not profile.accepts.categories:
            return profile.family == "id3"
        if fitted.categorical is not None:
            return name in fitted.categorical
        return grouped.get(positions[name], column.kind is Kind.CATEGORICAL)

    columns = tuple(_as_kind(c, is_categorical(name, c)) for name, c in named.items())
    numeric = criterion in DEGREE
    target = _truths_as_numbers(data.target) if numeric else data.target
    outcomes = _distinct(target)
    if numeric and isinstance(outcomes[-1], str):
        raise WrongDataError(f"the model predicts numbers, but the target has {outcomes[-1]!r}")
    weights = data.weight_column
    if fitted.weights is not None:
        if len(fitted.weights) != len(data):
            raise WrongDataError(f"it has {len(data)} rows, not {len(fitted.weights)}")
        weights = to_column("weights", fitted.weights)
        Dataset.from_columns([], data.target, weights)  # for its checks
    return Table(
        profile,
        columns,
        tuple(_cast(column, profile.precision) for column in columns),
        positions,
        target,
        outcomes,
        *_integers(target, outcomes if numeric else range(len(outcomes))),
        *(_integers(weights, _distinct(weights)) if weights else (np.ones(len(data), int), 1)),
        numeric,
        fitted.drops_blank_rows,
    )


def with_binary_targets(table: Table) -> Table | None:
    """The table with each numeric target as the double that holds it, if that changes any."""
    doubles = [Fraction(_double(y)) for y in table.outcomes] if table.numeric else table.outcomes
    if table.profile.precision == "exact" or doubles == table.outcomes:
        return None
    targets, scale = _integers(table.target, doubles)
    return evolve(table, targets=targets, target_scale=scale)


def _features(data: Dataset, fitted: Fitted) -> dict[str, Column]:
    """The table's column for each of the model's features: by name, or if nameless by position."""
    names, given = fitted.features, dict(zip(data.names, data.features, strict=True))
    if isinstance(names, tuple):
        if not (lacking := [name for name in names if name not in given]):
            return {name: given[name] for name in names}
        if not any(n == tuple(f"x{j}" for j in range(len(n))) for n in (names, data.names)):
            raise WrongDataError(f"it has no feature {lacking[0]!r}")
    size = len(names) if isinstance(names, tuple) else names
    if size not in (None, len(given)):
        raise WrongDataError(f"it has {len(given)} features, but the model has {size}")
    return dict(zip(names, data.features, strict=True)) if isinstance(names, tuple) else given


def _truths_as_numbers(column: Column) -> Column:
    """Where a library wants numbers it takes true for 1, which a file spells TRUE or True."""
    if column.kind is not Kind.CATEGORICAL:
        return column
    truths = {x: _TRUTHS.get(str(x).lower()) for x in _distinct(column)}
    if None in truths.values():
        return column
    numbers = [None if x is None else int(truths[x] or 0) for x in column.values()]
    return Column.of(column.name, Kind.NUMERIC, numbers)


def _as_kind(column: Column, categorical: bool) -> Column:
    if not categorical:
        column = _truths_as_numbers(column)
    if categorical == (column.kind is Kind.CATEGORICAL):
        return column
    if categorical or column.levels is None:
        return evolve(column, kind=Kind.CATEGORICAL if categorical else Kind.NUMERIC)
    try:
        found, _ = aligned([column], [Feature(column.name, Kind.NUMERIC)], [column.name])
    except DataError as error:
        raise WrongDataError(str(error)) from None
    numbers = [None if x is None else rational(x) for x in found[column.name].values()]
    return Column.of(column.name, Kind.NUMERIC, numbers)


def _double(x: Any) -> float:
    try:
        return float(x)
    except OverflowError:
        raise WrongDataError("it has a number too large for the library's floats") from None


def doubles(column: Column) -> NDArray[np.float64]:
    """The nearest double to each number of a column, and NaN for a missing one."""
    if column.levels is None:
        return column.keys
    values = np.array([*map(_double, column.levels), np.nan])
    return values.take(np.nan_to_num(column.keys, nan=-1).astype(np.intp))


def _cast(column: Column, precision: str) -> Column:
    if precision == "exact" or column.kind is Kind.CATEGORICAL:
        return column
    with np.errstate(over="ignore"):
        keys = doubles(column).astype(precision, copy=False).astype(np.float64, copy=False)
    if np.isinf(keys).any():
        raise WrongDataError(f"column {column.name!r} has a number too large for {precision}")
    return Column(column.name, column.kind, keys)


def _distinct(column: Column) -> list[Value]:
    return [column.value(key) for key in column.distinct.tolist()]


def _integers(column: Column, values: Sequence[Any]) -> tuple[NDArray[Any], int]:
    """Each row's entry of `values`, which go with the distinct keys, over one denominator."""
    integers, scale = common_scale(values)
    small = max(map(abs, integers)) < 2**62
    places = np.searchsorted(column.distinct, column.keys)
    return np.array(integers, np.int64 if small else object)[places], scale


def _finder(values: Sequence[Value]) -> Finder:
    """A file's "1" or "TRUE" is a model's 1 or True, unless the table has that very value too."""

    def meaning(value: Value) -> Value:
        if not isinstance(value, str) or len(value) > 400:
            return value
        number = parse_decimal(value)
        truth = _TRUTHS.get(value.lower(), value)
        return truth if number is None else number

    exact = {value: i for i, value in enumerate(values)}

    @cache
    def loosely() -> dict[tuple[bool, Value], int]:
        return {(isinstance(value, str), meaning(value)): i for value, i in exact.items()}

    @cache
    def find(label: Label | None) -> int | None:
        if label is None:
            return None
        value = as_value(label)
        if value in exact:
            return exact[value]
        return loosely().get((not isinstance(value, str), meaning(value)))

    return find
