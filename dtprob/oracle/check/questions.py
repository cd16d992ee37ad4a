"""A library's `Question`: how it divides rows, and its twin among dtprob's own splits."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import singledispatch

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from dtprob.data import Column, Kind
from dtprob.data.column import Index, Keys
from dtprob.errors import DataError
from dtprob.exact import rational
from dtprob.oracle.check.table import LibraryTable, doubles
from dtprob.oracle.fitted import SHARE, Amount, Label, Question
from dtprob.probability import Value, as_value
from dtprob.spec.rows import Rows
from dtprob.tree import Categories, Presence, Split, Threshold
from dtprob.tree.splits import EVERY_BRANCH

OPEN = EVERY_BRANCH
"""The route of a row that a question does not place."""


def answers(table: LibraryTable, question: Question, index: Index) -> Index:
    """Each row's branch by the question's own feature, or `OPEN`."""
    column = table.cast[table.column(question.feature).name]
    if question.groups is not None:
        column, find = table.columns[column.name], table.category_of(column.name)
        branch = {find(label): i for i, group in enumerate(question.groups) for label in group}
        places, at = np.unique(
            np.searchsorted(column.distinct, column.keys[index]), return_inverse=True
        )
        return np.array([branch.get(place, OPEN) for place in places.tolist()], np.intp)[at]
    keys, threshold = column.keys[index], question.threshold
    if threshold is None:
        return np.where(np.isnan(keys), OPEN, 0)
    if column.kind is Kind.CATEGORICAL:
        raise DataError(f"the model has a threshold on {column.name!r}, which holds categories")
    if threshold != threshold:  # NaN, which fails every comparison
        return np.where(np.isnan(keys), OPEN, 1)
    high = above(column, keys, threshold, question.operator in ("<", ">="))
    if table.profile.slack and table.profile.slack_in_tests:  # subtracted in doubles, as there
        with np.errstate(over="ignore"):
            high &= doubles(column)[index] - float(threshold) >= float(table.profile.slack)
    routes = (high if question.operator[0] == "<" else ~high).astype(np.intp)
    if column.has_missing:
        routes[np.isnan(keys)] = OPEN
    return routes


def above(column: Column, keys: Keys, threshold: Amount, or_at: bool) -> NDArray[np.bool_]:
    """Which keys of a column are above a threshold, `or_at` it."""
    if column.levels is None and isinstance(threshold, float):
        limit = threshold
    else:
        limit = column.key_at_most(exact := rational(threshold))
        on_a_key = limit >= 0 if column.levels is not None else math.isfinite(limit)
        or_at = or_at and on_a_key and column.number(limit) == exact
    return keys >= limit if or_at else keys > limit


def divide(table: LibraryTable, rows: Rows, question: Question) -> list[Rows]:
    """The rows of each branch, with the bounds that a monotone feature passes down."""
    parts = _routed(table, rows, question)
    if not (table.monotone and (way := direction(table, question)) and all(map(len, parts))):
        return parts
    sides = rows.bounds.below(way, *(part.value(table.statistic) for part in parts[:2]))
    return [evolve(part, bounds=bounds) for part, bounds in zip(parts, sides, strict=False)]


@singledispatch
def branches(table: LibraryTable, rows: Rows, question: Question) -> list[Rows]:
    """`divide`, for parts that are to be judged in their turn. A scan looks up their counts."""
    return divide(table, rows, question)


def direction(table: LibraryTable, question: Question) -> int:
    """1 if the second branch may not predict less than the first, -1 if not more, or else 0."""
    way = table.monotone.get(table.column(question.feature).name, 0)
    return -way if is_flipped(question) else way


def _routed(table: LibraryTable, rows: Rows, question: Question) -> list[Rows]:
    """A row that the question leaves open is in no branch."""
    routes = answers(table, question, rows.index)
    for surrogate in question.surrogates:
        routes = np.where(routes == OPEN, answers(table, surrogate, rows.index), routes)
    if not isinstance(question.missing, int):
        share = (question.missing or table.profile.missing) == SHARE
        return rows.divide(routes, question.n_branches, share)
    if question.groups is not None or table.column(question.feature).has_missing:
        routes[routes == OPEN] = question.missing
    return rows.divide(routes, question.n_branches)


def scored_parts(table: LibraryTable, rows: Rows, question: Question) -> list[Rows]:
    """The rows of each branch that count in its score: all, or those that have a value."""
    if table.profile.missing == "both_sides" and table.profile.family == "cart":
        return divide(table, rows, question)
    return rows.divide(answers(table, question, rows.index), question.n_branches)


def same_split(table: LibraryTable, rows: Rows, one: Question, other: Question) -> bool:
    """Whether two questions ask of one feature, and divide the rows alike in some order."""

    def parts(question: Question) -> set[bytes]:
        return {part.index.tobytes() for part in scored_parts(table, rows, question) if len(part)}

    return table.column(one.feature) is table.column(other.feature) and parts(one) == parts(other)


def as_question(table: LibraryTable, rows: Rows, split: Split) -> Question:
    """A split of these rows, as the library would put it."""
    column, cast = table.columns[split.feature], table.cast[split.feature]
    missing: int | str | None = SHARE if split.missing is None else split.missing
    keys = column.keys[rows.index]
    if table.profile.family == "cart" and not (
        table.profile.missing == "both_sides" and np.isnan(keys).any()
    ):
        missing = None  # no row says where one would go
    groups = split.groups if isinstance(split, Categories) else None
    question = Question(table.positions[column.name], split.threshold, "<=", groups, missing)
    if split.threshold is not None and cast is not column:
        # A cast can carry a value across the midpoint.
        limit, seen = column.key_at_most(split.threshold), cast.keys[rows.index]
        low, high = seen[keys <= limit].max(), seen[keys > limit].min()
        if low < high and not low <= cast.key_at_most(split.threshold) < high:
            return evolve(question, threshold=float(low))
    return question


def as_split(table: LibraryTable, question: Question) -> Split:
    """The split that routes the table as the question does, but always with low values first."""
    column = table.column(question.feature)
    missing = question.missing if isinstance(question.missing, int) else None

    def value(label: Label) -> Value:
        place = table.category_of(column.name)(label)
        return as_value(label) if place is None else column.value(float(column.distinct[place]))

    if question.groups is not None:
        groups = tuple(tuple(map(value, group)) for group in question.groups)
        return Categories(column.name, groups, missing)
    if question.threshold is None:
        return Presence(column.name)
    flipped, index = is_flipped(question), table.root.index
    low = column.keys[index][answers(table, question, index) == flipped]
    threshold = column.number(float(low.max())) if len(low) else rational(question.threshold) - 1
    return Threshold(
        column.name, Fraction(threshold), None if missing is None else missing ^ flipped
    )


def is_flipped(question: Question) -> bool:
    """Whether high values take the first branch."""
    return question.threshold is not None and question.operator[0] == ">"


def as_questions(table: LibraryTable, rows: Rows, splits: Iterable[Split]) -> list[Question]:
    """`as_question` of each split."""
    return [as_question(table, rows, split) for split in splits]
