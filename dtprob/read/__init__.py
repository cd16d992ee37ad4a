"""Reading tables from files, as people save them.

Each format becomes a `Grid` of text, and one `Reader` makes exact columns from any grid. So every
format has the same numbers, dates, missing values and messages.
"""

import gzip
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from attrs import evolve, fields_dict

from dtprob.data.column import Column, Index, Kind
from dtprob.data.dataset import Dataset
from dtprob.data.reading import Reading
from dtprob.errors import DataError, checked_name, unknown
from dtprob.read.arff import is_arff, read_arff
from dtprob.read.c45 import read_c45
from dtprob.read.decoding import decode
from dtprob.read.delimited import read_delimited
from dtprob.read.grid import Grid, Known, TextColumn
from dtprob.read.kinds import Reader
from dtprob.read.options import Options, option, several
from dtprob.read.parquet import read_parquet
from dtprob.read.sheets import read_sheet

Source: TypeAlias = str | PathLike[str] | BinaryIO

MAX_UNPACKED_BYTES = 2**30

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: Source,
    target: str | None = None,
    categorical: Iterable[str] = (),
    ignore: Iterable[str] = (),
    weights: str | None = None,
    **options: Any,
) -> Dataset:
    r"""The table in a text, ARFF, C4.5, Excel or Parquet file, given by path or opened as binary.

    The target is by default the last column that is neither ignored nor the weights. Where the
    file could be read in two ways, a `DataError` names the place and the option that settles it:
    `encoding`, `separator`, `sheet`, `header_row`, `skip_rows`, `missing`, `keep`, `numeric`,
    `decimal`, `date_order` or `case`.

    >>> from io import BytesIO
    >>> read_table(BytesIO(b"size;ripe\n1,5;yes\n?;no\n")).X
    [[Fraction(3, 2)], [None]]
    """
    categorical, ignore, how = set(several(categorical)), set(several(ignore)), _options(options)
    with _named(path):
        grid = _grid(path, how, {}, None)
        if not len(grid.rows):
            raise DataError("the table has no rows")
        if len(grid.columns) == 1 and grid.separator and not how.separator:
            raise DataError(
                f"the table has only one column; if something other than a comma, semicolon, tab "
                f"or bar divides its cells, name it, as in {option('separator', ' ')}"
            )
        chosen = {*categorical, *how.numeric, *several(target), *several(weights)}
        sources = _by_name(grid, chosen | ignore)
        roles = {c.role: c.name for c in grid.columns if c.name not in ignore}
        target, weights = target or roles.get("target"), weights or roles.get("weights")
        ignore |= {c.name for c in grid.columns if c.role == "ignore"} - chosen
        _check_roles(
            {"the target": several(target), "the weights": several(weights), "ignored": ignore}
        )
        _check_roles({"categorical": categorical, "numeric": [*how.numeric, *several(weights)]})
        names = [name for name in sources if name not in ignore and name != weights]
        if not names:
            raise DataError("no column is left to be the target")
        for name in names:
            if not sources[name].named and name not in chosen:
                raise DataError(
                    f"{name} has values but no name; name it, or pass {option('ignore', name)}"
                )
        reader = Reader(grid, how)
        columns = {
            name: reader.column(sources[name], Kind.CATEGORICAL if name in categorical else None)
            for name in names
        }
        y = columns.pop(names[-1] if target is None else target)
        if y.kind is Kind.TIME:  # as classes, they stay as typed
            y = reader.column(sources[y.name], Kind.CATEGORICAL)
        w = None if weights is None else reader.column(sources[weights], Kind.NUMERIC)
        if w is not None:
            _check_weights(w, y, grid.rows)
        data = Dataset.from_columns(list(columns.values()), y, w)
        return evolve(data, reading=reader.reading(weights))


def read_columns(
    path: Source, kinds: Mapping[str, Kind], known: Known, trained: Reading, **options: Any
) -> list[Column]:
    r"""The columns in `kinds`, with every row, read as a tree's own table was.

    If no column is named, one without values comes back, to tell the number of rows.

    >>> file, kinds = BytesIO(b"price\n2.500\n\n"), {"price": Kind.NUMERIC}
    >>> read_columns(file, kinds, {"price": ()}, Reading(decimal=","))[0].values()
    [2500, None]
    """
    how = _options(options).after(trained)
    with _named(path):
        grid = _in_case_of(known, _grid(path, how, known, trained.encoding))
        sources = _by_name(grid, [*kinds, *how.numeric])
        reader = Reader(evolve(grid, lacking=("categorical", "ignore")), how, trained)
        columns = [reader.column(sources[x], kind, known.get(x, ())) for x, kind in kinds.items()]
        return columns or [Column("row", Kind.NUMERIC, np.full(len(grid.rows), np.nan))]


def _options(given: Mapping[str, Any]) -> Options:
    if odd := given.keys() - fields_dict(Options).keys():
        raise unknown("option", min(odd), fields_dict(Options))
    return Options(**given)


@contextmanager
def _named(path: Source) -> Iterator[None]:
    """Puts the file's name before any error."""
    name = fspath(path) if isinstance(path, (str, PathLike)) else getattr(path, "name", None)
    name = name if isinstance(name, str) else "<input>"
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    except OSError as error:
        raise DataError(f"{name}: cannot read the file: {error.strerror or error}") from None


def _bytes(path: Source) -> bytes:
    if isinstance(path, (str, PathLike)):
        data = Path(path).read_bytes()
    elif not callable(getattr(path, "read", None)):
        raise DataError("give a path or a file; for a data frame, use Dataset.from_arrays(X, y)")
    elif not isinstance(data := path.read(), bytes):
        raise DataError("give a path, or a file opened in binary mode")
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
        except (EOFError, zlib.error) as error:
            raise DataError(f"not a readable gzip file: {error}") from None
        if len(data) > MAX_UNPACKED_BYTES:
            raise DataError("it unpacks to more than the limit of 1 GiB; unpack it first")
    if not data:
        raise DataError("the file is empty")
    return data


def _grid(path: Source, options: Options, known: Known, trained: str | None) -> Grid:
    """The content decides the format, since a pipe has no extension and a download may lie."""
    data = _bytes(path)
    if data.startswith(_WORKBOOKS):
        return read_sheet(data, options, known)
    if data.startswith(b"PAR1\x15"):
        return read_parquet(data, options)
    text, encoding = decode(data, options.encoding, trained)
    del data
    grid = read_arff(text, options) if is_arff(text) else None
    file = Path(fspath(path).removesuffix(".gz") if isinstance(path, (str, PathLike)) else "")
    is_pair = file.suffix in (".data", ".test") and file.with_suffix(".names").is_file()
    if is_pair and options.header_row is None:
        names, _ = decode(file.with_suffix(".names").read_bytes(), options.encoding, encoding)
        grid = grid or read_c45(text, names, options)
    return evolve(grid or read_delimited(text, options, known), encoding=encoding)


def _in_case_of(features: Known, grid: Grid) -> Grid:
    """The grid with its names in the features' letter case, where only one match is possible."""
    counts = Counter(column.name.lower() for column in grid.columns)
    counts.update(name.lower() for name in features)
    known = {name.lower(): name for name in features if counts[name.lower()] == 2}
    columns = (evolve(c, name=known.get(c.name.lower(), c.name)) for c in grid.columns)
    return evolve(grid, columns=tuple(columns))


def _by_name(grid: Grid, needed: Iterable[str]) -> dict[str, TextColumn]:
    sources = {column.name: column for column in grid.columns}
    for name in needed:
        checked_name("column", name, sources)
    return sources


def _check_roles(roles: Mapping[str, Iterable[str]]) -> None:
    """Refuse a column that has two of these roles."""
    first: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            if first.setdefault(name, role) != role:
                raise DataError(f"column {name!r} cannot be both {first[name]} and {role}")


def _check_weights(weights: Column, target: Column, rows: Index) -> None:
    """`Dataset` checks weights too, but does not know the file's row numbers."""
    negative = [key for key in weights.distinct[:1].tolist() if weights.number(key) < 0]
    for fault, where in (
        ("missing", np.isnan(weights.keys)),
        ("negative", np.isin(weights.keys, negative)),
    ):
        for row in rows[where & ~np.isnan(target.keys)][:1]:
            raise DataError(f"row {row}, column {weights.name!r}: the weight is {fault}")
