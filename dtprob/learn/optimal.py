"""Provably optimal trees, by exhaustive search with memoisation and bounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from attrs import define, field
from toolz import nth

from dtprob.data import Dataset, training_rows
from dtprob.errors import DataError, LimitError
from dtprob.exact import Loss, Number, Rational, rational
from dtprob.learn.row_sets import ClassWeights, FeatureSets, RowSet, check_fits, row_set
from dtprob.model import Tree
from dtprob.recursion import Recursive, unwind
from dtprob.spec import cart, id3
from dtprob.spec.criteria import ERROR, Criterion, as_criterion
from dtprob.spec.cuts import leaf_loss, loss_unit
from dtprob.spec.learner import Progress
from dtprob.spec.rows import Rows
from dtprob.spec.rules import OptimalRules
from dtprob.spec.tabulation import tabulate
from dtprob.tree import Branch, Node

DEFAULT_BUDGET = 20_000_000
"""Steps of search. A step is about the work of trying one split on a small table."""


class _Plan(NamedTuple):
    """A subtree, before its splits and leaves are built."""

    cost: Loss
    leaves: int
    feature: FeatureSets | None = None
    place: int = 0
    """Which of the feature's divisions it makes."""
    children: tuple[_Plan, ...] = ()


@define
class Search:
    """One run of the search. Costs are scaled to integers, or to `Bits` with integer terms."""

    root: Rows
    criterion: Criterion
    features: list[FeatureSets]
    weights: ClassWeights
    unit: int
    leaf_price: int
    step_size: int
    budget: int
    progress: Progress | None
    spent: int = 0
    solved: dict[tuple[RowSet, int | None], _Plan] = field(factory=dict)

    @staticmethod
    def of(
        root: Rows,
        criterion: Criterion,
        multiway: bool,
        alpha: Rational,
        budget: int = DEFAULT_BUDGET,
        progress: Progress | None = None,
    ) -> Search:
        """With ID3's splits if `multiway`, else CART's."""
        check_fits(table := root.table)
        weights, price = ClassWeights.of(table), alpha / loss_unit(root, criterion)
        planes = sum(map(len, weights.planes))
        return Search(
            root,
            criterion,
            [FeatureSets.of(column, multiway) for column in table.columns.values()],
            weights,
            unit=price.denominator,
            leaf_price=price.numerator,
            step_size=(1 if criterion is ERROR else 8) + planes * (1000 + len(root)) // 8000,
            budget=budget,
            progress=progress,
        )

    def plan(self, rows: Rows, depth: int | None) -> _Plan:
        """The best subtree for some of the root's rows."""
        members = row_set(np.bincount(rows.index) > 0)
        return self.leaf(members) if depth == 0 else unwind(self.best(members, depth))

    def least_cost(self, rows: Rows, depth: int | None) -> Loss:
        """That subtree's cost, per row of the root."""
        return self.plan(rows, depth).cost * (loss_unit(self.root, self.criterion) / self.unit)

    def leaf(self, rows: RowSet) -> _Plan:
        self.spend(self.step_size)
        counts = self.weights.counts(rows)
        if self.criterion is ERROR:
            loss: Loss = sum(counts) - max(counts)
        else:
            present = {y: w for y, w in zip(self.weights.classes, counts, strict=True) if w}
            loss = leaf_loss(self.root, self.criterion, present)
        return _Plan(loss * self.unit + self.leaf_price if self.leaf_price else loss, 1)

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.budget:
            raise LimitError(
                f"optimal used up its budget of {self.budget:,} steps before any tree was proved "
                "best; lower max_depth, raise alpha or the budget, or bin the numeric features"
            )

    def best(self, rows: RowSet, depth: int | None) -> Recursive[_Plan]:
        """The least cost, then the fewest leaves, then the first split in tie order."""
        if (rows, depth) in self.solved:
            return self.solved[rows, depth]
        best, below = self.leaf(rows), depth and depth - 1
        for feature in self.features:
            if best[:2] <= (2 * self.leaf_price, 2):  # no split has less cost, or fewer leaves
                break
            self.spend(len(feature.values) * self.step_size // 32)
            for place, parts in enumerate(feature.divisions(rows)):
                # Until it is solved, a branch counts as what it is at best: one flawless leaf.
                children: list[_Plan] = []
                cost: Loss = len(parts) * self.leaf_price
                leaves = len(parts)
                self.spend(1)
                for part in parts:
                    child = self.leaf(part) if depth == 1 else (yield self.best(part, below))
                    children.append(child)
                    cost, leaves = child.cost + (cost - self.leaf_price), leaves + child.leaves - 1
                    if (cost, leaves) >= best[:2]:
                        break
                else:
                    best = _Plan(cost, leaves, feature, place, tuple(children))
        self.solved[rows, depth] = best
        if self.progress:
            self.progress(self.spent / self.budget)
        return best

    def build(self, plan: _Plan, rows: Rows) -> Recursive[Node]:
        if plan.feature is None:
            return rows.leaf()
        seen = tabulate(rows, self.criterion, plan.feature.column)
        if plan.feature.multiway:
            split = id3.multiway(seen).split
        else:
            split = cart.split_of(seen, nth(plan.place, cart.every_cut(seen)))
        children = []
        for child, part in zip(plan.children, rows.partition(split), strict=True):
            children.append((yield self.build(child, part)))
        return Branch(split, tuple(children))


def optimal(
    data: Dataset,
    max_depth: int | None = 3,
    alpha: Number = 0,
    loss: str = "error",
    *,
    splits: str = "cart",
    budget: int = DEFAULT_BUDGET,
    progress: Progress | None = None,
) -> Tree:
    """The tree of least `cost(tree, alpha, loss)` within a depth; of those, the fewest leaves.

    `loss` is "error" or "log_loss", and `splits` is "cart" or "id3". The target is taken as
    classes. If `budget` steps do not finish the search, it raises `LimitError`. `progress` is told
    the part of the budget that is spent.

    >>> data = Dataset.from_arrays([[0, 0], [0, 1], [1, 2], [1, 3]], [0, 0, 0, 1])
    >>> optimal(data).n_leaves
    2
    """
    rules = OptimalRules(
        loss=loss, splits=splits, max_depth=max_depth, alpha=rational(alpha, "alpha")
    )
    data = training_rows(data)
    for column in data.features:
        if splits == "id3" and column.has_missing:
            raise DataError(
                f"column {column.name!r} has missing values. ID3 would predict a mixture of leaves "
                "for those rows, which optimal cannot search; use CART's splits"
            )
    rows, criterion = Rows.of(data), as_criterion(rules.criterion)
    steps = int(rational(budget, "budget"))
    search = Search.of(rows, criterion, splits == "id3", rules.alpha, steps, progress)
    return Tree.fitted(unwind(search.build(search.plan(rows, rules.max_depth), rows)), data, rules)
