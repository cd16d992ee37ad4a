"""Lining up new rows with the features that a tree was trained on."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from dtprob.data import Column, Dataset, Kind
from dtprob.data.arrays import split_table
from dtprob.data.cells import map_cells, place, to_column
from dtprob.data.dates import date_text, to_seconds
from dtprob.errors import DataError
from dtprob.exact import Rational, parse_decimal
from dtprob.probability import Value
from dtprob.tree.features import Feature


def aligned(
    X: Any, features: Sequence[Feature], used: Collection[str]
) -> tuple[dict[str, Column], int]:
    """The columns of `X` for the `used` features, and its number of rows.

    Named columns are matched by name, and others by position. `X` may also be a `Dataset` or a
    list of `Column`s.
    """
    if isinstance(X, Dataset):
        given, n_rows = list[Any](X.features), len(X)
    elif isinstance(X, (list, tuple)) and X and isinstance(X[0], Column):
        given, n_rows = list(X), len(X[0])
    else:
        given, n_rows = split_table(X)
    if not n_rows:
        return {name: to_column(name, []) for name in used}, 0
    by_name = _by_name(given, [feature.name for feature in features])
    columns = {}
    for feature in features:
        if feature.name not in used:
            continue
        if feature.name not in by_name:
            raise DataError(f"the tree needs the column {feature.name!r}, which the rows lack")
        source = by_name[feature.name]
        if not isinstance(source, Column):
            source = to_column(feature.name, source.cells, feature.kind is Kind.CATEGORICAL)
        columns[feature.name] = _of_kind(source, feature)
    return columns, n_rows


def _by_name(given: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    by_name = {column.name or f"x{i}": column for i, column in enumerate(given)}
    nameless = _are_default(by_name) and not (given and given[0].name and by_name.keys() & names)
    if not (nameless or (_are_default(names) and by_name.keys().isdisjoint(names))):
        return by_name
    if len(given) != len(names):
        raise DataError(
            f"the rows have {len(given)} columns, but the tree has {len(names)} features"
        )
    return dict(zip(names, given, strict=True))


def _are_default(names: Iterable[str]) -> bool:
    return all(name == f"x{i}" for i, name in enumerate(names))


def _of_kind(column: Column, feature: Feature) -> Column:
    """The column as the feature's kind. Text may spell its numbers or ISO dates."""
    plain_numbers = column.levels is None and feature.kind is not Kind.DATE
    if column.kind is feature.kind or plain_numbers or np.isnan(column.keys).all():
        return column

    def convert(_: int, value: Value | None) -> Value | None:
        if value is None:
            return None
        if column.kind is Kind.DATE and not isinstance(value, str):
            value = date_text(value)
        return value if feature.kind is Kind.CATEGORICAL else _as_number(value, feature.kind)

    return Column.of(feature.name, feature.kind, map_cells(feature.name, convert, column.values()))


def _as_number(value: Value, kind: Kind) -> Rational:
    if kind is Kind.NUMERIC:
        number = parse_decimal(value) if isinstance(value, str) else value
        if number is None:
            raise DataError(f"{value!r} is not a number, but the tree was trained on numbers")
        return number
    try:
        return to_seconds(datetime.fromisoformat(str(value) if isinstance(value, str) else ""))
    except ValueError:
        raise DataError(f"{value!r} is not a date, but the tree was trained on dates") from None


def _meaning(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    number = parse_decimal(value) if len(value) < 100 else None
    return {"true": True, "false": False}.get(value.lower(), value) if number is None else number


def _is_respelling(value: Value, known: Value) -> bool:
    """Whether two values of one meaning are one category. As codes, "07" and "7" are not."""
    across_types = isinstance(value, str) != isinstance(known, str)
    return across_types or isinstance(_meaning(known), bool) or value == f"{known}.0"


def respelled(column: Column, known: Collection[Value]) -> Column:
    """The column with each value as it is spelled among the `known` categories.

    One table gives "TRUE" or "1" from a spreadsheet, True or 1 from a data frame, and "True" or
    "1.0" once that is saved. Taking those for new categories would give wrong predictions silently.
    """
    values = (column.value(key) for key in column.distinct.tolist())
    unknown = [value for value in values if value not in known]
    spellings: dict[Value, list[Value]] = {}
    for value in known if unknown else ():
        spellings.setdefault(_meaning(value), []).append(value)
    better: dict[Value | None, Value] = {}
    for value in unknown:
        found = [
            other for other in spellings.get(_meaning(value), []) if _is_respelling(value, other)
        ]
        if len(found) > 1:
            one, other = sorted(map(repr, found))[:2]
            where = place(column.name, column.values().index(value))
            raise DataError(f"{where}: {value!r} could be the category {one} or {other}")
        if found:
            better[value] = found[0]
    if not better:
        return column
    return Column.of(column.name, column.kind, [better.get(x, x) for x in column.values()])
