"""The rounded estimate of the errors of a subtree that is raised to take more rows."""

from __future__ import annotations

import math

import numpy as np
from attrs import frozen

from dtprob.data.column import Index
from dtprob.engine.growth.estimates import Estimator
from dtprob.engine.growth.routing import Router
from dtprob.engine.search.arrays import Array
from dtprob.engine.search.bounds import MIN_WEIGHT
from dtprob.engine.search.encode import ROUNDOFF
from dtprob.tree import Node
from dtprob.tree.splits import EVERY_BRANCH


@frozen(eq=False)
class Subtree:
    """A pruned node, with rounded figures. `counts` is its weight for each label."""

    node: Node
    router: Router | None
    children: tuple[Subtree, ...]
    counts: dict[int, float]
    errors: float
    n_leaves: int


def with_more_rows(
    labels: Array, estimator: Estimator, root: Subtree, rows: Index, weights: Array
) -> float:
    """The estimate once `rows` join those already there. Only the leaves they reach are visited.

    No missing value may be shared. `weights` has every row of the table.
    """
    errors = root.errors
    stack: list[tuple[Subtree | None, Index]] = [(root, rows)]
    while stack:
        subtree, rows = stack.pop()
        if subtree is None or subtree.router is None:
            counts, before = ({}, 0) if subtree is None else ({**subtree.counts}, subtree.errors)
            for y, w in zip(labels[rows].tolist(), weights[rows].tolist(), strict=True):
                counts[y] = counts.get(y, 0) + w
            errors += estimator.of_counts(counts) - before
        else:
            stack += [(_child(subtree, i), rows[own]) for i, own in subtree.router(rows)]
    return errors


def refilled(
    labels: Array, estimator: Estimator, root: Subtree, rows: Index, weights: Array
) -> tuple[float, float, int]:
    """The estimate for just these rows, a bound on the error of their shares, and their leaves.

    More rows change the shares of missing values, so this starts afresh.
    """
    errors, total_slop, n_leaves = 0.0, 0.0, 0
    stack: list[tuple[Subtree | None, Index, Array, Array]]
    stack = [(root, rows, weights, np.zeros(len(rows)))]
    while stack:
        subtree, rows, weights, slop = stack.pop()
        if subtree is None or subtree.router is None:
            counts = np.bincount(labels[rows], weights).tolist()
            errors += estimator.errors(total := sum(counts), total - max(counts))
            total_slop, n_leaves = total_slop + float(slop.sum()), n_leaves + 1
            continue
        groups = dict(subtree.router(rows))
        shared = groups.pop(EVERY_BRANCH, None)
        parts = [(_child(subtree, i), rows[at], weights[at], slop[at]) for i, at in groups.items()]
        if shared is None:
            stack += parts
            continue
        sums = [(float(w.sum()), float(e.sum())) for *_, w, e in parts]
        known, known_slop = map(sum, zip(*sums, strict=True))
        rounding = (2 * len(rows) + 16) * ROUNDOFF
        rows, weights, slop = rows[shared], weights[shared], slop[shared]
        for (child, *own), (weight, weight_slop) in zip(parts, sums, strict=True):
            share, doubt = weight / known, weight_slop / weight + known_slop / known + rounding
            if not (doubt < 2.0**-10 and weight > MIN_WEIGHT and share > MIN_WEIGHT):
                return 0.0, math.inf, 0
            theirs = rows, weights * share, (slop + weights * doubt) * (share * 1.01)
            joined: list[Array] = [np.concatenate(pair) for pair in zip(own, theirs, strict=True)]
            stack.append((child, joined[0], joined[1], joined[2]))
    return errors, total_slop, n_leaves


def _child(subtree: Subtree, route: int) -> Subtree | None:
    return subtree.children[route] if route < len(subtree.children) else None
