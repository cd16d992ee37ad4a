"""From a path or a frame, and the roles of its columns, to a `Scan`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import narwhals as nw
from attrs import evolve

from dtprob.data import Dataset, Kind
from dtprob.data.arrays import check_names
from dtprob.errors import DataError, checked_name
from dtprob.read.grid import Grid
from dtprob.read.notation import is_number
from dtprob.read.options import Options, several
from dtprob.scanning.columns import Stored, ranked, survey
from dtprob.scanning.files import open_files
from dtprob.scanning.query import Query, reading
from dtprob.scanning.table import Scan, counted
from dtprob.spec.learner import Progress

_OPTIONS = "missing", "keep", "numeric", "case", "decimal", "date_order", "separator"


def scan(
    source: Any,
    target: str | None = None,
    weights: str | None = None,
    *,
    categorical: Iterable[str] = (),
    ignore: Iterable[str] = (),
    progress: Progress | None = None,
    **options: Any,
) -> Scan:
    """A table for `id3`, `cart`, the measures and `audit`, whose rows stay where they are.

    `source` is a DuckDB relation, a Spark DataFrame, or a path or glob of Parquet or CSV files. The
    other arguments are those of `read_table`. Files also take its options `missing`, `keep`,
    `numeric`, `case`, `decimal`, `date_order` and `separator`. `progress` is called with the part
    that is done.
    """
    options = {name: x for name, x in options.items() if several(x)}
    progress = progress or (lambda _: None)
    is_path, file = isinstance(source, (str, os.PathLike)), None
    for name in (name for name in options if not (is_path and name in _OPTIONS)):
        raise DataError(f"a scan of {'files' if is_path else 'a frame'} does not take {name}")
    if is_path:
        database, source, grid, places = open_files(os.fspath(source), how := Options(**options))
        file, places = (grid, how), {column.name: places[column.name] for column in grid.columns}
    query, given, dtypes, indexed = _opened(source)
    query = evolve(query, connection=database) if is_path else query
    places = places if file else {name: j for j, name in enumerate(given)}
    chosen, ignored = {*several(categorical)}, {*several(ignore)}
    roles = map(several, (target, weights, options.get("numeric")))
    for name in chain(chosen, ignored, *roles):
        checked_name("column", name, places)
    names = [name for name in places if name not in ignored and name != weights]
    target = names[-1] if target is None and names else target
    if target not in names or weights in ignored | chosen:
        raise DataError("the target and the weights need a column each, and neither may be ignored")
    names = [*(name for name in names if name != target), str(target), *several(weights)]
    chosen |= {*indexed} - {target, weights}
    stored, cells = {}, {x.name: x.cells for x in grid.columns} if file and grid.separator else {}
    for name in names:
        c, dtype = f"c{places[name]}", dtypes[places[name]]
        if cells:
            stored[name] = Stored.from_text(c, how, cells[name].tolist())
        else:
            stored[name] = Stored.of(name, c, dtype, query.is_spark)
    if file:
        _check_file(*file, stored, {*chosen, target})
    query, columns, checksum, read = survey(query, stored, chosen, file)
    progress(0.5)
    by_key = {f"k{j}": column for j, column in enumerate(columns)}
    for column in columns:
        if column.kind in (Kind.DATE, Kind.TIME) and column.name in (*chosen, target):
            raise DataError(f"column {column.name!r}: a scan takes {column.kind}s only as numbers")
    numbers = {k: c for k, c in by_key.items() if c.name in chosen and c.levels is None}
    numbers = {k: evolve(c, kind=Kind.CATEGORICAL) for k, c in numbers.items()}
    query, made = ranked(query, checksum, numbers)
    columns = [*(by_key | made).values()]
    w = columns.pop() if weights else None
    if w is not None and (w.kind is not Kind.NUMERIC or w.levels is not None):
        raise DataError(f"column {weights!r}: weights must be numbers that a double spells")
    *features, y = columns
    keys = [*by_key][: len(features)]
    weight = f"k{len(columns)}" if weights else "CAST(1 AS DOUBLE)"
    query = query.select("h", *keys, y=f"k{len(features)}", w=weight)
    read = evolve(read, weights=weights) if file else read
    table = counted(query, checksum, Dataset(tuple(features), y, w, reading=read))
    progress(1)
    return table


def _opened(source: Any) -> tuple[Query, list[str], list[Any], list[str]]:
    """A frame's rows; its columns' names and types; and those that Spark declares categories."""
    frame = nw.from_native(source, pass_through=True)
    engine = getattr(frame, "implementation", nw.Implementation.UNKNOWN)
    is_spark = engine.is_pyspark() or engine.is_pyspark_connect()
    if not (is_spark or engine.is_duckdb()):
        raise DataError(
            "scan takes a path, a DuckDB relation or a Spark DataFrame, not "
            f"{type(source).__name__}; for a table in memory, use Dataset.from_arrays(X, y)"
        )
    with reading():
        names, indexed = list(frame.to_native().columns), list[str]()
        query = Query.of(frame.to_native(), is_spark)
        if is_spark:
            query, names, indexed = _without_vectors(query, names)
        dtypes = nw.from_native(query.native).collect_schema().dtypes()
    check_names(names)
    for j, stored in enumerate(() if is_spark else query.native.types):
        if str(stored) == "TIMESTAMPTZ_NS":  # Narwhals does not know it
            dtypes[j] = nw.Datetime("ns")
    return query, names, dtypes, indexed


def _without_vectors(query: Query, names: list[str]) -> tuple[Query, list[str], list[str]]:
    from pyspark.ml.functions import vector_to_array

    frame, parts, indexed = query.native, {}, []
    for name, field in zip(names, frame.schema.fields, strict=True):
        declared = field.metadata.get("ml_attr", {})
        indexed += [name] * (declared.get("type") == "nominal")
        indexed += [f"{name}[{x['idx']}]" for x in declared.get("attrs", {}).get("nominal", ())]
        if type(field.dataType).__name__ != "VectorUDT":
            parts[name, -1] = frame[field.name]
        elif first := frame.select(field.name).dropna().first():
            parts |= {
                (name, j): vector_to_array(frame[field.name])[j] for j in range(len(first[0]))
            }
    names = [name if j < 0 else f"{name}[{j}]" for name, j in parts]
    return Query.of(frame.select(*parts.values()), True), names, indexed


def _check_file(
    grid: Grid, options: Options, stored: Mapping[str, Stored], chosen: set[Any]
) -> None:
    for column in (column for column in grid.columns if column.name in stored):
        if column.unreadable or not (column.named or column.name in chosen):
            what = (
                f"holds {column.unreadable}, which a scan cannot use"
                if column.named
                else "has no name"
            )
            raise DataError(f"column {column.name!r} {what}; ignore it")
        if stored[column.name].is_typed and any(map(is_number, options.missing)):
            raise DataError("a scan of Parquet takes no number for `missing`; store it as null")
