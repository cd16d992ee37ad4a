"""The few steps that every query is made of, in the SQL that DuckDB and Spark share.

Columns are renamed by position and labels are written in hexadecimal, so none of a user's text is
ever in a query. Nothing is created in the database: a small table is an array in the query itself.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import Any

import narwhals as nw
from attrs import evolve, frozen

from dtprob.errors import DataError, LimitError

MAX_GROUPS = 5_000_000
"""One pass may bring this many counts to the driver."""

_ARRAY_TYPES = {int: "BIGINT", float: "DOUBLE", str: "STRING"}


@contextmanager
def reading(what: str = "the scanned table") -> Iterator[None]:
    """Turn whatever an engine raises into one line."""
    earlier = sys.exception()
    try:
        yield
    except Exception as error:
        causes: list[Any] = [error]
        while causes[-1].__context__ not in (
            None,
            earlier,
        ):  # Spark reports the job that Ctrl-C cancelled
            causes.append(causes[-1].__context__)
        if str(error) == "Query interrupted" or any(
            type(cause).__name__ in ("KeyboardInterrupt", "InterruptException") for cause in causes
        ):
            raise KeyboardInterrupt from None
        text = str(error).rpartition("\nCaused by: ")[2]  # Java puts the first cause last
        text = " ".join(text.split("\n\n")[0].split("\tat ")[0].split())
        raise DataError(f"cannot read {what}: {text[:400] or repr(error)}") from error


@frozen
class Query:
    """A DuckDB relation or a Spark DataFrame, and the steps that are still to be applied to it."""

    native: Any
    is_spark: bool
    columns: tuple[str, ...]
    steps: tuple[tuple[str, ...] | str, ...] = ()
    """Each is the expressions to select, or a condition."""
    connection: Any = None
    """DuckDB's, if it is known. Version 1 closes one that nothing holds."""

    @staticmethod
    def of(native: Any, is_spark: bool) -> Query:
        """With the columns named c0, c1, ..."""
        names = tuple(f"c{j}" for j in range(len(native.columns)))
        places = ", ".join(f"#{j + 1} AS {name}" for j, name in enumerate(names))
        if is_spark:
            return Query(native.toDF(*names), True, names)
        return Query(native.select(places), False, names, (), getattr(native, "_con", None))

    def select(self, *kept: str, **made: str) -> Query:
        """Just these columns."""
        step = (*kept, *(f"{sql} AS {name}" for name, sql in made.items()))
        return evolve(self, columns=(*kept, *made), steps=(*self.steps, step))

    def let(self, **made: str) -> Query:
        """With these columns added or replaced."""
        return self.select(*(name for name in self.columns if name not in made), **made)

    def without(self, *names: str) -> Query:
        """With all the other columns."""
        return self.select(*(name for name in self.columns if name not in names))

    def where(self, condition: str) -> Query:
        """The rows that meet a condition."""
        # The random 0 keeps a planner from copying every earlier step into the condition.
        kept = self.let(kept=f"CASE WHEN {condition} THEN floor(random()) END")
        return evolve(kept, steps=(*kept.steps, "kept = 0")).without("kept")

    def at(self, values: Sequence[Any], index: str) -> str:
        """SQL for `values[index]`, where the values are all ints, floats or hexadecimal texts."""
        kind = _ARRAY_TYPES[type(values[0])]
        text = ",".join(map(str, values)).replace("inf", "Infinity")
        if self.is_spark:
            return f"get(CAST(split('{text}', ',') AS ARRAY<{kind}>), CAST({index} AS INT))"
        return f"CAST('[{text}]' AS {kind}[])[CAST({index} AS BIGINT) + 1]"

    def stacked(self, *names: str) -> Query:
        """A row for each of these columns, with its number `f` and its value `x`."""
        rest, listed = [name for name in self.columns if name not in names], ", ".join(names)
        if not self.is_spark:
            return self.select(*rest, f=f"unnest({[*range(len(names))]})", x=f"unnest([{listed}])")
        step = (*rest, f"posexplode(array({listed})) AS (f, x)")
        return evolve(self, columns=(*rest, "f", "x"), steps=(*self.steps, step))

    def repeated(self, times: str) -> Query:
        """Each row so many times, numbered from 0 in `nth`."""
        each = f"explode(sequence(0, {times} - 1))" if self.is_spark else f"unnest(range({times}))"
        return self.let(nth=each)

    def ranked(self, lists: Mapping[str, Sequence[Sequence[Any]]], which: str = "0") -> Query:
        """With `<column>_rank` for each column named, by a binary search of all at once.

        That is how many values are below the column's, in the sorted list numbered `which`.
        """
        query = self.let(**{f"{x}_rank": "0" for x in lists})
        longest = {x: max(map(len, each)) for x, each in lists.items()}
        for step in (2**k for k in reversed(range(max(longest.values(), default=0).bit_length()))):
            moves = {}
            for x, each in ((x, each) for x, each in lists.items() if step <= longest[x]):
                sizes, rank = [*map(len, each)], f"{x}_rank"
                start, size = (self.at(n, which) for n in ([0, *accumulate(sizes)], sizes))
                value = self.at([*chain(*each)], f"{start} + {rank} + {step - 1}")
                is_past = f"{rank} + {step} <= {size} AND {x} > {value}"
                moves[rank] = f"{rank} + CASE WHEN {is_past} THEN {step} ELSE 0 END"
            query = query.let(**moves)
        return query

    def recoded(self, codes: Mapping[str, tuple[Sequence[Any], Sequence[float]]]) -> Query:
        """With some columns' values replaced: each has its sorted values, and a double for each."""
        query, made = self.ranked({x: [values] for x, (values, _) in codes.items()}), {}
        for x, (_, doubles) in codes.items():
            new = self.at(
                [math.inf if math.isnan(d) else d for d in [*doubles, math.nan]], f"{x}_rank"
            )
            made[x] = (
                f"CASE WHEN {x} IS NOT NULL THEN nullif({new}, CAST('Infinity' AS DOUBLE)) END"
            )
        return query.select(*(x for x in self.columns if x not in made), **made)

    def renumbered(self, name: str, chosen: Sequence[int]) -> Query:
        """With a number's place among those `chosen`, or null. Bits keep the SQL short."""
        words = [0] * (max(chosen, default=0) // 32 + 1)
        for number in chosen:
            words[number // 32] |= 1 << number % 32
        starts, at = [0, *accumulate(word.bit_count() for word in words)], f"floor({name} / 32)"
        bit = self.at([1 << k for k in range(32)], f"{name} % 32")
        place = "CASE WHEN (word & own) > 0 THEN origin + bit_count(word & (own - 1)) END"
        query = self.let(word=self.at(words, at), origin=self.at(starts, at), own=bit)
        return query.let(**{name: place}).without("word", "origin", "own")

    def frame(self) -> Any:
        """The engine's own lazy table."""
        frame = self.native
        for step in self.steps:
            if isinstance(step, str):
                frame = frame.filter(step)
            else:
                frame = frame.selectExpr(*step) if self.is_spark else frame.select(",".join(step))
        return frame

    def fetch(self, *keys: str, **sums: str) -> Any:
        """One pass, as an Arrow table: the `sums` for each group of `keys`, or else the rows."""
        # With no condition between a join and the sums, DuckDB's time grows fourfold each step.
        is_bare = sums and not (self.is_spark or any(isinstance(step, str) for step in self.steps))
        made = [f"{sql} AS {name}" for name, sql in sums.items()]
        with reading():
            frame = (self.where("true") if is_bare else self).frame()
            if made and self.is_spark:
                from pyspark.sql.functions import expr

                frame = frame.groupBy(*keys).agg(*map(expr, made))
            elif made:
                frame = frame.aggregate(",".join([*keys, *made]), ",".join(keys))
            found = _collected(frame, self.connection)
        if len(found) > MAX_GROUPS:
            raise LimitError(
                f"a pass over the scanned table gave over {MAX_GROUPS:,} counts; limit the depth, "
                "or round the columns that have very many values"
            )
        return found


def _collected(frame: Any, connection: Any) -> Any:
    """After Ctrl-C, DuckDB would finish its pass. So it runs in a thread, and is told to stop."""
    lazy = nw.from_native(frame).head(MAX_GROUPS + 1)
    if not hasattr(connection, "interrupt"):
        return lazy.collect("pyarrow").to_native()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(lazy.collect, "pyarrow")
        try:
            return job.result().to_native()
        finally:
            while not job.done():
                connection.interrupt()
                wait([job], 0.05)


def rows_of(table: Any, *names: str) -> Iterator[tuple[Any, ...]]:
    """Some columns of an Arrow table, row by row."""
    for batch in table.select(names).to_batches(50_000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
