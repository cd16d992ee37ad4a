"""Parquet and CSV files as a DuckDB relation, with the columns that `read_table` would find."""

import csv
import glob
import gzip
import io
from collections.abc import Iterable, Mapping
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Kind
from dtprob.data.arrays import check_names
from dtprob.errors import DataError
from dtprob.read.grid import TEXT, Grid, TextColumn, tidy
from dtprob.read.layout import SAMPLE_ROWS
from dtprob.read.options import Options
from dtprob.read.source import File
from dtprob.scanning.query import reading


def open_files(pattern: str, options: Options) -> tuple[Any, Any, Grid, Mapping[str, int]]:
    """The connection; the relation; its columns, without their cells; and the place of each."""
    try:
        import duckdb
    except ImportError:
        raise DataError("scanning files needs DuckDB: pip install 'dtprob[duckdb]'") from None
    parts = Path(pattern).parts
    n_fixed = len([*takewhile(lambda x: Path(pattern).exists() or glob.escape(x) == x, parts)])
    if Path(pattern).is_dir():
        pattern = f"{glob.escape(pattern)}/**/*.parquet"
    paths = [pattern] if Path(pattern).is_file() else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not paths:
        raise DataError(f"{pattern}: no such file")
    for path in (path for path in paths if "_temporary" in Path(path).parts[n_fixed:-1]):
        raise DataError(f"{path}: _temporary holds a write that has not finished")
    try:
        layouts = [_layout(path, options) for path in paths]
    except (OSError, EOFError) as error:
        raise DataError(f"{pattern}: cannot read the file: {error}") from None
    grid, names, _ = layouts[0]
    for path in (path for path, x in zip(paths, layouts, strict=True) if x[1:] != layouts[0][1:]):
        raise DataError(f"{path}: its columns differ in name, order or type from {paths[0]}'s")
    # With no folder to spill to, DuckDB writes nothing.
    database = duckdb.connect(config={"temp_directory": "", "autoinstall_known_extensions": False})
    database.execute("SET enable_progress_bar = false")
    files = [glob.escape(str(Path(path).absolute())) for path in paths]
    with reading():
        if grid.separator:
            cells = {f"c{j}": "VARCHAR" for j in range(len(names))}
            dialect: dict[str, Any] = {"sep": grid.separator, "quotechar": '"', "escapechar": '"'}
            dialect |= {"header": True, "auto_detect": False, "hive_partitioning": False}
            relation = database.read_csv(files, columns=cells, **dialect)
            relation = relation.filter(" OR ".join(f"trim({c}) <> ''" for c in cells))
        else:
            own = _partitions(paths, n_fixed, names)
            relation = database.read_parquet(files, hive_partitioning=bool(own))
            folders = relation.columns[len(names) :]
            columns = (TextColumn(x, np.array([], TEXT)) for x in folders if x.lower() in own)
            grid, names = evolve(grid, columns=(*columns, *grid.columns)), names + folders
    return database, relation, grid, {name or f"column {j + 1}": j for j, name in enumerate(names)}


def _partitions(paths: list[str], n_fixed: int, names: list[str]) -> set[str]:
    """The columns that only folders such as year=2024 give, below the fixed part of a pattern."""

    def keys(folders: Iterable[str]) -> set[str]:
        return {folder.partition("=")[0].lower() for folder in folders if "=" in folder}

    stored = set(map(str.lower, names))
    own = keys(x for path in paths for x in Path(path).parts[n_fixed:-1]) - stored
    if own and (both := keys(Path(paths[0]).absolute().parts[:-1]) & stored):
        raise DataError(f"{paths[0]}: {min(both)!r} names both a folder and a column; rename one")
    return own


def _layout(path: str, options: Options) -> tuple[Grid, list[str], object]:
    """One file's columns, all its names in order, and whatever else the other files must share."""
    with Path(path).open("rb") as file:
        start = file.read(4)
        file.seek(max(0, Path(path).stat().st_size - 2**16))
        end = file.read()
    try:
        if start == b"PAR1":
            return _parquet(path)
        if start[:2] == b"\x1f\x8b":
            return _csv(gzip.open(path), b"", options)
        return _csv(Path(path).open("rb"), end, options)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _parquet(path: str) -> tuple[Grid, list[str], object]:
    import pyarrow as arrow
    from pyarrow import parquet

    with reading():
        schema = parquet.read_schema(path)
    check_names(map(tidy, schema.names))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    columns = []
    for name, stored in sorted(
        zip(schema.names, schema.types, strict=True), key=lambda c: c[0] not in index
    ):
        is_coded = arrow.types.is_dictionary(stored)
        kind = Kind.CATEGORICAL if is_coded or stored == arrow.bool_() else None
        odd = "ordered categories" if is_coded and stored.ordered else None
        odd = str(stored) if arrow.types.is_duration(stored) else odd
        if not name.startswith("__index_level_"):
            cells = np.array([], TEXT)
            columns.append(TextColumn(tidy(name), cells, kind, text=not kind, unreadable=odd))
    types = [getattr(stored, "value_type", stored) for stored in schema.types]
    return Grid(tuple(columns), np.arange(0)), list(map(tidy, schema.names)), types


def _csv(file: Any, end: bytes, options: Options) -> tuple[Grid, list[str], object]:
    """The ordinary reader sees the first rows, and the last in case it holds totals."""
    with file:
        head = b""
        for n, line in enumerate(islice(iter(lambda: file.readline(2**24), b""), 10 * SAMPLE_ROWS)):
            head += line
            if (n >= SAMPLE_ROWS and not head.count(b'"') % 2) or len(head) > 2**24:
                break
        last = end.rstrip().rpartition(b"\n")[2]
        head += last if file.read(1) and not last.count(b'"') % 2 else b""
    grid = File(io.BytesIO(head)).grid(options)
    if not grid.separator or not (grid.encoding or "utf-8").startswith(("utf-8", "ascii")):
        raise DataError("a scan takes only Parquet, and delimited text in UTF-8")
    text = io.StringIO(head.decode("utf-8-sig", "replace"), newline="")
    lines = csv.reader(text, delimiter=grid.separator, skipinitialspace=True)
    names = list(map(tidy, next(lines)))
    named = [column.name for column in grid.columns if column.named]
    if [*filter(None, names)] != named or grid.rows[:1].tolist() != [lines.line_num + 1]:
        raise DataError("a scan needs the column names in the first row, and data in the second")
    return grid, names, grid.separator
