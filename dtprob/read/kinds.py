"""Telling what a column of text holds, and refusing to guess."""

from collections.abc import Collection, Sequence
from functools import cached_property
from unicodedata import normalize

import numpy as np
from attrs import evolve, frozen

from dtprob.data.column import Column, Keys, Kind
from dtprob.errors import DataError
from dtprob.read import bulk, notation
from dtprob.read.dates import date_column, resembles_date
from dtprob.read.grid import Grid, Spellings, TextColumn
from dtprob.read.numbers import (
    are_fractions,
    fraction_column,
    number_column,
    plain_numbers,
    readings,
    two_readings,
)
from dtprob.read.options import DECIMALS, Options, option, shown

_MANY = 20
"""More amounts than this are no list of categories, even if their units differ."""


@frozen(eq=False)
class Reader:
    """Makes exact columns from a grid."""

    grid: Grid
    options: Options

    def column(self, source: TextColumn, kind: Kind | None = None) -> Column:
        """The column as `kind`, or else as the file declares it, or else as its cells show."""
        if source.unreadable:
            raise DataError(
                f"column {source.name!r} holds {shown(source.unreadable)}, which a tree cannot "
                f"use; pass {option('ignore', source.name)}"
            )
        if kind is None and source.name in self.options.numeric:
            kind = Kind.NUMERIC
        doubles = source.cells.dtype == np.float64 and kind in (None, Kind.NUMERIC)
        if doubles and not self.options.missing and not np.isinf(source.cells).any():
            return Column(source.name, Kind.NUMERIC, source.cells)
        if kind in (None, Kind.NUMERIC) and (keys := self._in_bulk(source)) is not None:
            return Column(source.name, Kind.NUMERIC, keys)
        spellings = self._spellings(source)
        match kind or source.declared:
            case Kind.CATEGORICAL:
                return self._categories(spellings, source)
            case Kind.NUMERIC:
                return self._required_numbers(spellings, source)
            case Kind.DATE:
                return date_column(spellings, self.options.date_order)
        return self._inferred(spellings, source)

    def known_column(self, source: TextColumn, kind: Kind) -> Column:
        """The column of a feature that a tree knows.

        A few rows cannot show whether the category 7 was text in training, as it is beside 007.
        So it stays text, which the tree matches to its own categories, be they text or numbers.
        """
        if kind is Kind.CATEGORICAL and source.declared is not Kind.NUMERIC:
            spellings = self._spellings(source)
            if spellings.texts and all(map(notation.PLAIN.fullmatch, spellings.texts)):
                return spellings.ranked(kind, spellings.texts)
        return self.column(source, kind)

    def _in_bulk(self, source: TextColumn) -> Keys | None:
        typed = source.declared is None and not source.text and self.options.decimal != ","
        if not typed or len(source.cells) < bulk.MIN_ROWS:
            return None
        return bulk.bulk_doubles(source.cells, self._missing(source))

    def _spellings(self, source: TextColumn) -> Spellings:
        return Spellings.of(source, self.grid.rows, self._missing(source))

    def _missing(self, source: TextColumn) -> Collection[str]:
        # A format that declares categories has a missing value of its own, so its NA is a label.
        usual = {""} if source.declared is Kind.CATEGORICAL else notation.MISSING
        return (usual - set(self.options.keep)) | notation.with_padded_zeros(self.options.missing)

    def _inferred(self, spellings: Spellings, source: TextColumn) -> Column:
        texts, name = spellings.texts, source.name
        either = f"pass {option('numeric', name)} or {option('categorical', name)}"
        if (numbers := self._numbers(spellings, source)) is not None:
            if source.text and numbers:
                raise spellings.error(0, f"is a number stored as text; {either}")
            if any(map(notation.LEADING_ZERO.match, numbers)):
                i = next(i for i, text in enumerate(numbers) if notation.LEADING_ZERO.match(text))
                raise spellings.error(i, f"has a leading zero, as a code would; {either}")
            return number_column(spellings, numbers, Kind.NUMERIC)
        if are_fractions(texts) and any("." in text for text in texts):  # alone, 1/2 may be a day
            return fraction_column(spellings)
        if spellings.are_mostly(list(map(resembles_date, texts))):
            return date_column(spellings, self.options.date_order)
        if spellings.are_mostly(list(map(notation.resembles_number, texts))):
            raise _not_a_number(spellings, self._decimals)
        units = [notation.split_unit(text)[1] for text in texts]
        alike = len(set(units) - {""}) == 1 and len(set(texts)) > 1
        if (alike or len(texts) > _MANY) and spellings.are_mostly(list(map(bool, units))):
            i = next(i for i, unit in enumerate(units) if unit)
            raise spellings.error(i, f"is a number with a unit; {either}")
        for i, text in enumerate(texts):
            if notation.SHEET_ERROR.fullmatch(text) and text not in self.options.keep:
                raise spellings.error(i, f"is a spreadsheet error; {spellings.remedies(i)}")
        return self._labels(spellings)

    def _required_numbers(self, spellings: Spellings, source: TextColumn) -> Column:
        if source.name in self.options.numeric:
            spellings = _without_unit(spellings)
        if (numbers := self._numbers(spellings, source)) is not None:
            return number_column(spellings, numbers, Kind.NUMERIC)
        if are_fractions(spellings.texts):
            return fraction_column(spellings)
        raise _not_a_number(spellings, "." if source.declared is Kind.NUMERIC else self._decimals)

    def _categories(self, spellings: Spellings, source: TextColumn) -> Column:
        """Numbers, if that loses no distinction and no leading zero; else text."""
        try:
            numbers = self._numbers(spellings, source)
            if numbers is not None and not any(map(notation.LEADING_ZERO.match, numbers)):
                column = number_column(spellings, numbers, Kind.CATEGORICAL)
                if len(column.distinct) == len(set(spellings.texts)):
                    return column
        except DataError:
            pass  # in doubt or out of range as a number, but sound as a label
        return self._labels(spellings)

    def _labels(self, spellings: Spellings) -> Column:
        if self.options.case == "lower":
            spellings = evolve(spellings, texts=[text.lower() for text in spellings.texts])
        if self.options.case != "keep":
            _check_lookalikes(spellings)
        return spellings.ranked(Kind.CATEGORICAL, spellings.texts)

    def _numbers(self, spellings: Spellings, source: TextColumn) -> Sequence[str] | None:
        if source.declared is Kind.NUMERIC:
            return notation.all_plain(spellings.texts, ".")
        numbers = plain_numbers(spellings, self._decimals, self._settle)
        if numbers is not None and numbers is not spellings.texts and not self.options.decimal:
            _check_commas(spellings, self.grid.separator)
        return numbers

    @property
    def _decimals(self) -> Sequence[str]:
        return self.options.decimal or DECIMALS

    def _settle(self, mark: str) -> str | None:
        """The decimal mark, for a column in which `mark` might also group thousands."""
        if self.grid.separator != ";" and mark == ".":
            return None if "," in self._proven else "."
        return next(iter(self._proven)) if len(self._proven) == 1 else None

    @cached_property
    def _proven(self) -> set[str]:
        """The decimal marks that some column of numbers cannot be read without."""
        typed = (self._spellings(c) for c in self.grid.columns if c.declared is None)
        found = [set(readings(spellings.texts, DECIMALS)) for spellings in typed]
        return {mark for marks in found if len(marks) == 1 for mark in marks}


def _not_a_number(spellings: Spellings, decimals: Sequence[str]) -> DataError:
    """The error for the first text that is no number under the mark that most of them use."""
    strays = {
        decimal: [i for i, text in enumerate(spellings.texts) if not notation.plain(text, decimal)]
        for decimal in decimals
    }
    decimal = min(strays, key=lambda mark: len(strays[mark]))
    i = strays[decimal][0]
    if notation.is_number(spellings.texts[i]):
        return spellings.error(
            i,
            f"is not a number where the decimal mark is {decimal!r}; mend it, "
            f"or pass {option('categorical', spellings.name)}",
        )
    what = "a finite number" if notation.INFINITY.fullmatch(spellings.texts[i]) else "a number"
    return spellings.error(i, f"is not {what}; {spellings.remedies(i)}")


def _check_lookalikes(spellings: Spellings) -> None:
    """Refuse two labels that are probably one, typed in two ways."""
    first: dict[str, int] = {}
    for i, text in enumerate(spellings.texts):
        j = first.setdefault(normalize("NFKC", text).lower().removesuffix("."), i)
        if (other := spellings.texts[j]) != text:
            how, remedy = "letter width or a full stop", "mend it"
            if other.lower() == text.lower():
                how, remedy = "letter case", f"pass {option('case', 'lower')}"
            raise spellings.error(
                i,
                f"differs only in {how} from {shown(other)} in row {spellings.row(j)}; "
                f"{remedy} if they are the same, or pass {option('case', 'keep')} if not",
            )


def _check_commas(spellings: Spellings, separator: str | None) -> None:
    """Refuse commas in numbers where the rest of the column is no evidence of their meaning."""
    texts = spellings.texts
    typed = [i for i, text in enumerate(texts) if "," in text]
    found = readings([texts[i] for i in typed], DECIMALS)
    if typed and separator is None and len(found) == 2:  # a sheet's stored numbers have no mark
        raise two_readings(spellings, typed[0], found["."][0], found[","][0])
    stored = separator is None and any("." in t and notation.PLAIN.fullmatch(t) for t in texts)
    if "." not in found and (stored or separator == ","):  # "1,2" may well be a list
        raise spellings.error(
            typed[0],
            f"is a number only with {option('decimal', ',')}; pass that, "
            f"or {option('categorical', spellings.name)}",
        )


def _without_unit(spellings: Spellings) -> Spellings:
    """The numbers alone, if no two have different units."""
    parts = list(map(notation.split_unit, spellings.texts))
    first = next((unit for _, unit in parts if unit), "")
    for i, (_, unit) in enumerate(parts):
        if unit not in ("", first):
            raise spellings.error(i, f"is not in {first!r}, as the numbers above it are")
    return evolve(spellings, texts=[number for number, _ in parts])
