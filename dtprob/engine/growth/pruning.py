"""C4.5's pruning, with floats to settle every comparison that is not close.

`dtprob.learn.c45_pruning` is the specification, and settles the rest.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np
from attrs import evolve

from dtprob.data.column import Keys, Rows
from dtprob.engine.growth import raising
from dtprob.engine.growth.decimals import exact_values
from dtprob.engine.growth.estimates import Estimator
from dtprob.engine.growth.problem import Problem
from dtprob.engine.growth.raising import Subtree
from dtprob.engine.growth.routing import Router
from dtprob.engine.search.arrays import Array
from dtprob.engine.search.encode import double
from dtprob.learn.c45_pruning import leaf_tallies, refill
from dtprob.learn.error_bound import no_worse
from dtprob.probability import Distribution
from dtprob.recursion import Recursive, unwind
from dtprob.spec.rules import C45Rules
from dtprob.spec.sample import Sample
from dtprob.tree import Branch, Categories, Leaf, Node, Split


def prune(problem: Problem, root: Node, sample: Sample | None) -> tuple[Node, bool]:
    """As `prune_by_error`. Give the whole table's `sample` just if missing values are shared."""
    pruner = _Pruner(problem)
    rows = np.arange(len(problem.data)) if sample is None else sample
    return unwind(pruner.prune(root, rows)).node, pruner.rounded


class _Pruner:
    """A node's rows are a `Sample` if missing values are shared, and otherwise only numbers."""

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.rules, C45Rules)
        self.problem, self.rules = problem, problem.rules
        self.columns = {column.name: column for column in problem.data.features}
        self.estimator = Estimator.of(Fraction(self.rules.confidence))
        self.slack = double(*self.rules.prune_slack.as_integer_ratio())
        scaled = problem.weights
        self.weights = _doubles(scaled.integers, scaled.scale)[problem.table.weight_ids]
        self.rounded = False

    def prune(self, node: Node | None, rows: Rows | Sample) -> Recursive[Subtree]:
        """Fill a node with `rows`, which may be more than it had, and prune it."""
        self.rounded |= isinstance(rows, Sample) and rows.rounded
        if not isinstance(node, Branch):
            return self._leaf(rows)
        numbers = _numbers(rows)
        split, below, known = self._widened(node, numbers)
        router = Router.of(self.columns[split.feature], split, known)
        parts: Sequence[Rows | Sample] = (
            rows.partition(split)
            if isinstance(rows, Sample)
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
            exact = rows if isinstance(rows, Sample) else Sample.of(self.problem.data, rows=rows)
            return unwind(refill(heaviest.node, exact))

        margin = self.estimator.margin(n_terms, weight, 0)
        leaf_wins = wins(as_leaf - subtree.errors, leaf, lambda: subtree.node)
        at = max(reversed(range(len(parts))), key=lambda i: self._weight(parts[i]))
        heaviest = children[at]
        if not self.rules.subtree_raising or heaviest.router is None:  # raised, it is the leaf
            return self._leaf(rows) if leaf_wins else subtree
        if isinstance(rows, Sample):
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

    def _widened(self, node: Branch, rows: Rows) -> tuple[Split, list[Node | None], Keys | None]:
        """The split with a branch for each category of `rows`, its old children, and its keys."""
        split = node.split
        if not isinstance(split, Categories):
            return split, [*node.children], None
        column = self.columns[split.feature]
        keys = column.take(rows).distinct
        if len(keys) == split.n_branches:
            return split, [*node.children], keys
        values, old = exact_values(column, keys), split.branch_of
        below = [node.children[old[value]] if value in old else None for value in values]
        missing = None if split.missing is None else values.index(split.groups[split.missing][0])
        return evolve(split, groups=tuple(zip(values)), missing=missing), below, keys

    def _weight(self, rows: Rows | Sample) -> Fraction | int:
        """An exact number in proportion to the weight."""
        if isinstance(rows, Sample):
            return Fraction(rows.total, rows.scale)
        table = self.problem.table
        return len(rows) if table.unit else int(self.problem.scaled_weights[rows].sum())

    def _leaf(self, rows: Rows | Sample) -> Subtree:
        problem = self.problem
        if isinstance(rows, Sample):
            exact, scale, leaf = rows.counts, rows.scale, rows.leaf()
        else:
            exact = raising.added({}, problem.table.labels[rows], problem.scaled_weights[rows])
            labels, scale = sorted(exact), problem.weights.scale
            outcomes = tuple([problem.outcomes[y] for y in labels])
            weights = tuple([problem.weight(exact[y]) for y in labels])
            leaf = Leaf(Distribution.unchecked(outcomes, weights))
        counts = {y: double(weight, scale) for y, weight in exact.items()}
        return Subtree(leaf, None, (), counts, raising.leaf_errors(self.estimator, counts), 1)


def _numbers(rows: Rows | Sample) -> Rows:
    return rows.rows if isinstance(rows, Sample) else rows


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
