"""C4.5's pruning, with floats to settle every comparison that is not close.

`dtprob.spec.c45_pruning` is the specification, and settles the rest.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from dtprob.data.column import Rows as Index
from dtprob.engine.growth import raising
from dtprob.engine.growth.estimates import Estimator
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.raising import Subtree
from dtprob.engine.growth.routing import Router
from dtprob.engine.search.arrays import Array
from dtprob.engine.search.encode import double
from dtprob.probability import Distribution
from dtprob.recursion import Recursive, unwind
from dtprob.spec.c45_pruning import leaf_tallies, refill, widened
from dtprob.spec.error_bound import no_worse
from dtprob.spec.rows import Rows
from dtprob.spec.rules import C45Rules
from dtprob.tree import Branch, Categories, Leaf, Node, Split


def prune(problem: Problem, root: Node, whole: Rows, rules: C45Rules) -> tuple[Node, bool]:
    """The compiled twin of `prune_by_error`."""
    pruner, rows = _Pruner(problem, rules), whole if problem.has_shared_rows else whole.index
    return unwind(pruner.prune(root, rows)).node, pruner.rounded


class _Pruner:
    """A node's rows are `Rows` if missing values are shared, and otherwise only numbers."""

    def __init__(self, problem: Problem, rules: C45Rules) -> None:
        self.problem, self.rules = problem, rules
        self.estimator = Estimator.of(Fraction(self.rules.confidence))
        self.slack = double(*self.rules.prune_slack.as_integer_ratio())
        scaled = problem.weights
        self.weights = _doubles(scaled.integers, scaled.scale)[problem.table.weight_ids]
        self.rounded = False

    def prune(self, node: Node | None, rows: Index | Rows) -> Recursive[Subtree]:
        """Fill a node with `rows`, which may be more than it had, and prune it."""
        self.rounded |= isinstance(rows, Rows) and rows.rounded
        if not isinstance(node, Branch):
            return self._leaf(rows)
        numbers = _numbers(rows)
        column, split, known = self.problem.data.column(node.split.feature), node.split, None
        below: Sequence[Node | None] = node.children
        if isinstance(split, Categories):
            known = (here := column.take(numbers)).distinct
            if len(known) > split.n_branches:
                split, below = widened(node, here)
        router = Router.of(column, split, known)
        parts: Sequence[Index | Rows] = (
            rows.partition(split)
            if isinstance(rows, Rows)
            else [rows[own] for _, own in router.groups(rows)]
        )
        children: list[Subtree] = []
        for child, part in zip(below, parts, strict=True):
            children.append((yield self.prune(child, part)))
        subtree = _joined(split, router, children)
        as_leaf = raising.leaf_errors(self.estimator, subtree.counts)
        weight, n_terms = sum(subtree.counts.values()), 2 * (len(numbers) + subtree.n_leaves)

        def wins(excess: float, simpler: Callable[[], Node], other: Callable[[], Node]) -> bool:
            if abs(excess - self.slack) > margin:
                return excess < self.slack
            confidence = Fraction(self.rules.confidence)
            return no_worse(
                leaf_tallies(simpler()), leaf_tallies(other()), confidence, self.rules.prune_slack
            )

        def leaf() -> Node:
            return self._leaf(rows).node

        def raised() -> Node:
            exact = rows if isinstance(rows, Rows) else self.problem.rows(rows)
            return unwind(refill(heaviest.node, exact))

        margin = self.estimator.margin(n_terms, weight, 0)
        leaf_wins = wins(as_leaf - subtree.errors, leaf, lambda: subtree.node)
        at = max(reversed(range(len(parts))), key=lambda i: self._weight(parts[i]))
        heaviest = children[at]
        if not self.rules.subtree_raising or heaviest.router is None:  # raised, it is the leaf
            return self._leaf(rows) if leaf_wins else subtree
        if isinstance(rows, Rows):
            errors, slop, n_leaves = raising.refilled(
                self.problem, self.estimator, heaviest, numbers, _doubles(rows.weights, rows.scale)
            )
            margin = self.estimator.margin(n_terms + n_leaves, weight, slop)
        else:
            others = np.concatenate([_numbers(part) for i, part in enumerate(parts) if i != at])
            errors = raising.with_more_rows(
                self.problem, self.estimator, heaviest, others, self.weights
            )
        if leaf_wins and wins(as_leaf - errors, leaf, raised):
            return self._leaf(rows)
        if wins(errors - subtree.errors, raised, lambda: subtree.node):
            subtree = yield self.prune(heaviest.node, rows)
        return subtree

    def _weight(self, rows: Index | Rows) -> Fraction | int:
        """An exact number in proportion to the weight."""
        if isinstance(rows, Rows):
            return Fraction(rows.total, rows.scale)
        table = self.problem.table
        return len(rows) if table.unit else int(self.problem.scaled_weights[rows].sum())

    def _leaf(self, rows: Index | Rows) -> Subtree:
        problem = self.problem
        if isinstance(rows, Rows):
            exact, scale, leaf = rows.counts, rows.scale, rows.leaf()
        else:
            exact = raising.added({}, problem.table.labels[rows], problem.scaled_weights[rows])
            labels, scale = sorted(exact), problem.weights.scale
            outcomes = tuple([problem.outcomes[y] for y in labels])
            weights = tuple([problem.weight(exact[y]) for y in labels])
            leaf = Leaf(Distribution.unchecked(outcomes, weights))
        counts = {y: double(weight, scale) for y, weight in exact.items()}
        return Subtree(leaf, None, (), counts, raising.leaf_errors(self.estimator, counts), 1)


def _numbers(rows: Index | Rows) -> Index:
    return rows.index if isinstance(rows, Rows) else rows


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
