"""Conditions on a column of numbers, text or dates. None is true of a missing value."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import cast

from attrs import frozen

from dtprob.data import Kind
from dtprob.data.column import double_at_most
from dtprob.data.dates import date_text
from dtprob.exact import Rational, from_float
from dtprob.formats.sql.literals import EXACT_INTEGERS, INFINITY, comparand, is_double, refuse, text
from dtprob.model import Tree
from dtprob.probability import Value, sort_key
from dtprob.tree import Among, Condition, Feature
from dtprob.tree.features import quoted

_WIDEST_INTEGER = 2**127 - 1  # DuckDB's HUGEINT
_DATE_PADDING = "0:. +Z"


def _one_of(column: str, literals: Sequence[str]) -> str:
    if len(literals) == 1:
        return f"{column} = {literals[0]}"
    return f"{column} IN ({', '.join(literals)})" if literals else "1 = 0"


@frozen
class SqlColumn:
    """A column of text. `name` is quoted, and `unfit` is true where it cannot be read."""

    name: str
    unfit: str

    def present(self) -> str:
        """True unless the value is missing."""
        return f"{self.name} IS NOT NULL"

    def among(self, values: Sequence[Value]) -> str:
        """True of these values."""
        return _one_of(self.name, [text(str(value)) for value in values])

    def not_among(self, values: Sequence[Value]) -> str:
        """True of any other value that is present."""
        return f"NOT ({self.among(values)})"

    def compare(self, sign: str, threshold: Fraction) -> str:
        """The test `<=` or `>`."""
        refuse(f"it compares the text in {self.name} with a number")

    def above(self, threshold: Fraction) -> str:
        """The test `>`, where there is no upper bound."""
        return self.compare(">", threshold)

    def test(self, condition: Condition) -> str:
        """A condition that does not admit the missing value."""
        if isinstance(condition, Among):
            values = sorted(condition.values, key=sort_key)
            if not condition.negated:
                return self.among(values)
            return self.not_among(values) if values else self.present()
        low, high = condition.low, condition.high
        if high is None:
            return self.present() if low is None else self.above(low)
        upper = self.compare("<=", high)
        return upper if low is None else f"{self.compare('>', low)} AND {upper}"


class _Numbers(SqlColumn):
    """Integers, doubles or booleans. A double means its shortest decimal, as in `predict`."""

    def present(self) -> str:
        return f"{self.name} < {INFINITY}"  # DuckDB sorts NaN, which is missing, above infinity

    def above(self, threshold: Fraction) -> str:
        return f"{self.compare('>', threshold)} AND {self.present()}"

    def not_among(self, values: Sequence[Value]) -> str:
        # DuckDB will not order a boolean against a double without the cast.
        return f"NOT ({self.among(values)}) AND CAST({self.name} AS DOUBLE) < {INFINITY}"

    def _by_type(self, on_doubles: str, on_integers: str) -> str:
        """Past 2^53 no one test serves both: DuckDB rounds an integer to meet a double."""
        floats = f"typeof({self.name}) IN ('real', 'DOUBLE', 'FLOAT')"
        return f"({floats} AND {on_doubles} OR NOT {floats} AND {on_integers})"

    def among(self, values: Sequence[Value]) -> str:
        numbers = cast(Sequence[Rational], values)
        integers = [x for x in numbers if x.denominator == 1 and abs(int(x)) < _WIDEST_INTEGER]
        doubles = [x for x in numbers if is_double(x)]
        if odd := set(numbers).difference(integers, doubles):
            refuse(f"the category {quoted(min(odd))} of {self.name} is no integer and no double")
        on_doubles = _one_of(self.name, [comparand(x) for x in doubles])
        if all(abs(int(x)) < EXACT_INTEGERS for x in numbers):
            return on_doubles
        return self._by_type(on_doubles, _one_of(self.name, [str(x) for x in integers]))

    def compare(self, sign: str, threshold: Fraction) -> str:
        limit = double_at_most(threshold)
        literal = f"-{INFINITY}" if math.isinf(limit) else comparand(from_float(limit))
        on_doubles = f"{self.name} {sign} {literal}"
        if not EXACT_INTEGERS <= abs(threshold) < _WIDEST_INTEGER:
            return on_doubles
        # Against the next integer up, the test survives SQLite's rounding of one past 64 bits.
        strict = {"<=": "<", ">": ">="}[sign]
        return self._by_type(on_doubles, f"{self.name} {strict} {math.floor(threshold) + 1}")


class _Dates(SqlColumn):
    """Dates and times, compared as ISO text.

    Less its trailing zeros, every spelling of a moment is the same, and sorts in order of time.
    """

    @property
    def _trimmed(self) -> str:
        return f"rtrim(replace(CAST({self.name} AS TEXT), 'T', ' '), '{_DATE_PADDING}')"

    def _spelled(self, seconds: Rational) -> str:
        spelling = date_text(seconds)
        if not re.fullmatch(r"\d{4}-[-\d :.]+", spelling):
            refuse(f"{self.name} is compared with {spelling}, which is no SQL date")
        return spelling

    def among(self, values: Sequence[Value]) -> str:
        spellings = (self._spelled(cast(Rational, value)) for value in values)
        return _one_of(self._trimmed, [f"rtrim('{s}', '{_DATE_PADDING}')" for s in spellings])

    def compare(self, sign: str, threshold: Fraction) -> str:
        return f"{self._trimmed} {sign} '{self._spelled(threshold)}'"


def _not_a_date(name: str) -> str:
    spelling = f"CAST({name} AS TEXT)"
    zone = f"ltrim(substr({spelling}, 11), '0123456789T:. ')"
    shaped = f"{spelling} LIKE '____-__-__' OR {spelling} LIKE '____-__-_____:__%'"
    return f"NOT ({shaped}) OR {zone} NOT IN ('', 'Z', '+00', '+00:00')"


def _absent(name: str, categories: Collection[Value]) -> str:
    """True if SQLite, finding no such column, has read its quoted name as a string."""
    written, other_case = (text(n, '"') for n in (name, name.encode().swapcase().decode()))
    if other_case != written:
        return f"{written} <> {other_case}"  # one column, but two strings
    if name in categories:
        refuse(f"the column {written} has its own name as a category; give a table's name too")
    return f"typeof({written}) = 'text' AND CAST({written} AS TEXT) = {text(name)}"


def _column(feature: Feature, categories: Collection[Value], table: str | None) -> SqlColumn:
    name = ".".join(text(part, '"') for part in (table, feature.name) if part is not None)
    sorts = {isinstance(value, str) for value in categories}
    if len(sorts) > 1:
        refuse(f"the categories of {name} mix text and numbers")
    if feature.kind is Kind.DATE:
        absent = "" if table else f" OR {_absent(feature.name, ())}"
        return _Dates(name, _not_a_date(name) + absent)
    # Types in lower case are SQLite's. DuckDB converts between types, or says that it cannot.
    if sorts != {True}:
        too_fine = f"typeof({name}) LIKE 'DECIMAL%' AND length(CAST({name} AS TEXT)) > 16"
        return _Numbers(name, f"typeof({name}) = 'text' OR {too_fine}")
    unfit = f"typeof({name}) IN ('integer', 'real')"
    return SqlColumn(name, unfit if table else f"{unfit} OR {_absent(feature.name, categories)}")


def _folded(name: str) -> bytes:
    return name.encode(errors="surrogatepass").lower()  # SQL ignores the case of ASCII letters only


def sql_columns(tree: Tree, table: str | None) -> dict[str, SqlColumn]:
    """The columns that the tree tests, by name."""
    spellings = Counter(_folded(feature.name) for feature in tree.features)
    for name in tree.tested:
        if spellings[_folded(name)] > 1:
            refuse(f"the column {name!r} differs from another only in letter case")
    return {name: _column(tree.feature(name), seen, table) for name, seen in tree.tested.items()}
