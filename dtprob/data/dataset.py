"""A table of features with a target and weights."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from dtprob.data.arrays import Raw, check_names, labels, one_column, split_table
from dtprob.data.cells import place, to_column, value_text
from dtprob.data.column import Column, Index, Kind, as_rows
from dtprob.data.dates import TEXT_OF
from dtprob.data.reading import Reading
from dtprob.errors import DataError, checked_name
from dtprob.exact import Rational, rational
from dtprob.probability import Distribution, Value

NOT_FOR_SCANS = "a scanned table is only for id3, cart, the measures and audit"

MAX_NUMERIC_CLASSES = 20
"""A target of whole numbers with at most this many distinct values is taken for classes."""


@frozen(repr=False)
class Dataset:
    """Feature columns, a target with no missing value, and optional weights.

    `n_unlabelled` counts the rows that were left out for lack of a target.

    >>> data = Dataset.from_arrays([[0.1, "red"], [0.2, "blue"], [0.3, "red"]], ["a", "b", None])
    >>> len(data), data.names, data.n_unlabelled
    (2, ('x0', 'x1'), 1)
    """

    features: tuple[Column, ...]
    target: Column
    weight_column: Column | None = None
    n_unlabelled: int = 0
    reading: Reading = field(default=Reading(), eq=False)

    @staticmethod
    def from_arrays(
        X: Any,
        y: Any,
        weights: Any = None,
        categorical: Iterable[str | int] = (),
        ordered: Mapping[Any, Iterable[object]] | None = None,
    ) -> Dataset:
        """From a list of rows, a dict of columns, a NumPy array or a data frame.

        Text, booleans and a frame's categorical columns are categorical; name or number any other
        such column in `categorical`. A frame's ordered categories keep their order; give any other
        as in `ordered={"size": ["S", "M", "L"]}`. Unnamed columns are x0, x1, ... and an unnamed
        target is y. The data is copied.
        """
        (raws, n_rows), target = split_table(X), one_column(y, "y")
        names = [raw.name or f"x{i}" for i, raw in enumerate(raws)]
        target_name = target.name or "y"
        while not target.name and target_name in names:
            target_name += "_"
        if len(target.cells) != n_rows:
            raise DataError(f"X has {n_rows} rows, but y has {len(target.cells)}")
        orders = _orders({} if ordered is None else ordered, names)
        for name, raw in zip(names, raws, strict=True):
            if raw.orders and name not in orders:
                orders[name] = raw.order(name)
        chosen = _resolve(categorical, names, target_name) | orders.keys()

        def own(name: str, raw: Raw) -> Column:
            shared = isinstance(raw.cells, np.ndarray) and raw.cells.dtype == np.float64
            cells = raw.cells.copy() if shared else raw.cells  # type: ignore[union-attr]
            return to_column(name, cells, raw.categorical or name in chosen)

        features = [own(name, raw) for name, raw in zip(names, raws, strict=True)]
        if weights is not None:
            weights = own("weights", Raw(None, one_column(weights, "weights").cells))
        return Dataset.from_columns(features, own(target_name, target), weights).with_order(orders)

    @staticmethod
    def from_columns(
        features: Sequence[Column], target: Column, weights: Column | None = None
    ) -> Dataset:
        """Check the columns, and leave out the rows that have no target."""
        check_names(column.name for column in [*features, target])
        if not len(target):
            raise DataError("the table has no rows")
        for column in [*features, *([] if weights is None else [weights])]:
            if len(column) != len(target):
                raise DataError(f"{column.name!r} has {len(column)} rows, but y has {len(target)}")
        target = target.unordered()
        if text := TEXT_OF.get(target.kind):
            texts = tuple(text(target.number(key)) for key in target.distinct.tolist())
            keys = np.searchsorted(target.distinct, target.keys) + 0 * target.keys
            target = Column(target.name, Kind.CATEGORICAL, keys, texts)
        _check_classes(target)
        labelled = ~np.isnan(target.keys)
        if not labelled.any():
            raise DataError(f"column {target.name!r}: no row has a target")
        if weights is not None:
            _check_weights(weights, np.flatnonzero(labelled))
        data = Dataset(tuple(features), target, weights, int((~labelled).sum()))
        return data.take(np.flatnonzero(labelled)) if data.n_unlabelled else data

    def __len__(self) -> int:
        return len(self.target)

    def __repr__(self) -> str:
        return (
            f"<Dataset of {len(self)} rows, {len(self.features)} features, "
            f"target {self.target.name!r}>"
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the features."""
        return tuple(column.name for column in self.features)

    @property
    def X(self) -> list[list[Value | None]]:
        """The features as rows of exact values, with None for a missing one."""
        columns = [column.values() for column in self.features]
        return [[column[i] for column in columns] for i in range(len(self))]

    @property
    def y(self) -> list[Value]:
        """Each row's target."""
        return [value for value in self.target.values() if value is not None]

    @property
    def weights(self) -> list[Fraction]:
        """Each row's weight."""
        if self.weight_column is None:
            return [Fraction(1)] * len(self)
        return [Fraction(weight or 0) for weight in self.weight_column.values()]

    def column(self, name: str | int) -> Column:
        """The feature with this name or position."""
        known = isinstance(name, str) and name in self._by_name
        return self._by_name[str(name) if known else _name_of(name, self.names)]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return dict(zip(self.names, self.features, strict=True))

    def with_order(self, ordered: Mapping[Any, Iterable[object]]) -> Dataset:
        """The table with these features as ordered categories, each with its levels listed."""
        columns = dict(self._by_name)
        for name, order in _orders(ordered, self.names).items():
            levels = to_column(name, order, categorical=True).values()
            columns[name] = columns[name].in_order(x for x in levels if x is not None)
        return evolve(self, features=tuple(columns.values()))

    def take(self, rows: Index | Iterable[int]) -> Dataset:
        """The table of just these rows, in this order. Booleans are a mask."""
        rows = as_rows(rows, len(self))
        return evolve(
            self,
            features=tuple(column.take(rows) for column in self.features),
            target=self.target.take(rows),
            weight_column=None if self.weight_column is None else self.weight_column.take(rows),
        )

    def where(self, name: str | int, value: object) -> Dataset:
        """The rows in which a feature has this value."""
        column = self.column(name)
        (wanted,) = to_column(column.name, [value]).values()
        rows = [i for i, cell in enumerate(column.values()) if cell == wanted]
        if not rows:
            raise DataError(f"column {column.name!r}: no row has the value {value!r}")
        return self.take(rows)

    def without_zero_weights(self) -> Dataset:
        """The rows that count. Every learner starts here, so that weight 0 equals no row."""
        if self.weight_column is None:
            return self
        positive = self.weight_column.keys > self.weight_column.key_at_most(0)
        if not positive.any():
            raise DataError("every row has weight 0")
        return self if positive.all() else self.take(np.flatnonzero(positive))

    def with_shares_as_counts(self) -> Dataset:
        """The table with weights that sum to 1, as boosting's do, scaled to a mean of 1."""
        column = self.weight_column
        if column is None or (column.levels is None and column.keys.sum() > 2):
            return self
        weights = self.weights
        total, n_rows = sum(weights, Fraction()), sum(map(bool, weights))
        if abs(total - 1) > Fraction(1, 10**5):  # float32 shares miss 1 by less
            return self
        counts = [rational(weight * n_rows / total) for weight in weights]
        return evolve(self, weight_column=Column.of(column.name, Kind.NUMERIC, counts))

    def distribution(self) -> Distribution:
        """The distribution of the target, with the rows' weights."""
        totals: dict[Value, Rational] = {}
        pairs, places = self._targets_and_weights()
        for (y, weight), n in zip(pairs, np.bincount(places).tolist(), strict=True):
            totals[y] = totals.get(y, 0) + n * weight
        return Distribution(totals)

    def reweighted(self, factors: Mapping[Value, Rational]) -> Dataset:
        """The table with each row's weight multiplied by its target's factor, or by 1."""
        pairs, places = self._targets_and_weights()
        products = [rational(weight * factors.get(y, 1)) for y, weight in pairs]
        return evolve(self, weight_column=Column.of("weights", Kind.NUMERIC, products).take(places))

    def _targets_and_weights(self) -> tuple[list[tuple[Value, Rational]], Index]:
        """The distinct pairs, and each row's place among them."""
        weights = self.weight_column or Column("weights", Kind.NUMERIC, np.ones(len(self)))
        keys, places = np.unique(self.target.keys + 1j * weights.keys, return_inverse=True)
        return [(self.target.value(z.real), weights.number(z.imag)) for z in keys.tolist()], places

    @property
    def has_classes(self) -> bool:
        """Whether the target reads as classes: categories, or at most 20 whole numbers."""
        if self.target.kind is Kind.CATEGORICAL:
            return True
        keys = self.without_zero_weights().target.distinct
        return len(keys) <= MAX_NUMERIC_CLASSES and all(
            self.target.number(key).denominator == 1 for key in keys.tolist()
        )


def _name_of(choice: str | int, names: Sequence[str]) -> str:
    if isinstance(choice, (int, np.integer)) and 0 <= choice < len(names):
        return names[choice]
    return checked_name("column", choice, names)


def _orders(given: Mapping[Any, Iterable[object]], names: Sequence[str]) -> dict[str, list[object]]:
    if not isinstance(given, Mapping) or any(
        isinstance(x, (str, set, frozenset)) or not isinstance(x, Iterable) for x in given.values()
    ):
        raise DataError('ordered gives each column a list of levels: {"size": ["S", "M", "L"]}')
    return {_name_of(name, names): labels(levels) for name, levels in given.items()}


def _resolve(choices: Iterable[str | int], names: Sequence[str], target: str) -> set[str]:
    single = isinstance(choices, (str, Integral))
    listed: list[Any] = [choices] if single else [] if choices is None else list(choices)
    if any(isinstance(choice, (bool, np.bool_)) for choice in listed):
        raise DataError("categorical takes column names or numbers, not booleans")
    known = {*names, target}
    return {c if isinstance(c, str) and c in known else _name_of(c, names) for c in listed}


def _check_classes(target: Column) -> None:
    """Refuse two classes that a file of predictions could not tell apart."""
    texts = {level for level in target.levels or () if isinstance(level, str)}
    for level in (target.levels or ()) if texts else ():
        if not isinstance(level, str) and (text := value_text(level)) in texts:
            raise DataError(
                f"column {target.name!r}: the classes {text} and {text!r} differ only in type; "
                "give every label one type"
            )


def _check_weights(weights: Column, rows: Index) -> None:
    keys = weights.keys[rows]
    if weights.kind is not Kind.NUMERIC:
        raise DataError(f"column {weights.name!r}: weights must be numbers")
    if (missing := np.isnan(keys)).any():
        raise DataError(f"{place(weights.name, rows[missing.argmax()])}: the weight is missing")
    if weights.number(float(keys.min())) < 0:
        raise DataError(f"{place(weights.name, rows[keys.argmin()])}: the weight is negative")
    if weights.number(float(keys.max())) == 0:
        raise DataError(f"column {weights.name!r}: every row has weight 0")


def training_rows(data: Dataset) -> Dataset:
    """The rows that count, of what must be a `Dataset`."""
    if hasattr(data, "sketch"):
        raise DataError(NOT_FOR_SCANS)
    if not isinstance(data, Dataset):
        raise DataError(
            f"expected a Dataset, not {type(data).__name__}; "
            "make one with Dataset.from_arrays(X, y) or read_table(path)"
        )
    return data.without_zero_weights()
