"""Provably optimal trees, by exhaustive search with memoisation and bounds."""

from __future__ import annotations

from typing import NamedTuple

from attrs import define, field

from dtprob.data import Dataset
from dtprob.data.dataset import training_rows
from dtprob.errors import DataError, LimitError
from dtprob.exact import Number, rational
from dtprob.learn.grow import Progress
from dtprob.model import Tree
from dtprob.recursion import Recursive, unwind
from dtprob.spec.criteria import ENTROPY, Loss
from dtprob.spec.row_sets import ClassWeights, FeatureSets, RowSet, Test, check_fits
from dtprob.spec.rules import OptimalRules
from dtprob.spec.sample import Sample
from dtprob.tree import Branch, Node

DEFAULT_BUDGET = 20_000_000
"""Steps of search. A step is about the work of trying one split on a small table."""


class _Plan(NamedTuple):
    """A subtree, before its splits and leaves are built."""

    cost: Loss
    leaves: int
    feature: FeatureSets | None = None
    test: Test = None
    children: tuple[_Plan, ...] = ()


@define
class _Search:
    """One run of the search. Costs are scaled to integers, or to `Bits` with integer terms."""

    rules: OptimalRules
    features: list[FeatureSets]
    weights: ClassWeights
    leaf_price: int
    step_size: int
    budget: int
    progress: Progress | None
    spent: int = 0
    solved: dict[tuple[RowSet, int | None], _Plan] = field(factory=dict)

    def leaf(self, rows: RowSet) -> _Plan:
        self.spend(self.step_size)
        counts = self.weights.counts(rows)
        if self.rules.loss == "error":
            loss: Loss = sum(counts) - max(counts)
        else:
            loss = ENTROPY.loss(dict(enumerate(counts)))
        unit = self.rules.alpha.denominator
        return _Plan(loss * unit + self.leaf_price if self.leaf_price else loss, 1)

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
            for test, parts in feature.divisions(rows):
                # Until it is solved, a branch counts as what it is at best: one flawless leaf.
                children: list[_Plan] = []
                cost, leaves = len(parts) * self.leaf_price, len(parts)
                self.spend(1)
                for part in parts:
                    child = self.leaf(part) if depth == 1 else (yield self.best(part, below))
                    children.append(child)
                    cost, leaves = child.cost + (cost - self.leaf_price), leaves + child.leaves - 1
                    if (cost, leaves) >= best[:2]:
                        break
                else:
                    best = _Plan(cost, leaves, feature, test, tuple(children))
        self.solved[rows, depth] = best
        if self.progress:
            self.progress(self.spent / self.budget)
        return best


def _build(plan: _Plan, sample: Sample) -> Recursive[Node]:
    if plan.feature is None:
        return sample.leaf()
    split = plan.feature.split(sample.tabulate(plan.feature.column), plan.test)
    children = []
    for child, part in zip(plan.children, sample.partition(split), strict=True):
        children.append((yield _build(child, part)))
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
    sample = Sample.of(data)
    check_fits(sample)
    weights = ClassWeights.of(sample)
    planes = sum(map(len, weights.planes))
    search = _Search(
        rules,
        [FeatureSets.of(column, multiway=splits == "id3") for column in data.features],
        weights,
        leaf_price=rules.alpha.numerator * sample.total,
        step_size=(1 if loss == "error" else 8) + planes * (1000 + len(data)) // 8000,
        budget=int(rational(budget, "budget")),
        progress=progress,
    )
    rows = (1 << len(data)) - 1
    plan = search.leaf(rows) if max_depth == 0 else unwind(search.best(rows, rules.max_depth))
    return Tree.fitted(unwind(_build(plan, sample)), data, rules)
