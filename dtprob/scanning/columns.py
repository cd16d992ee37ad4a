"""What each column of a source holds, and the SQL for its keys: the doubles that `Column` has."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import narwhals as nw
import numpy as np
from attrs import evolve, frozen

from dtprob.data import Column, Kind
from dtprob.data.cells import to_column
from dtprob.data.reading import Notation, Reading
from dtprob.errors import DataError, LimitError
from dtprob.exact import from_float, parse_decimal
from dtprob.read import notation
from dtprob.read.dates import year_span
from dtprob.read.grid import TEXT, Grid
from dtprob.read.kinds import Reader
from dtprob.read.options import Options, shown
from dtprob.scanning.query import Query, rows_of

MAX_LEVELS = 100_000
"""The most distinct values of a column that is taken as categories, or read from text."""

CHECKSUM = "sum(CAST(h AS DECIMAL(18, 0)))"

_PLAIN = r"[+-]?((0|[1-9][0-9]*)([.][0-9]*)?|[.][0-9]+)([eE][+-]?[0-9]{1,3})?"
_YEARS = "-62135596800000000 AND 253402300799999999"  # 1 to 9999, in microseconds
_MOMENT = (
    r"(19|20|21)[0-9]{2}-[0-9]{2}-[0-9]{2}[T ]([01][0-9]|2[0-3])(:[0-5][0-9]){2}([.][0-9]{1,6})?"
    r"(Z|[+-](0[0-9]|1[0-4])(:[0-5][0-9])?)?"
)
_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.][0-9]{3}([eE].*)?"


def checked(found: Any, checksum: int) -> Any:
    """The result of a pass, if the hashes of its rows add up as they did in the first pass."""
    from pyarrow import compute

    if (compute.sum(found["h"]).as_py() or 0) != checksum:
        raise DataError(
            "the scanned table changed between two passes; scan a copy that stays as it is"
        )
    return found


@frozen
class Stored:
    """One column of the source, in SQL."""

    sql: str
    number: str | None
    """Its key, if it may be numbers or dates."""
    odd: str = "false"
    """Whether a cell has a value that this key does not spell."""
    kind: Kind = Kind.NUMERIC
    is_boolean: bool = False
    text: str | None = None
    """In a CSV file, the cell without padding, unless it means no value."""

    @staticmethod
    def of(name: str, c: str, dtype: Any, is_spark: bool) -> Stored:
        """From the type that the source declares."""
        x = f"CAST({c} AS DOUBLE)"
        if dtype.is_float():
            odd = f"abs({x}) = CAST('Infinity' AS DOUBLE)"
            return Stored(c, f"CASE WHEN NOT isnan({x}) THEN {x} + 0 END", odd)
        if dtype.is_integer():
            return Stored(c, x, f"abs({x}) >= {2**53}")
        if dtype == nw.Decimal:
            text = f"CAST({c} AS STRING)"
            digits = f"length(trim(BOTH '0' FROM translate({text}, '-.', '')))"
            odd = f"{digits} > 15" if dtype.precision > 15 else "false"
            return Stored(c, f"CAST({text} AS DOUBLE)", odd)
        if dtype in (nw.Date, nw.Datetime):
            zone = "TIMESTAMP '1970-01-01Z'" if getattr(dtype, "time_zone", None) else None
            naive = "TIMESTAMP_NTZ '1970-01-01'", f"CAST({c} AS TIMESTAMP_NTZ)"
            spark = (
                f"unix_micros({c})" if zone else "timestampdiff(MICROSECOND, {}, {})".format(*naive)
            )
            is_fine = getattr(dtype, "time_unit", "") == "ns"
            micros = (
                spark if is_spark else f"epoch_ns({c}) // 1000" if is_fine else f"epoch_us({c})"
            )
            odd = f"{micros} IS NULL AND {c} IS NOT NULL OR {micros} NOT BETWEEN {_YEARS}"
            odd += f" OR abs({micros}) > {2**33 * 10**6} AND {micros} % 1000000 <> 0"
            odd += f" OR epoch_ns({c}) % 1000 <> 0" * is_fine
            return Stored(c, f"CAST({micros} AS DOUBLE) / 1000000", odd, Kind.DATE)
        if dtype in (nw.String, nw.Categorical, nw.Enum, nw.Boolean):
            return Stored(c, None, is_boolean=dtype == nw.Boolean)
        raise DataError(f"column {name!r} holds {dtype}, which a scan cannot use; ignore it")

    @staticmethod
    def from_text(c: str, options: Options, first: Iterable[str]) -> Stored:
        """A column of a CSV file, which has keys if each cell plainly has a double's value.

        Its `first` cells tell whether to try it as ISO timestamps, or as numbers.
        """
        gaps = notation.with_padded_zeros(options.missing) | notation.MISSING
        listed = ", ".join(f"decode(unhex('{gap.encode().hex()}'))" for gap in sorted(gaps))
        # DuckDB makes a join of IN and of list_contains, which loses the order of the rows.
        text = f"CASE WHEN list_position([{listed}], trim({c})) IS NULL THEN trim({c}) END"
        if any(re.fullmatch(_MOMENT, cell.strip()) for cell in first):
            zoned, naive = (f"epoch_us(TRY_CAST({text} AS TIMESTAMP{z}))" for z in ("TZ", ""))
            x = f"CASE WHEN regexp_matches({c}, ':.*[Z+-]') THEN {zoned} ELSE {naive} END"
            odd = f"NOT regexp_full_match({text}, '{_MOMENT}') OR ({x} IS NULL AND {text} <> '')"
            return Stored(c, f"CAST({x} AS DOUBLE) / 1000000", odd, Kind.DATE, text=text)
        x = f"TRY_CAST({text} AS DOUBLE)"
        typed, shortest = (
            f"trim(regexp_replace({spelled}, '[eE].*|[^0-9]', '', 'g'), '0')"
            for spelled in (text, f"CAST({x} AS STRING)")
        )
        is_long = f"length({c}) > 15 OR NOT abs({x}) BETWEEN 1e-300 AND 1e300"
        odd = f"CASE WHEN {is_long} THEN {typed} <> {shortest} ELSE false END"
        odd += f" OR {text} IS NOT NULL AND {x} IS NULL"
        odd = f"NOT regexp_full_match({text}, '{_PLAIN}') OR {odd}"
        return Stored(c, None if options.decimal == "," else f"{x} + 0", odd, text=text)

    @property
    def label(self) -> str:
        """Each cell as text that is safe in a query. A missing one is W."""
        return f"coalesce('X' || hex(CAST({self.sql} AS STRING)), 'W')"

    @property
    def is_typed(self) -> bool:
        """Whether it is stored as numbers or dates."""
        return bool(self.number) and not self.text


def survey(
    query: Query,
    stored: Mapping[str, Stored],
    categorical: Collection[str],
    file: tuple[Grid, Options] | None,
) -> tuple[Query, list[Column], int, Reading]:
    """The keys k0, k1, ... of these columns; each without rows; the checksum; and how it was read.

    A column is read in the engine if it is plain numbers. The distinct texts of any other go to the
    ordinary reader, so that they mean what they would in memory.
    """
    raw = [c.sql for c in stored.values()]
    query = query.select(*raw, h=f"CAST(hash({', '.join(raw)}) % {2**31} AS BIGINT)")
    sums = {"h": CHECKSUM}
    for j, c in enumerate(stored.values()):
        sums[f"n{j}"] = f"approx_count_distinct({c.sql})"
        sums[f"odd{j}"] = f"min(CASE WHEN {c.odd} THEN CAST({c.sql} AS STRING) END)"
        if c.kind is Kind.DATE:
            sums |= {f"{end}{j}": f"{end}({c.number})" for end in ("min", "max")}
        if c.text:  # the text that tells the most about the decimal mark
            sure = f"NOT regexp_full_match({c.text}, '{_THOUSANDS}')"
            sums[f"eg{j}"] = (
                f"arg_max({c.text}, contains({c.text}, '.')::INT * (1 + ({sure})::INT))"
            )
    (facts,) = query.fetch(**sums).to_pylist()
    checksum, texts, samples = int(facts["h"] or 0), dict[str, Stored](), dict[str, str]()
    for j, (name, c) in enumerate(stored.items()):
        odd = facts[f"odd{j}"]
        if odd is not None and c.is_typed:
            raise DataError(f"column {name!r}: no finite double spells {odd}, as a scan needs")
        if c.is_typed or (c.number and odd is None and facts[f"eg{j}"] and name not in categorical):
            samples[name] = facts[f"eg{j}"] if c.text and c.kind is Kind.NUMERIC else ""
        elif facts[f"n{j}"] > 2 * MAX_LEVELS:
            raise too_many(name, odd)
        else:
            texts[name] = c
    counts = _distinct(query, texts, checksum)
    columns = {name: Column(name, stored[name].kind, np.empty(0)) for name in samples}
    how = Reading()
    if file:
        spelled = {name: [(text, 1)] for name, text in samples.items() if text}
        for name, labels in counts.items():
            spell = str.upper if texts[name].is_boolean else str
            spelled[name] = [(spell(_text(label) or ""), n) for label, n in labels.items()]
        read, how = _read(*file, spelled, categorical)
        _check_cells(spelled, read, samples, bool(file[0].separator))
        columns |= read
        notations = dict(how.columns)
        for j, name in enumerate(stored):
            if name in samples and facts.get(f"min{j}") is not None:
                ends = evolve(columns[name], keys=np.array([facts[f"min{j}"], facts[f"max{j}"]]))
                notations[name] = Notation(None, file[1].date_order, year_span(ends))
        in_order = (x.name for x in file[0].columns if x.name in notations)
        how = evolve(how, columns={name: notations[name] for name in in_order})
    keys, lists = {}, {}
    for j, (name, c) in enumerate(stored.items()):
        keys[f"k{j}"] = c.label if name in texts else str(c.number)
        if name in texts:
            if not file:
                cells = [_text(label) for label in counts[name]]
                truths = [x if x is None else x == "true" for x in cells]
                columns[name] = to_column(name, truths if c.is_boolean else cells, True)
            if (column := columns[name]).kind is Kind.CATEGORICAL:  # so that each key is a rank
                columns[name] = Column.of(name, column.kind, column.values())
            lists[f"k{j}"] = [*counts[name]], columns[name].keys.tolist()
    query = query.select("h", **keys).recoded(lists)
    return query, [columns[name] for name in stored], checksum, how


def _text(label: str) -> str | None:
    return None if label == "W" else bytes.fromhex(label[1:]).decode()


def _read(
    grid: Grid,
    options: Options,
    texts: Mapping[str, list[tuple[str, int]]],
    categorical: Collection[str],
) -> tuple[dict[str, Column], Reading]:
    """What the ordinary reader makes of texts that occur so often: a row for each text."""
    size = max((sum(n for _, n in pairs) for pairs in texts.values()), default=0)
    sources, firsts = [], {}
    for source in (source for source in grid.columns if source.name in texts):
        pairs = texts[source.name]
        times = [math.ceil(n * min(1, MAX_LEVELS / size)) for _, n in pairs]
        cells = np.repeat(np.array([text for text, _ in pairs], TEXT), times)
        sources.append(evolve(source, cells=cells))
        firsts[source.name] = np.cumsum([0, *times])[:-1]
    size = max((len(source.cells) for source in sources), default=0)
    filled = (np.array(x.cells.tolist() + [""] * (size - len(x.cells)), TEXT) for x in sources)
    sources = [evolve(source, cells=cells) for source, cells in zip(sources, filled, strict=True)]
    grid = evolve(grid, columns=tuple(sources), rows=np.zeros(size, int), lacking=("skip",))
    reader, columns = Reader(grid, options), {}
    for source in sources:
        try:
            column = reader.column(source, Kind.CATEGORICAL if source.name in categorical else None)
        except DataError as error:  # a scan knows no row numbers
            raise DataError(re.sub(r"^row 0, | in row 0", "", str(error))) from None
        columns[source.name] = column.take(firsts[source.name])
    return columns, reader.reading(None)


def _check_cells(
    texts: Mapping[str, list[tuple[str, int]]],
    read: Mapping[str, Column],
    samples: Mapping[str, str],
    is_csv: bool,
) -> None:
    """Refuse what the engine and the ordinary reader would take differently."""
    for name, text in samples.items():
        if text and read[name].values() != [parse_decimal(text)]:
            raise DataError(f"column {name!r}: {text} has thousands, so pass decimal=','")
    if is_csv and texts and all(name in dict(pairs) for name, pairs in texts.items()):
        raise DataError("a row repeats the column names; remove it")
    for name, text in ((name, x) for name, pairs in texts.items() for x, _ in pairs if is_csv):
        if text[:1] == '"':
            raise DataError(f"column {name!r}: {shown(text)} has quotes that a scan cannot take")


def ranked(
    query: Query, checksum: int, columns: Mapping[str, Column]
) -> tuple[Query, dict[str, Column]]:
    """These columns of doubles, with ranks for keys."""
    if not columns:
        return query, {}
    (sizes,) = query.fetch(**{key: f"approx_count_distinct({key})" for key in columns}).to_pylist()
    for key in (key for key in columns if sizes[key] > 2 * MAX_LEVELS):
        raise too_many(columns[key].name)
    found = query.select("h", *columns).stacked(*columns).fetch("f", "x", h=CHECKSUM)
    places, values = (checked(found, checksum * len(columns))[x].to_numpy() for x in "fx")
    made, codes = {}, {}
    for f, (key, column) in enumerate(columns.items()):
        doubles = np.sort(values[(places == f) & ~np.isnan(values)]).tolist()
        if len(doubles) > MAX_LEVELS:
            raise too_many(column.name)
        codes[key] = doubles, [*map(float, range(len(doubles)))]
        ranks = [
            *range(len(doubles) * bool(len(column.distinct))),
            *[math.nan] * column.has_missing,
        ]
        levels = tuple(map(from_float, doubles))
        made[key] = evolve(column, keys=np.array(ranks, np.float64), levels=levels)
    return query.recoded(codes), made


def too_many(name: str, odd: str | None = None) -> LimitError:
    """The error for a column that would be counted value by value."""
    why = f", and {shown(odd)} is not a plain double or an ISO timestamp" if odd else ""
    return LimitError(
        f"column {name!r} has over {MAX_LEVELS:,} values, too many to count one by one{why}; "
        "mend it or ignore it"
    )


def _distinct(
    query: Query, texts: Mapping[str, Stored], checksum: int
) -> dict[str, dict[str, int]]:
    """How often each column has each label, in order."""
    counts, names = {name: dict[str, int]() for name in texts}, list(texts)
    if texts:
        labels = {f"t{f}": c.label for f, c in enumerate(texts.values())}
        stacked = query.select("h", **labels).stacked(*labels)
        found = checked(stacked.fetch("f", "x", n="count(*)", h=CHECKSUM), checksum * len(texts))
        for f, label, n in sorted(rows_of(found, "f", "x", "n")):
            counts[names[f]][label] = n
    for name in (name for name in names if len(counts[name]) > MAX_LEVELS):
        raise too_many(name)
    return counts
