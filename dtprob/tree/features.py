"""What a tree remembers of a column, and how its names and values are written."""

import json
import re

import numpy as np
from attrs import frozen

from dtprob.data import Column, Kind
from dtprob.data.dates import date_text
from dtprob.exact import rational_text
from dtprob.probability import Value

_AMBIGUOUS = re.compile(r'^$|^\s|\s$|[,{}"]|: | -> | (and|or) |^(missing|otherwise)$')


def value_text(value: Value) -> str:
    """A value with no rounding and no quoting.

    >>> from fractions import Fraction
    >>> value_text(Fraction(5, 2)), value_text(True), value_text("a, b")
    ('2.5', 'True', 'a, b')
    """
    return str(value) if isinstance(value, (str, bool)) else rational_text(value)


def quoted(value: Value) -> str:
    """As `value_text`, but in quotes if it could be misread in a rule or would upset a terminal.

    >>> print(quoted("red"), quoted("a, b"), quoted("two\\nlines"))
    red "a, b" "two\\nlines"
    """
    text = value_text(value)
    if text.isprintable() and not _AMBIGUOUS.search(text):
        return text
    escaped = (json.dumps(c, ensure_ascii=not c.isprintable())[1:-1] for c in text)
    return f'"{"".join(escaped)}"'


@frozen
class Feature:
    """A column's name and kind, and whether the training rows had missing values in it."""

    name: str
    kind: Kind
    has_missing: bool = False

    @staticmethod
    def of(column: Column) -> "Feature":
        """The description of a training column."""
        # Without any value, a column's kind could only come from rows that do not count.
        empty = column.has_missing and np.isnan(column.keys).all()
        return Feature(column.name, Kind.NUMERIC if empty else column.kind, column.has_missing)

    def text(self, value: Value) -> str:
        """One of this feature's values or thresholds, as a rule shows it."""
        if self.kind is Kind.DATE and not isinstance(value, str):
            return date_text(value)
        return quoted(value)
