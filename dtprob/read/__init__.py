"""Reading tables from files, as people save them.

Each format becomes a `Grid` of text, and one `Reader` makes exact columns from any grid. So every
format has the same numbers, dates, missing values and messages.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from attrs import evolve, fields_dict

from dtprob.data.column import Column, Kind, Rows
from dtprob.data.dataset import Dataset, Reading
from dtprob.errors import DataError, unknown
from dtprob.read.arff import is_arff, read_arff
from dtprob.read.decoding import decode
from dtprob.read.delimited import read_delimited
from dtprob.read.grid import Grid, TextColumn
from dtprob.read.kinds import Reader
from dtprob.read.options import Options, option, several
from dtprob.read.parquet import read_parquet
from dtprob.read.sheets import read_sheet

Source: TypeAlias = str | PathLike[str] | BinaryIO

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: Source,
    target: str | None = None,
    categorical: Iterable[str] = (),
    ignore: Iterable[str] = (),
    weights: str | None = None,
    **options: Any,
) -> Dataset:
    r"""The table in a CSV, TSV, ARFF, Excel or Parquet file, given by path or opened as binary.

    The target is by default the last column that is neither ignored nor the weights. Where the
    file could be read in two ways, a `DataError` names the place and the option that settles it:
    `encoding`, `separator`, `sheet`, `header_row`, `skip_rows`, `missing`, `keep`, `numeric`,
    `decimal`, `date_order` or `case`.

    >>> from io import BytesIO
    >>> read_table(BytesIO(b"size;ripe\n1,5;yes\n?;no\n")).X
    [[Fraction(3, 2)], [None]]
    """
    categorical, ignore, how = several(categorical), several(ignore), _options(options)
    with _named(path):
        grid = _grid(path, how)
        if not len(grid.rows):
            raise DataError("the table has no rows")
        if len(grid.columns) == 1 and grid.separator and not how.separator:
            raise DataError(
                f"the table has only one column; if something other than a comma, semicolon, tab "
                f"or bar divides its cells, name it, as in {option('separator', ' ')}"
            )
        chosen = [*categorical, *how.numeric, *several(target), *several(weights)]
        sources = _by_name(grid, [*chosen, *ignore])
        _check_roles(
            {"the target": several(target), "the weights": several(weights), "ignored": ignore}
        )
        _check_roles({"categorical": categorical, "numeric": [*how.numeric, *several(weights)]})
        names = [name for name in sources if name not in (*ignore, weights)]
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
        w = None if weights is None else reader.column(sources[weights], Kind.NUMERIC)
        if w is not None:
            _check_weights(w, y, grid.rows)
        data = Dataset.from_columns(list(columns.values()), y, w)
        return evolve(data, reading=Reading(how.missing, how.keep, how.case))


def read_columns(
    path: Source, kinds: Mapping[str, Kind], untested: Iterable[str] = (), **options: Any
) -> list[Column]:
    r"""Just the named columns, each as the given kind, with every row. This is for prediction.

    `untested` names features that are not needed. In a file of nothing but features, a row of
    empty cells counts, as one whose values are all missing. If no column is named, one without
    values comes back, to tell the number of rows.

    >>> from io import BytesIO
    >>> read_columns(BytesIO(b"code,age\n007,?\n"), {"code": Kind.CATEGORICAL})[0].values()
    ['007']
    """
    how = _options(options)
    with _named(path):
        features = {*kinds, *untested}
        grid = _in_case_of(features, _grid(path, how, features))
        sources, reader = _by_name(grid, [*kinds, *how.numeric]), Reader(grid, how)
        columns = [reader.known_column(sources[name], kind) for name, kind in kinds.items()]
        return columns or [Column("row", Kind.NUMERIC, np.full(len(grid.rows), np.nan))]


def _options(given: Mapping[str, Any]) -> Options:
    if odd := given.keys() - fields_dict(Options).keys():
        raise unknown("option", min(odd), fields_dict(Options))
    return Options(**given)


@contextmanager
def _named(path: Source) -> Iterator[None]:
    """Puts the file's name before any error."""
    name = fspath(path) if isinstance(path, (str, PathLike)) else getattr(path, "name", "<input>")
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    except OSError as error:
        raise DataError(f"{name}: cannot read the file: {error.strerror or error}") from None


def _grid(path: Source, options: Options, features: Collection[str] = ()) -> Grid:
    """The content decides the format, since a pipe has no extension and a download may lie."""
    data = Path(path).read_bytes() if isinstance(path, (str, PathLike)) else path.read()
    if not isinstance(data, bytes):
        raise DataError("give a path, or a file opened in binary mode")
    if not data:
        raise DataError("the file is empty")
    if data.startswith(_WORKBOOKS):
        return read_sheet(data, options, features)
    if data.startswith(b"PAR1\x15"):
        return read_parquet(data, options)
    text = decode(data, options.encoding)
    del data
    return read_arff(text, options) if is_arff(text) else read_delimited(text, options, features)


def _in_case_of(features: Collection[str], grid: Grid) -> Grid:
    """The grid with its names in the features' letter case, where only one match is possible."""
    counts = Counter(column.name.lower() for column in grid.columns)
    counts.update(name.lower() for name in features)
    known = {name.lower(): name for name in features if counts[name.lower()] == 2}
    columns = (evolve(c, name=known.get(c.name.lower(), c.name)) for c in grid.columns)
    return evolve(grid, columns=tuple(columns))


def _by_name(grid: Grid, needed: Iterable[str]) -> dict[str, TextColumn]:
    sources = {column.name: column for column in grid.columns}
    for name in needed:
        if name not in sources:
            raise unknown("column", name, sources)
    return sources


def _check_roles(roles: Mapping[str, Iterable[str]]) -> None:
    """Refuse a column that has two of these roles."""
    first: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            if first.setdefault(name, role) != role:
                raise DataError(f"column {name!r} cannot be both {first[name]} and {role}")


def _check_weights(weights: Column, target: Column, rows: Rows) -> None:
    """`Dataset` checks weights too, but does not know the file's row numbers."""
    negative = [key for key in weights.distinct[:1].tolist() if weights.number(key) < 0]
    for fault, where in (
        ("missing", np.isnan(weights.keys)),
        ("negative", np.isin(weights.keys, negative)),
    ):
        for row in rows[where & ~np.isnan(target.keys)][:1]:
            raise DataError(f"row {row}, column {weights.name!r}: the weight is {fault}")
