"""Verdicts, and the words in which they are given."""

from __future__ import annotations

from decimal import Context
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

from attrs import frozen

from dtprob.data import Kind
from dtprob.exact import Bits, Quotient, rational, rational_text
from dtprob.oracle.fitted import Label, Question
from dtprob.oracle.impurity import Loss
from dtprob.oracle.table import Table
from dtprob.probability import as_value
from dtprob.tree import Feature
from dtprob.tree.features import quoted


class _Word(StrEnum):
    def __repr__(self) -> str:
        return repr(self.value)


class Verdict(_Word):
    """What the audit makes of one node."""

    OPTIMAL = "optimal"
    TIED = "tied"
    ROUNDING = "rounding"
    CONVENTION = "convention"
    UNSUPPORTED = "unsupported"
    FAULT = "fault"


class FaultKind(_Word):
    """What is wrong with a node."""

    SUBOPTIMAL_SPLIT = "suboptimal_split"
    EARLY_STOP = "early_stop"
    PURE_SPLIT = "pure_split"
    EMPTY_BRANCH = "empty_branch"
    WRONG_LEAF = "wrong_leaf"
    WRONG_COUNT = "wrong_count"
    LIMIT_EXCEEDED = "limit_exceeded"
    WRONG_PRUNING = "wrong_pruning"
    WRONG_PREDICTION = "wrong_prediction"


@frozen
class Difference:
    """One gain ratio less another, held exactly."""

    larger: Quotient
    smaller: Quotient

    def __float__(self) -> float:
        return float(round(self.larger, 60) - round(self.smaller, 60))

    def __str__(self) -> str:
        return f"{self.larger} - {self.smaller}"


class Cut(NamedTuple):
    """A split that the audit found, and the loss that it leaves.

    A threshold lies between the keys `below` and `above`; `groups` are keys of categories; with
    neither, present values go against missing ones.
    """

    loss: Loss
    feature: int
    below: float | None = None
    above: float | None = None
    groups: tuple[tuple[float, ...], ...] | None = None
    missing: int | None = None
    barred_by: str | None = None
    """The library's rule that keeps it from a split which the textbook allows."""

    def question(self, table: Table) -> Question:
        """The split as a test, with a threshold at the midpoint."""
        column, seen = table.columns[self.feature], table.seen[self.feature]
        if self.groups is not None:
            groups = tuple(tuple(map(column.value, group)) for group in self.groups)
            return Question(self.feature, groups=groups, missing=self.missing)
        if self.below is None or self.above is None:
            return Question(self.feature, missing=1)
        threshold = Fraction(column.number(self.below) + column.number(self.above), 2)
        if seen is not column and not self.barred_by:
            # A cast can carry a value across the midpoint.
            low, high = (seen.keys[(column.keys == k).argmax()] for k in (self.below, self.above))
            if not low <= seen.key_at_most(threshold) < high:
                return Question(self.feature, float(low), missing=self.missing)
        return Question(self.feature, threshold, missing=self.missing)


@frozen
class Ruling:
    """A verdict with its grounds. A convention has the `kind` that it would be as a fault."""

    verdict: Verdict
    kind: FaultKind | None = None
    found: str | None = None
    expected: str | None = None
    shortfall: Any = None
    reason: str | None = None
    ties: tuple[Cut, ...] = ()

    @property
    def is_fault(self) -> bool:
        """Whether the verdict is `fault`."""
        return self.verdict is Verdict.FAULT


OPTIMAL = Ruling(Verdict.OPTIMAL)

ROUNDED = "rounding"
"""In place of a rule's name: floating point may have gone either way."""


def fault(
    kind: FaultKind, found: str, expected: str, shortfall: Any = 0, excuse: str | None = None
) -> Ruling:
    """A departure from the textbook. It is a fault unless rounding or a named rule excuses it."""
    if excuse is None:
        return Ruling(Verdict.FAULT, kind, found, expected, shortfall)
    if excuse == ROUNDED:
        return Ruling(Verdict.ROUNDING, kind, found, expected, shortfall)
    return Ruling(Verdict.CONVENTION, kind, found, expected, shortfall, excuse)


def unsupported(reason: str) -> Ruling:
    """A node that cannot be judged."""
    return Ruling(Verdict.UNSUPPORTED, reason=reason)


def worse(one: Ruling, other: Ruling) -> Ruling:
    """The graver of two rulings on a node, or the first if they are equally grave."""
    if other is OPTIMAL:
        return one
    return max(one, other, key=lambda ruling: list(Verdict).index(ruling.verdict))


def number_text(x: Any) -> str:
    """An exact number as it is, if that is short, and else to 12 digits.

    >>> number_text(Fraction(1, 3)), number_text(Fraction(10**30 + 1, 3 * 10**30))
    ('1/3', 'about 0.333333333333')
    """
    if isinstance(x, float):
        return repr(x).removesuffix(".0")
    exact = x.as_fraction() if isinstance(x, (Bits, Quotient)) else x
    if isinstance(exact, (int, Fraction)):
        text = rational_text(exact)
        if len(text) <= 20:
            return text
        return f"about {Context(prec=12).divide(exact.numerator, exact.denominator).normalize():g}"
    return f"about {float(x):.12g}"


def label_text(label: Label | None) -> str:
    """A class or a category, as a report shows it."""
    return "nothing" if label is None else quoted(as_value(label))


_OPPOSITE = {"<=": ">", "<": ">=", ">": "<=", ">=": "<"}


def branch_text(table: Table, question: Question, branch: int = 0) -> str:
    """What a row meets to take one branch of a question."""
    column = table.columns[table.position(question.feature)]
    name = quoted(column.name)
    if question.groups is not None:
        group = [label_text(label) for label in question.groups[branch]]
        if not group:
            return f"{name} is missing"
        text = f"{name} = {group[0]}" if len(group) == 1 else f"{name} in {{{', '.join(group)}}}"
    elif question.threshold is None:
        return f"{name} is {'missing' if branch else 'present'}"
    else:
        kind = Kind.DATE if column.kind is Kind.DATE else Kind.NUMERIC
        operator = _OPPOSITE[question.operator] if branch else question.operator
        text = f"{name} {operator} {Feature(name, kind).text(rational(question.threshold))}"
    takes_missing = question.missing == branch and column.has_missing and not question.surrogates
    return text + " or missing" * takes_missing


def split_text(table: Table, question: Question) -> str:
    """A question in a few words."""
    if question.n_branches == 2:
        return branch_text(table, question)
    name = quoted(table.columns[table.position(question.feature)].name)
    return f"{name} in {question.n_branches} branches"


class OutOfBudgetError(Exception):
    """A search through ties went on too long, so its node is `unsupported`."""
