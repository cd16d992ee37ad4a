"""Sending the training rows through a fitted tree."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from dtprob.data import Column, Kind
from dtprob.data.column import Keys
from dtprob.errors import DataError
from dtprob.exact import rational
from dtprob.oracle.fitted import SHARE, Amount, Claim, Question, preorder
from dtprob.oracle.impurity import merged
from dtprob.oracle.table import Index, Rows, Table, doubles
from dtprob.spec.conventions import shares

OPEN = -1
"""The route of a row that a question does not place."""


def answers(table: Table, question: Question, index: Index) -> Index:
    """Each row's branch by the question's own feature, or `OPEN`."""
    feature = table.position(question.feature)
    column = table.seen[feature]
    if question.groups is not None:
        column, find = table.columns[feature], table.category_of(feature)
        branch = {find(label): i for i, group in enumerate(question.groups) for label in group}
        places = np.searchsorted(column.distinct, column.keys[index]).tolist()
        return np.array([branch.get(place, OPEN) for place in places], np.intp)
    keys, threshold = column.keys[index], question.threshold
    if threshold is None:
        return np.where(np.isnan(keys), OPEN, 0)
    if column.kind is Kind.CATEGORICAL:
        raise DataError(f"the model has a threshold on {column.name!r}, which holds categories")
    high = _above(column, keys, threshold, question.operator in ("<", ">="))
    if table.profile.slack:  # the library's own subtraction decides, so it is done in doubles
        with np.errstate(over="ignore"):
            high &= doubles(column)[index] - float(threshold) >= float(table.profile.slack)
    routes = (high if question.operator[0] == "<" else ~high).astype(np.intp)
    if column.has_missing:
        routes[np.isnan(keys)] = OPEN
    return routes


def _above(column: Column, keys: Keys, threshold: Amount, or_at: bool) -> NDArray[np.bool_]:
    if column.levels is None and isinstance(threshold, float):
        limit = threshold
    else:
        limit = column.key_at_most(exact := rational(threshold))
        on_a_key = limit >= 0 if column.levels is not None else math.isfinite(limit)
        or_at = or_at and on_a_key and column.number(limit) == exact
    return keys >= limit if or_at else keys > limit


def divide(rows: Rows, question: Question) -> list[Rows]:
    """The rows of each branch. A row that the question leaves open is in none."""
    table, branches = rows.table, range(question.n_branches)
    routes = answers(table, question, rows.index)
    for surrogate in question.surrogates:
        routes = np.where(routes == OPEN, answers(table, surrogate, rows.index), routes)
    if isinstance(question.missing, int):
        if question.groups is not None or table.seen[table.position(question.feature)].has_missing:
            routes[routes == OPEN] = question.missing
    elif (question.missing or table.profile.missing) == SHARE and OPEN in routes:
        return _shared(_parts(rows, routes, branches), rows.where(routes == OPEN))
    return _parts(rows, routes, branches)


def known_parts(rows: Rows, question: Question) -> list[Rows]:
    """The rows that the question's own feature sends down each branch."""
    return _parts(rows, answers(rows.table, question, rows.index), range(question.n_branches))


def _parts(rows: Rows, routes: Index, branches: range) -> list[Rows]:
    if len(branches) <= 2:
        return [rows.where(routes == i) for i in branches]
    order = np.argsort(routes, kind="stable")
    _, *runs = np.split(order, np.searchsorted(routes[order], branches))
    weights = rows.shared
    return [
        Rows(rows.table, rows.index[run], rows.scale, weights and [weights[i] for i in run])
        for run in runs
    ]


def _shared(parts: list[Rows], unknown: Rows) -> list[Rows]:
    filled = [part for part in parts if len(part)]
    if not filled:
        return parts
    sizes, _ = shares([part.total for part in filled])
    whole, size_of = sum(sizes), dict(zip(filled, sizes, strict=True))

    def with_share(part: Rows) -> Rows:
        weights = [w * whole for w in part.weights] + [w * size_of[part] for w in unknown.weights]
        common = math.gcd(part.scale * whole, *weights)
        index = np.concatenate([part.index, unknown.index])
        return Rows(part.table, index, part.scale * whole // common, [w // common for w in weights])

    return [with_share(part) if len(part) else part for part in parts]


def same_split(rows: Rows, one: Question, other: Question) -> bool:
    """Whether two questions ask of one feature, and divide the rows alike in some order."""
    table = rows.table
    if table.position(one.feature) != table.position(other.feature):
        return False
    parts = divide if table.profile.missing == "both_sides" else known_parts
    first, second = ({p.index.tobytes() for p in parts(rows, q) if len(p)} for q in (one, other))
    return first == second


@frozen(eq=False)
class Replay:
    """A tree with the rows, depth and parent of each node. `order` has parents first."""

    nodes: Sequence[Claim]
    order: list[int]
    rows: list[Rows]
    depths: list[int]
    parents: list[int]

    @staticmethod
    def of(table: Table, nodes: Sequence[Claim]) -> Replay:
        """The table's rows, sent down from the root."""
        order = preorder(nodes)
        rows, depths, parents = [table.root] * len(nodes), [0] * len(nodes), [-1] * len(nodes)
        for i in order:
            if question := nodes[i].question:
                for child, part in zip(nodes[i].children, divide(rows[i], question), strict=True):
                    rows[child], depths[child], parents[child] = part, depths[i] + 1, i
        replay = Replay(nodes, order, rows, depths, parents)
        for i in reversed(order):  # adding up the children's counts saves going through the rows
            parts = replay.parts(i)
            if parts and sum(map(len, parts)) == len(rows[i]) and not any(p.shared for p in parts):
                rows[i].counts = merged(part.counts for part in parts)
        return replay

    def parts(self, node: int) -> list[Rows]:
        """The rows of a node's children."""
        return [self.rows[child] for child in self.nodes[node].children]

    @property
    def leaves(self) -> list[int]:
        """The leaves, from left to right."""
        return [i for i in self.order if not self.nodes[i].children]
