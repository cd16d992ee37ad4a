"""C4.5's pruning, with floats to settle every comparison that is not close.

`dtprob.spec.c45_pruning` is the specification, and settles the rest.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from dtprob.engine.growth.estimates import Estimator
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.raising import Subtree, refilled, with_more_rows
from dtprob.engine.growth.routing import Router, router_of
from dtprob.engine.search.arrays import Array
from dtprob.engine.search.encode import double
from dtprob.recursion import Recursive, unwind
from dtprob.spec.c45_pruning import leaf_tallies, refill, widened
from dtprob.spec.error_bound import no_worse
from dtprob.spec.rows import Rows
from dtprob.spec.rules import C45Rules
from dtprob.tree import Branch, Categories, Node, Split


def prune(problem: Problem, root: Node, whole: Rows, rules: C45Rules) -> tuple[Node, bool]:
    """The compiled twin of `prune_by_error`."""
    confidence, is_shared, rounded = Fraction(rules.confidence), problem.has_shared_rows, False
    estimator, slack = Estimator.of(confidence), double(*rules.prune_slack.as_integer_ratio())
    weights = _doubles(problem.weights.integers, problem.weights.scale)[problem.table.weight_ids]
    labels, is_counted = problem.table.labels, problem.table.unit and not is_shared

    def leaf(rows: Rows) -> Subtree:
        counts = {y: double(weight, rows.scale) for y, weight in rows.counts.items()}
        return Subtree(rows.leaf(), None, (), counts, estimator.of_counts(counts), 1)

    def pruned(node: Node | None, rows: Rows) -> Recursive[Subtree]:
        """Fill a node with `rows`, which may be more than it had, and prune it."""
        nonlocal rounded
        rounded |= rows.rounded
        if not isinstance(node, Branch):
            return leaf(rows)
        column, split, known = rows.table.columns[node.split.feature], node.split, np.empty(0)
        below: Sequence[Node | None] = node.children
        if isinstance(split, Categories):
            known = (here := column.take(rows.index)).distinct
            if len(known) > split.n_branches:
                split, below = widened(node, here)
        router = router_of(column, split, known)
        if is_shared:
            parts = rows.partition(split)
        else:
            parts = [rows.take(own) for _, own in router(rows.index)]
        children: list[Subtree] = []
        for child, part in zip(below, parts, strict=True):
            children.append((yield pruned(child, part)))
        subtree = _joined(split, router, children)
        as_leaf = estimator.of_counts(subtree.counts)
        weight, n_terms = sum(subtree.counts.values()), 2 * (len(rows) + subtree.n_leaves)

        def wins(excess: float, simpler: Callable[[], Node], other: Callable[[], Node]) -> bool:
            if abs(excess - slack) > margin:
                return excess < slack
            tallies = leaf_tallies(simpler()), leaf_tallies(other())
            return no_worse(*tallies, confidence, rules.prune_slack)

        def raised() -> Node:
            return unwind(refill(heaviest.node, rows))

        margin = estimator.margin(n_terms, weight, 0)
        leaf_wins = wins(as_leaf - subtree.errors, rows.leaf, lambda: subtree.node)
        sizes = [*map(len, parts)] if is_counted else [child.node.weight for child in children]
        at = max(reversed(range(len(parts))), key=sizes.__getitem__)
        heaviest = children[at]
        if not rules.subtree_raising or heaviest.router is None:  # raised, it is the leaf
            return leaf(rows) if leaf_wins else subtree
        given = labels, estimator, heaviest
        if is_shared:
            shares = _doubles(rows.weights, rows.scale)
            errors, slop, n_leaves = refilled(*given, rows.index, shares)
            margin = estimator.margin(n_terms + n_leaves, weight, slop)
        else:
            others = np.concatenate([part.index for i, part in enumerate(parts) if i != at])
            errors = with_more_rows(*given, others, weights)
        if leaf_wins and wins(as_leaf - errors, rows.leaf, raised):
            return leaf(rows)
        if wins(errors - subtree.errors, raised, lambda: subtree.node):
            subtree = yield pruned(heaviest.node, rows)
        return subtree

    return unwind(pruned(root, whole)).node, rounded


def _doubles(integers: Sequence[int], scale: int) -> Array:
    rounded = {n: double(n, scale) for n in set(integers)}
    return np.array([rounded[n] for n in integers])


def _joined(split: Split, router: Router, children: list[Subtree]) -> Subtree:
    counts: dict[int, float] = {}
    for child in children:
        for y, weight in child.counts.items():
            counts[y] = counts.get(y, 0) + weight
    node = Branch(split, tuple([child.node for child in children]))
    errors, n_leaves = sum(c.errors for c in children), sum(c.n_leaves for c in children)
    return Subtree(node, router, tuple(children), counts, errors, n_leaves)
