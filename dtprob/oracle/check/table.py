"""The training table as a library saw it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, singledispatch
from typing import Any, TypeAlias

import numpy as np
from attrs import asdict, evolve, field, frozen
from numpy.typing import NDArray

from dtprob.data import Column, Dataset, Kind
from dtprob.data.cells import to_column
from dtprob.errors import DataError
from dtprob.exact import rational
from dtprob.model.inputs import aligned, meaning
from dtprob.oracle.check.as_seen import as_seen, dropped_rows
from dtprob.oracle.fitted import Amount, Claim, Fitted, Label
from dtprob.oracle.profiles import Profile
from dtprob.oracle.verdicts import WrongDataError
from dtprob.probability import Value, as_value
from dtprob.spec.rows import Rows
from dtprob.spec.table import ScaledTable, as_integers, distinct_values
from dtprob.tree import Feature

Finder: TypeAlias = Callable[[Label | None], int | None]

_TRUTHS = {"true": True, "false": False}


@frozen(eq=False)
class LibraryTable(ScaledTable):
    """The features that a model had, each of the kind that the library took it for."""

    profile: Profile
    names: dict[str | int, str]
    """The column of each feature, by the model's name for it and by its position."""
    cast: dict[str, Column]
    """The columns in the library's precision."""
    candidates: dict[str, list[Amount]]
    """For a binned column, the library's thresholds in order."""
    is_strict: bool
    """Whether a value that equals a threshold goes with the higher ones."""
    target: Column
    dropped: NDArray[np.bool_]
    """Whether the library left out each row."""
    monotone: dict[str, int] = field(factory=dict)
    statistic: str = "mode"
    """The direction of each monotone column, and the value of a node that it applies to."""

    @cached_property
    def root(self) -> Rows:
        """The rows that count."""
        kept = (self.weights > 0) & ~self.dropped
        if not kept.any():
            raise DataError("no row has both a positive weight and a feature that the model uses")
        return Rows(self, np.flatnonzero(kept), self.scale)

    @property
    def n_rows(self) -> int:
        """How many rows there are, whatever their weight."""
        return len(self.weights)

    @property
    def has_rows(self) -> bool:
        """Whether these are the rows themselves. A scanned table has only counts."""
        return True

    def can_search(self, rows: Rows) -> bool:
        """Whether the splits of these rows are known. On a scan, they may not have been counted."""
        return True

    def replaying(
        self, trees: Iterable[Sequence[Claim]]
    ) -> Iterator[tuple["LibraryTable", Sequence[Claim]]]:
        """Each of some other trees, after a table that can be sent down it."""
        return ((self, nodes) for nodes in trees)

    @property
    def numeric(self) -> bool:
        """Whether the target is numbers."""
        return self.classes is None

    @property
    def has_missing(self) -> bool:
        """Whether any feature lacks a value."""
        return any(column.has_missing for column in self.columns.values())

    @cached_property
    def outcomes(self) -> list[Value]:
        """The distinct targets, in order."""
        return distinct_values(self.target)

    @cached_property
    def class_of(self) -> Finder:
        """The number of the class that a model's label names, if the table has it."""
        return finder(self.outcomes)

    def target_of(self, label: Label) -> int | None:
        """The entry of `targets` that a model's label names, if the table has it."""
        place = self.class_of(label)
        if place is None or not self.numeric:
            return place
        return int(rational(self.outcomes[place]) * self.target_scale)

    @cached_property
    def category_of(self) -> Callable[[str], Finder]:
        """For a column, a function from a model's label to its place among the distinct keys."""
        return cache(lambda name: finder(distinct_values(self.columns[name])))

    @cached_property
    def positions(self) -> dict[str, int]:
        """The place of each column."""
        return {name: j for j, name in enumerate(self.columns)}

    def column(self, feature: str | int) -> Column:
        """The column of a feature that the model names."""
        if feature not in self.names:
            raise WrongDataError(f"the model tests the feature {feature!r}, which the table lacks")
        return self.columns[self.names[feature]]

    def hidden_by(self, column: Column, below: float, above: float) -> str | None:
        """The rule, if any, by which the library cannot cut between two neighbouring keys."""
        profile = self.profile
        if column.ordered:
            return None
        if (edges := self.candidates.get(column.name)) is not None:
            bin_of = bisect_right if self.is_strict else bisect_left
            if bin_of(edges, self._held(column, below)) == bin_of(edges, self._held(column, above)):
                return "bins"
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

    def _held(self, column: Column, key: float) -> Amount:
        number, precision = column.number(key), self.profile.precision
        return number if precision == "exact" else float(np.array(_double(number), precision))

    @cached_property
    def _merge_within(self) -> float:
        return float(self.profile.merge_within)


def read(data: Dataset, fitted: Fitted, profile: Profile, numeric: bool) -> LibraryTable:
    """`data` as the library that made `fitted` saw it."""
    named = _features(data := as_seen(data, fitted), fitted)
    names: dict[str | int, str] = {name: column.name for name, column in named.items()}
    for j, column in enumerate(named.values()):  # as a key of JSON, a position is text
        names[j] = column.name
        names.setdefault(str(j), column.name)
    if lacking := [j for j in fitted.candidates if j not in names]:
        raise WrongDataError(f"the model has candidates for {lacking[0]!r}, which the table lacks")
    grouped = {
        names.get(node.question.feature): node.question.groups is not None
        for node in (fitted.nodes if profile.accepts.categories else ())
        if node.question and (node.question.groups or node.question.threshold is not None)
    }

    def is_categorical(name: str, column: Column) -> bool:
        if profile.family == "id3" or not profile.accepts.categories:
            return profile.family == "id3"
        if fitted.categorical is not None:
            return name in fitted.categorical
        return grouped.get(column.name, column.kind is Kind.CATEGORICAL)

    orders = {} if profile.family == "id3" else fitted.ordered
    columns = [
        _in_order(_as_kind(column, is_categorical(name, column)), orders.get(name))
        for name, column in named.items()
    ]
    target = _truths_as_numbers(data.target) if numeric else data.target
    if numeric and isinstance(last := target.value(float(target.distinct[-1])), str):
        raise WrongDataError(f"the model predicts numbers, but the target has {last!r}")
    weights = data.weight_column
    if fitted.weights is not None:
        if len(fitted.weights) != len(data):
            raise WrongDataError(f"it has {len(data)} rows, not {len(fitted.weights)}")
        weights = to_column("weights", fitted.weights)
        Dataset.from_columns([], data.target, weights)  # for its checks
    scaled = ScaledTable.of(Dataset(tuple(columns), target, weights), numeric)
    return LibraryTable(
        **asdict(scaled, recurse=False),
        profile=profile,
        names=names,
        cast={
            c.name: c if c.kind is Kind.CATEGORICAL else cast_to(c, profile.precision)
            for c in columns
        },
        candidates={names[j]: sorted(ts) for j, ts in fitted.candidates.items()},
        is_strict=bool(fitted.candidates)
        and any(n.question and n.question.operator in ("<", ">=") for n in fitted.nodes),
        target=target,
        dropped=dropped_rows(columns, fitted, len(data)),
    )


@singledispatch
def with_binary_targets(table: LibraryTable) -> LibraryTable | None:
    """The table with each numeric target as the float that holds it, if that changes any."""
    if table.profile.precision == "exact" or not table.numeric:
        return None
    held = cast_to(table.target, "float32" if table.profile.has_single_targets else "float64").keys
    _, firsts = np.unique(table.target.keys, return_index=True)
    if (floats := list(map(Fraction, held[firsts].tolist()))) == table.outcomes:
        return None
    targets, scale = as_integers(table.target, floats)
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
    truths = {x: _TRUTHS.get(str(x).lower()) for x in distinct_values(column)}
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


def _in_order(column: Column, levels: Sequence[Label] | None) -> Column:
    if levels is None or column.kind is not Kind.CATEGORICAL:
        return column
    find = finder(values := distinct_values(column))
    try:
        return column.in_order(
            as_value(x) if (at := find(x)) is None else values[at] for x in levels
        )
    except DataError as error:
        raise WrongDataError(str(error)) from None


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


def cast_to(column: Column, precision: str) -> Column:
    """The numbers as a library of this precision holds them."""
    if precision == "exact":
        return column
    with np.errstate(over="ignore"):
        keys = doubles(column).astype(precision, copy=False).astype(np.float64, copy=False)
    if np.isinf(keys).any():
        raise WrongDataError(f"column {column.name!r} has a number too large for {precision}")
    return Column(column.name, column.kind, keys)


def finder(values: Sequence[Value]) -> Finder:
    """A file's "1" or "TRUE" is a model's 1 or True, unless the table has that very value too."""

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
