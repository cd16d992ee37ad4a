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
    pruner = _Pruner(problem, rules)
    return unwind(pruner.prune(root, whole)).node, pruner.rounded


class _Pruner:
    def __init__(self, problem: Problem, rules: C45Rules) -> None:
        self.problem, self.rules, self.is_shared = problem, rules, problem.has_shared_rows
        self.estimator = Estimator.of(Fraction(self.rules.confidence))
        self.slack = double(*self.rules.prune_slack.as_integer_ratio())
        scaled = problem.weights
        self.weights = _doubles(scaled.integers, scaled.scale)[problem.table.weight_ids]
        self.rounded = False

    def prune(self, node: Node | None, rows: Rows) -> Recursive[Subtree]:
        """Fill a node with `rows`, which may be more than it had, and prune it."""
        self.rounded |= rows.rounded
        if not isinstance(node, Branch):
            return self._leaf(rows)
        column, split, known = self.problem.data.column(node.split.feature), node.split, np.empty(0)
        below: Sequence[Node | None] = node.children
        if isinstance(split, Categories):
            known = (here := column.take(rows.index)).distinct
            if len(known) > split.n_branches:
                split, below = widened(node, here)
        router = router_of(column, split, known)
        if self.is_shared:
            parts = rows.partition(split)
        else:
            parts = [rows.take(own) for _, own in router(rows.index)]
        children: list[Subtree] = []
        for child, part in zip(below, parts, strict=True):
            children.append((yield self.prune(child, part)))
        subtree = _joined(split, router, children)
        as_leaf = self.estimator.of_counts(subtree.counts)
        weight, n_terms = sum(subtree.counts.values()), 2 * (len(rows) + subtree.n_leaves)

        def wins(excess: float, simpler: Callable[[], Node], other: Callable[[], Node]) -> bool:
            if abs(excess - self.slack) > margin:
                return excess < self.slack
            confidence = Fraction(self.rules.confidence)
            return no_worse(
                leaf_tallies(simpler()), leaf_tallies(other()), confidence, self.rules.prune_slack
            )

        def raised() -> Node:
            return unwind(refill(heaviest.node, rows))

        margin = self.estimator.margin(n_terms, weight, 0)
        leaf_wins = wins(as_leaf - subtree.errors, rows.leaf, lambda: subtree.node)
        is_counted = self.problem.table.unit and not self.is_shared
        sizes = [*map(len, parts)] if is_counted else [child.node.weight for child in children]
        at = max(reversed(range(len(parts))), key=sizes.__getitem__)
        heaviest = children[at]
        if not self.rules.subtree_raising or heaviest.router is None:  # raised, it is the leaf
            return self._leaf(rows) if leaf_wins else subtree
        given = self.problem.table.labels, self.estimator, heaviest
        if self.is_shared:
            weights = _doubles(rows.weights, rows.scale)
            errors, slop, n_leaves = refilled(*given, rows.index, weights)
            margin = self.estimator.margin(n_terms + n_leaves, weight, slop)
        else:
            others = np.concatenate([part.index for i, part in enumerate(parts) if i != at])
            errors = with_more_rows(*given, others, self.weights)
        if leaf_wins and wins(as_leaf - errors, rows.leaf, raised):
            return self._leaf(rows)
        if wins(errors - subtree.errors, raised, lambda: subtree.node):
            subtree = yield self.prune(heaviest.node, rows)
        return subtree

    def _leaf(self, rows: Rows) -> Subtree:
        counts = {y: double(weight, rows.scale) for y, weight in rows.counts.items()}
        return Subtree(rows.leaf(), None, (), counts, self.estimator.of_counts(counts), 1)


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
