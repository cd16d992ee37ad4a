"""Conditions on a column of numbers, text, dates or times. None is true of a missing value."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import cast
from unicodedata import normalize

from attrs import frozen

from dtprob.data import Kind
from dtprob.data.column import double_at_most
from dtprob.data.dates import date_text, time_text
from dtprob.data.reading import Reading
from dtprob.exact import Rational, from_float
from dtprob.formats.sql.literals import EXACT_INTEGERS, INFINITY, comparand, is_double, refuse, text
from dtprob.model import Tree
from dtprob.model.inputs import meaning
from dtprob.probability import Value, sort_key
from dtprob.read.grid import PADDING
from dtprob.read.notation import MISSING, missing_numbers
from dtprob.tree import Among, Condition, Feature
from dtprob.tree.features import quoted

_WIDEST_INTEGER = 2**127 - 1  # DuckDB's HUGEINT
_DATE_PADDING = "0:. +Z"
_SPACES = " \t\xa0\u3000"


def _one_of(column: str, literals: Sequence[str]) -> str:
    if len(literals) == 1:
        return f"{column} = {literals[0]}"
    return f"{column} IN ({', '.join(literals)})" if literals else "1 = 0"


def _texts(column: str, texts: Iterable[str]) -> str:
    return _one_of(column, [text(x) for x in sorted(set(texts))])


def _is_text(name: str) -> str:
    """Types in lower case are SQLite's."""
    return f"(typeof({name}) IN ('text', 'VARCHAR') OR typeof({name}) LIKE 'ENUM%')"


@frozen
class SqlColumn(ABC):
    """A column of a table. `stored` is its quoted name."""

    stored: str
    categories: Collection[Value]
    reading: Reading

    @property
    def cell(self) -> str:
        """The value as text: without padding, if a file's cells had none."""
        cell = f"CAST({self.stored} AS TEXT)"
        return f"trim({cell}, '{_SPACES}')" if self.reading.from_file else cell

    @property
    def _lowers(self) -> bool:
        return self.reading.case == "lower"

    @cached_property
    def is_gap(self) -> str:
        """True of a text that meant no value in the tree's file."""
        labels = () if self._lowers else self.categories
        usual = MISSING.difference(self.reading.keep, labels)
        gaps = [*usual, *self.reading.missing]
        gaps += [f"{x}.0" for x in self.reading.missing if re.fullmatch(r"-?\d+", x)]
        return _texts(f'{self.cell} COLLATE "binary"', gaps)

    @abstractmethod
    def unfit(self) -> list[str]:
        """Tests, of which one is true where the value cannot be read."""

    def present(self) -> str:
        """True unless the value is missing."""
        return f"NOT ({self.is_gap})" if self.reading.from_file else f"{self.stored} IS NOT NULL"

    @abstractmethod
    def among(self, values: Sequence[Value]) -> str:
        """True of these values."""

    def not_among(self, values: Sequence[Value]) -> str:
        """True of any other value that is present."""
        return f"NOT ({self.among(values)}) AND {self.present()}"

    def compare(self, sign: str, threshold: Fraction) -> str:
        """The test `<=` or `>`."""
        refuse(f"it compares the text in {self.stored} with a number")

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


@frozen
class _Labels(SqlColumn):
    """Text or booleans, compared letter by letter whatever the column's collation."""

    @cached_property
    def _are_truths(self) -> bool:
        meanings = [meaning(value) for value in self.categories]
        return len(set(meanings)) == len(meanings) and all(isinstance(x, bool) for x in meanings)

    @cached_property
    def _numbers(self) -> dict[Value, Value]:
        """The number that stands for each category in a column of numbers, if that is clear."""
        found = {x: meaning(x) for x in self.categories}
        numbers = {
            x: n
            for x, n in found.items()
            if not isinstance(n, (str, bool))
            and (is_double(n) or (-(2**63) <= n < 2**63 and n % 1 == 0))
        }
        return dict(numbers) if len(set(numbers.values())) == len(numbers) else {}

    def _spellings(self, value: Value) -> set[str]:
        if self._are_truths:
            return {"true", "1", "1.0"} if meaning(value) else {"false", "0", "0.0"}
        forms = {str(value)}
        if value in self._numbers and str(value).isdigit() and f"{value}.0" not in self.categories:
            forms.add(f"{value}.0")
        if self._lowers:  # SQLite lowers only ASCII letters
            forms |= {case(x) for x in forms for case in (str.upper, str.title, str.capitalize)}
            forms = {x.encode().lower().decode() for x in forms if x.lower() in forms}
        return forms | {normalize("NFD", x) for x in forms if self.reading.from_file}

    def _among_texts(self, values: Iterable[Value]) -> str:
        cell = f"lower({self.cell})" if self._are_truths or self._lowers else self.cell
        return _texts(f'{cell} COLLATE "binary"', (x for v in values for x in self._spellings(v)))

    def among(self, values: Sequence[Value]) -> str:
        test = self._among_texts(values)
        if self._lowers and {*values} & {x.lower() for x in (*MISSING, *self.reading.missing)}:
            test += f" AND {self.present()}"
        if not self._numbers:
            return test
        numbers = [self._numbers[x] for x in values if x in self._numbers]
        stored = _Numbers(self.stored, (), Reading()).among(numbers)
        return f"CASE WHEN {_is_text(self.stored)} THEN {test} ELSE {stored} END"

    def unfit(self) -> list[str]:
        tests, cell, other = [], self.cell, f"NOT ({self._among_texts(self.categories)})"
        if not (self._are_truths or self._numbers):
            tests.append(f"typeof({self.stored}) IN ('integer', 'real')")
        if not self.reading.from_file:
            return tests
        rare = ", ".join(str(ord(x)) for x in PADDING if x not in f"\0{_SPACES}")
        tests += [f"unicode({end}) IN ({rare})" for end in (cell, f"substr({cell}, -1)")]
        if self.reading.case is None and not self._are_truths:  # as in `predict`, Yes is not yes
            lower = (str(x).encode().lower().decode() for x in self.categories)
            tests.append(f"{_texts(f'lower({cell})', lower)} AND {other} AND {self.present()}")
        capitals = {x.upper() for value in self.categories for x in str(value) if not x.isascii()}
        if self._lowers and (odd := sorted(filter(str.isupper, capitals))):
            found = f"{cell} GLOB '*[{''.join(odd)}]*'"
            tests.append(f"typeof({self.stored}) = 'text' AND {found} AND {other}")
        return tests


class _Numbers(SqlColumn):
    """Integers, doubles or booleans. A double means its shortest decimal, as in `predict`."""

    @property
    def name(self) -> str:
        """The value, or NULL for a number that meant no value.

        Stripped of its column's affinity, a text such as NA sorts above infinity in SQLite.
        """
        name = self.stored
        for number in missing_numbers(self.reading):
            name = f"NULLIF({name}, {comparand(from_float(number))})"
        return f"+{name}" if self.reading.from_file and name == self.stored else name

    def unfit(self) -> list[str]:
        name = self.stored
        return [
            f"typeof({name}) = 'text'" + f" AND NOT ({self.is_gap})" * self.reading.from_file,
            f"typeof({name}) LIKE 'DECIMAL%' AND length(CAST({name} AS TEXT)) > 16",
        ]

    def present(self) -> str:
        return f"{self.name} < {INFINITY}"  # DuckDB sorts NaN, which is missing, above infinity

    def above(self, threshold: Fraction) -> str:
        return f"{self.compare('>', threshold)} AND {self.present()}"

    def not_among(self, values: Sequence[Value]) -> str:
        # DuckDB will not order a boolean against a double without the cast.
        name = self.name if self.reading.from_file else f"CAST({self.name} AS DOUBLE)"
        return f"NOT ({self.among(values)}) AND {name} < {INFINITY}"

    def _by_type(self, on_doubles: str, on_integers: str) -> str:
        """Past 2^53 no one test serves both: DuckDB rounds an integer to meet a double."""
        floats = f"typeof({self.name}) IN ('real', 'DOUBLE', 'FLOAT')"
        return f"({floats} AND {on_doubles} OR NOT {floats} AND {on_integers})"

    def among(self, values: Sequence[Value]) -> str:
        numbers = cast(Sequence[Rational], values)
        integers = [x for x in numbers if x.denominator == 1 and abs(int(x)) < _WIDEST_INTEGER]
        doubles = [x for x in numbers if is_double(x)]
        if odd := set(numbers).difference(integers, doubles):
            refuse(f"the category {quoted(min(odd))} of {self.stored} is no integer and no double")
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


class _Times(SqlColumn):
    """Times of day, compared as ISO text.

    Less its trailing zeros, every spelling of a moment is the same, and sorts in order of time.
    """

    @property
    def _value(self) -> str:
        gap = f"CASE WHEN {self.is_gap} THEN NULL ELSE {self.cell} END"
        return gap if self.reading.from_file else self.cell

    @property
    def _iso(self) -> str:
        return f"CASE WHEN {self.cell} LIKE '_:%' THEN '0' ELSE '' END || {self._value}"

    def _spelled(self, seconds: Value) -> str:
        return time_text(cast(Rational, seconds))

    def among(self, values: Sequence[Value]) -> str:
        spellings = [f"rtrim('{self._spelled(x)}', '{_DATE_PADDING}')" for x in values]
        return _one_of(f"rtrim({self._iso}, '{_DATE_PADDING}')", spellings)

    def compare(self, sign: str, threshold: Fraction) -> str:
        return f"rtrim({self._iso}, '{_DATE_PADDING}') {sign} '{self._spelled(threshold)}'"

    def unfit(self) -> list[str]:
        return [f"{self._iso} NOT LIKE '__:__%'", f"ltrim({self._value}, '0123456789:.') <> ''"]


class _Dates(_Times):
    """Dates. DuckDB writes a moment with a zone in local time, so that one is compared as it is."""

    @property
    def _iso(self) -> str:
        return f"replace({self._value}, 'T', ' ')"

    @property
    def _is_zoned(self) -> str:
        return f"typeof({self.stored}) = 'TIMESTAMP WITH TIME ZONE'"

    def _spelled(self, seconds: Value) -> str:
        spelling = date_text(cast(Rational, seconds))
        if not re.fullmatch(r"\d{4}-[-\d :.]+", spelling):
            refuse(f"{self.stored} is compared with {spelling}, which is no SQL date")
        return spelling

    def _in_utc(self, seconds: Value) -> str:
        spelling = self._spelled(seconds)
        return f"'{spelling}{' 00:00:00' * (' ' not in spelling)}+00'"

    def among(self, values: Sequence[Value]) -> str:
        stored = [self._in_utc(x) for x in values if cast(Rational, x) * 10**6 % 1 == 0]
        zoned = _one_of(self.stored, stored)
        return f"CASE WHEN {self._is_zoned} THEN {zoned} ELSE {super().among(values)} END"

    def compare(self, sign: str, threshold: Fraction) -> str:
        zoned, plain = (
            f"{self.stored} {sign} {self._in_utc(threshold)}",
            super().compare(sign, threshold),
        )
        return f"CASE WHEN {self._is_zoned} THEN {zoned} ELSE {plain} END"

    def unfit(self) -> list[str]:
        value = self._value
        zone = f"ltrim(substr({value}, 11), '0123456789T:. ')"
        return [
            f"NOT ({value} LIKE '____-__-__' OR {value} LIKE '____-__-_____:__%')",
            f"{zone} NOT IN ('', 'Z', '+00', '+00:00') AND NOT {self._is_zoned}",
        ]


def _absent(name: str, categories: Collection[Value]) -> str:
    """True if SQLite, finding no such column, has read its quoted name as a string."""
    written, other_case = (text(n, '"') for n in (name, name.encode().swapcase().decode()))
    if other_case != written:
        return f"{written} <> {other_case}"  # one column, but two strings
    if name in categories:
        refuse(f"the column {written} has its own name as a category; give a table's name too")
    return f"typeof({written}) = 'text' AND CAST({written} AS TEXT) = {text(name)}"


def _column(feature: Feature, tree: Tree, table: str | None) -> tuple[SqlColumn, str]:
    name = ".".join(text(part, '"') for part in (table, feature.name) if part is not None)
    categories = tree.tested[feature.name]
    if len({isinstance(value, str) for value in categories}) > 1:
        refuse(f"the categories of {name} mix text and numbers")
    labels = any(isinstance(value, str) for value in categories)
    sort = {Kind.DATE: _Dates, Kind.TIME: _Times}.get(feature.kind, _Labels if labels else _Numbers)
    column = sort(name, categories, tree.reading)
    absent = [] if table or sort is _Numbers else [_absent(feature.name, categories)]
    return column, " OR ".join(column.unfit() + absent)


def _folded(name: str) -> bytes:
    return name.encode(errors="surrogatepass").lower()  # SQL ignores the case of ASCII letters only


def sql_columns(tree: Tree, table: str | None) -> dict[str, tuple[SqlColumn, str]]:
    """The columns that the tree tests, by name, each with a test for what cannot be read."""
    spellings = Counter(_folded(feature.name) for feature in tree.features)
    for name in tree.tested:
        if spellings[_folded(name)] > 1:
            refuse(f"the column {name!r} differs from another only in letter case")
    return {name: _column(tree.feature(name), tree, table) for name in tree.tested}
