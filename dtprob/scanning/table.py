"""A table whose rows stay in DuckDB or Spark."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from attrs import evolve, frozen

from dtprob.data import Column, Dataset, Kind
from dtprob.data.cells import to_column
from dtprob.data.scanned import Scanned
from dtprob.errors import DataError, LimitError
from dtprob.exact import Rational, common_scale, from_float, rational, unscaled
from dtprob.probability import Distribution
from dtprob.scanning.columns import CHECKSUM, checked, ranked
from dtprob.scanning.query import Query, rows_of
from dtprob.scanning.sums import USUAL, WEIGHT, in_binary_units, in_decimal_units
from dtprob.spec.table import ScaledTable

Table = TypeVar("Table", bound=ScaledTable)

FEW_TARGETS = 100
"""A numeric target of more values is summed, and not counted value by value."""

MAX_TARGETS = 2_000_000
"""The most distinct targets that are ever listed, as classes or in the leaves of a tree."""

SMALL_TABLE = 10_000
"""A table of up to this many rows is taken into memory."""


@frozen(repr=False, eq=False)
class Scan(Scanned):
    """A table that is counted where it lies. `scan` makes one."""

    query: Query
    """The keys k0, k1, ... and y; the weight w; h, a hash of the row; and s, 0 if the row counts.

    The weight is also in units, and so is a target that is summed.
    """
    checksum: int
    sketch: Dataset
    n_rows: int
    """Those that have a target, whatever their weight."""
    n_counted: int
    n_targets: int
    """About how many differ."""
    scale: int
    units: Mapping[float, int]
    """Each `w_unit` times `scale`."""
    target_scale: int
    target_units: Mapping[float, int]
    """Each `y_unit` times `target_scale`. There is none if the sketch lists the targets."""
    weightless_gaps: Collection[str]
    """The features that some row of weight 0 lacks."""

    def __len__(self) -> int:
        return self.n_rows

    def __repr__(self) -> str:
        about = f"{len(self.names)} features, target {self.sketch.target.name!r}"
        return f"<Scan of {len(self)} rows, {about}>"

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the features."""
        return self.sketch.names

    @property
    def has_classes(self) -> bool:
        """Whether the target reads as classes."""
        return self.sketch.has_classes

    @property
    def is_small(self) -> bool:
        """Whether to `collect` it."""
        return len(self) + self.sketch.n_unlabelled <= SMALL_TABLE

    @cached_property
    def key_names(self) -> list[str]:
        """The features' names in the `query`."""
        return [f"k{f}" for f in range(len(self.names))]

    def scaled(self, table: Table) -> Table:
        """A table that was made from the sketch, with the scales of the rows themselves."""
        weights = table.weights.astype(object) * (self.scale // table.scale)
        target_scale = self.target_scale if self.target_units else table.target_scale
        return evolve(table, weights=weights, scale=self.scale, target_scale=target_scale)

    def fetch(self, query: Query, *keys: str, **sums: str) -> Any:
        """One pass, which also shows that the source is as it was."""
        return checked(query.fetch(*keys, **sums, h=CHECKSUM), self.checksum)

    def distribution(self) -> Distribution:
        """The distribution of the target, with the rows' weights."""
        return next(self.distributions(self.query))[1]

    def distributions(self, query: Query) -> Iterator[tuple[int, Distribution]]:
        """The targets themselves, for each `s` of a query."""
        self.check_listable()
        query = query.let(**{x: f"CASE WHEN s >= 0 THEN {x} END" for x in ("y", "w_unit")})
        found = self.fetch(query, "s", "y", "w_unit", **WEIGHT).drop_null()
        found = found.sort_by([("s", "ascending"), ("y", "ascending")])
        for s, own in groupby(rows_of(found, "s", "y", "w_unit", "units"), itemgetter(0)):
            counts = Counter[float]()
            for _, y, unit, units in own:
                counts[y] += int(units) * self.units[unit]
            weights = tuple(unscaled(w, self.scale) for w in counts.values())
            yield s, Distribution.unchecked(tuple(map(self.sketch.target.value, counts)), weights)

    def check_listable(self) -> None:
        """Refuse to bring each target to the driver, if there are too many."""
        if self.n_targets > MAX_TARGETS:
            raise LimitError(
                f"column {self.sketch.target.name!r} has over {MAX_TARGETS:,} values, too many to "
                "list as classes or in a tree's leaves; round it"
            )

    def listed(self) -> Scan:
        """With each target in the sketch."""
        self.check_listable()
        return counted(self.query, self.checksum, self.sketch, "") if self.target_units else self

    def in_binary(self, is_single: bool) -> Scan:
        """With each summed target as the single or double that holds it."""
        query = self.query.let(y="CAST(CAST(y AS FLOAT) AS DOUBLE)" if is_single else "y")
        return counted(query, self.checksum, self.sketch, "binary") if self.target_units else self

    def against(self, feature: str | int, threshold: object = None) -> Dataset:
        self.check_listable()
        column = self.sketch.column(feature)
        x = part = self.key_names[self.names.index(column.name)]
        if threshold is not None and column.kind is not Kind.CATEGORICAL:
            limit = column.key_at_most(rational(to_column("threshold", [threshold]).values()[0]))
            part = f"{x} <= {self.query.at([limit], '0')}"
        elif column.levels is None:
            self.by_value([column.name])  # it refuses too many
        query = self.query.let(part=part)
        found = self.fetch(query, "s", "part", "y", "w_unit", x=f"min({x})", **WEIGHT)
        found = found.filter(found["s"].is_valid())
        return self.dataset([column], [*rows_of(found, "x", "y", "w_unit", "units")])

    def dataset(
        self,
        features: Sequence[Column],
        groups: Sequence[Sequence[Any]],
        factors: Iterable[Rational] = (),
    ) -> Dataset:
        """The table of groups that each list their keys, y, `w_unit` and the sum of `w_units`."""
        keys = np.array([group[:-2] for group in groups], np.float64).T
        weights = [unscaled(int(n) * self.units[unit], self.scale) for *_, unit, n in groups]
        weights = [rational(w * x) for w, x in zip(weights, factors, strict=False)] or weights
        *columns, y = (
            evolve(c, keys=k) for c, k in zip([*features, self.sketch.target], keys, strict=True)
        )
        return Dataset(tuple(columns), y, Column.of("weights", Kind.NUMERIC, weights))

    def collect(self) -> Dataset:
        """The rows themselves, in order."""
        found = checked(self.query.select("h", *self.key_names, "y", "w").fetch(), self.checksum)
        found = found.filter(found["y"].is_valid())
        columns = [
            *self.sketch.features,
            self.sketch.target,
            self.sketch.weight_column or self.sketch.target,
        ]
        *features, y, w = (
            evolve(column, keys=found[key].to_numpy().astype(np.float64))
            for column, key in zip(columns, [*self.key_names, "y", "w"], strict=True)
        )
        weights = self.sketch.weight_column and w
        return evolve(self.sketch, features=tuple(features), target=y, weight_column=weights)

    def by_value(self, names: Iterable[str]) -> Scan:
        """With a list of `levels` for each of these features, so that each key is a rank."""
        places = {
            self.key_names[self.names.index(x)]: x
            for x in names
            if self.sketch.column(x).levels is None
        }
        query, made = ranked(
            self.query, self.checksum, {k: self.sketch.column(x) for k, x in places.items()}
        )
        features = [
            made.get(key, c) for key, c in zip(self.key_names, self.sketch.features, strict=True)
        ]
        return evolve(
            self, query=query, sketch=_padded(evolve(self.sketch, features=tuple(features)))
        )


def counted(query: Query, checksum: int, columns: Dataset, summed: str | None = None) -> Scan:
    """The scan of a query that has keys and weights. Of `columns`, the rows are not used.

    The targets are `summed` as "decimal" or "binary", or "" lists them. By default few are listed.
    """
    y, w = columns.target, columns.weight_column
    keys = [f"k{f}" for f in range(len(columns.features))]
    given = [x for x in query.columns if x in ("h", *keys, "y", "w", "draws")]
    query = query.select(*given, s="CASE WHEN y IS NOT NULL AND w > 0 THEN 0 END")
    query = query.let(w_units="1", w_unit="w") if w is None else in_decimal_units(query, "w")
    sums = {
        f"{how}_{x}": f"{how}({x})" for how in ("min", "max", "count") for x in (*keys, "y", "w")
    }
    odd = f"hash(w_unit, CASE WHEN abs(y) NOT BETWEEN {USUAL} THEN y END)"
    sums |= {"targets": "approx_count_distinct(y)", "odd": f"approx_count_distinct({odd})"}
    found = query.let(t="y IS NOT NULL").fetch("s", "t", **sums, n="count(*)", h=CHECKSUM)
    groups = {(x["s"] == 0, x["t"]): x for x in checked(found, checksum).to_pylist()}
    kept, weightless = groups.get((True, True)), groups.get((False, True))
    if not (kept or weightless):
        raise DataError(
            f"column {y.name!r}: no row has a target" if groups else "the table has no rows"
        )
    if (
        w is not None
        and weightless
        and (weightless["count_w"] < weightless["n"] or weightless["min_w"] < 0)
    ):
        raise DataError(f"column {w.name!r}: a weight is missing or negative")
    if not kept:
        raise DataError("every row has weight 0")
    if not 1e-100 <= kept["min_w"] <= kept["max_w"] <= 1e100:
        raise LimitError("a scan takes weights from 1e-100 to 1e100, and 0")
    if kept["odd"] > MAX_TARGETS:
        raise LimitError(
            f"a scan takes about {MAX_TARGETS:,} targets and weights below 1e-6 or above 1e15; "
            "scale or round them"
        )
    if summed is None:
        summed = "decimal" * (y.levels is None and kept["targets"] > FEW_TARGETS)
    if summed:
        query = (in_decimal_units if summed == "decimal" else in_binary_units)(query, "y")
    key = "y_unit" if summed else "y"
    counting = query.let(**{x: f"CASE WHEN s = 0 THEN {x} END" for x in (key, "w_unit")})
    found = checked(counting.fetch(key, "w_unit", h=CHECKSUM), checksum).drop_null()
    units, scale = _scaled(found["w_unit"].to_pylist(), from_float)
    values = found[key].to_numpy()
    target_units, target_scale = _scaled(
        values.tolist() if summed else [], Fraction if summed == "binary" else from_float
    )
    if summed:  # the half keeps the sketch from reading as classes
        values = [kept["min_y"], kept["max_y"], 0.5]

    def sketched(column: Column, key: str) -> Column:
        known = [kept[f"min_{key}"], kept[f"max_{key}"]] if kept[f"count_{key}"] else []
        if known and column.levels is not None:
            known = [*range(len(column.levels))]
        gap = [math.nan] * (kept[f"count_{key}"] < kept["n"])
        return evolve(column, keys=np.array(known + gap, np.float64))

    sketch = evolve(
        columns,
        features=tuple(map(sketched, columns.features, keys)),
        target=evolve(y, keys=np.unique(values)),
        weight_column=None if w is None else sketched(w, "w"),
        n_unlabelled=groups.get((False, False), {"n": 0})["n"],
    )
    n_rows = kept["n"] + (weightless["n"] if weightless else 0)
    pairs = zip(sketch.names, keys, strict=True)
    gaps = [x for x, k in pairs if weightless and weightless[f"count_{k}"] < weightless["n"]]
    sizes = n_rows, kept["n"], kept["targets"], scale
    return Scan(query, checksum, _padded(sketch), *sizes, units, target_scale, target_units, gaps)


def _scaled(
    doubles: Iterable[float], exact: Callable[[float], Rational]
) -> tuple[dict[float, int], int]:
    distinct = [*{*doubles}]
    integers, scale = common_scale([*map(exact, distinct)])
    return dict(zip(distinct, integers, strict=True)), scale


def _padded(data: Dataset) -> Dataset:
    """With the keys of every column repeated, to one more than the length of the longest."""
    size = 1 + max(len(column) for column in (*data.features, data.target))

    def padded(column: Column) -> Column:
        return evolve(column, keys=np.resize(column.keys, size))

    weights = data.weight_column and padded(data.weight_column)
    features = tuple(map(padded, data.features))
    return evolve(data, features=features, target=padded(data.target), weight_column=weights)
