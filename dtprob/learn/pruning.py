"""Cost-complexity pruning, with the exact weakest-link path.

A tree's cost is the sum over leaves of (leaf weight / total weight) x loss, plus alpha x leaves.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import groupby
from typing import Any

from attrs import evolve, field, frozen

from dtprob.errors import DataError, unknown
from dtprob.exact import Bits, Number, Rational
from dtprob.model import Tree
from dtprob.probability import Distribution, information
from dtprob.spec.criteria import Loss
from dtprob.spec.rules import Exact, Pruned, non_negative
from dtprob.tree import Branch, Leaf, Node, Split
from dtprob.tree.nodes import assemble, fold, walk

LOSSES = ("impurity", "error", "log_loss")

_MEASURES: dict[str, Callable[[Distribution], Loss]] = {
    "gini": information.gini,
    "entropy": information.entropy,
    "gain_ratio": information.entropy,
    "log_loss": information.entropy,
    "error": information.error,
    "squared_error": information.squared_error,
    "absolute_error": information.absolute_error,
}


def _measure(tree: Tree, loss: str) -> Callable[[Distribution], Loss]:
    if loss not in LOSSES:
        raise unknown("loss", loss, LOSSES)
    if loss == "log_loss" and not tree.is_classifier:
        raise DataError("log loss needs a tree of classes")
    # A numeric target's error is its impurity.
    return _MEASURES[loss if tree.is_classifier and loss != "impurity" else tree.criterion]


def cost(tree: Tree, alpha: Number | Exact = 0, loss: str = "impurity") -> Fraction | Bits:
    """The training loss per row, plus alpha x leaves. `loss` is as for `prune`.

    >>> import dtprob
    >>> cost(dtprob.id3(dtprob.datasets.load("fish")), alpha=0.1, loss="error")
    Fraction(2, 5)
    """
    measure, total = _measure(tree, loss), tree.root.weight
    leaves = (node for node in tree.nodes() if isinstance(node, Leaf))
    parts: list[Any] = [measure(leaf.distribution) * (leaf.weight / total) for leaf in leaves]
    training: Loss = Bits.sum(parts) if isinstance(parts[0], Bits) else sum(parts)
    result: Fraction | Bits = training + non_negative(alpha, "alpha") * tree.n_leaves
    return result


@frozen(eq=False)
class _Link:
    """Cutting a branch adds `loss` and removes `leaves`, so it pays from `alpha` up."""

    loss: Loss
    leaves: int
    alpha: Loss

    def __lt__(self, other: _Link) -> bool:
        return bool(self.alpha > other.alpha)  # a heap then has the strongest link on top


def split_gains(tree: Tree, loss: str) -> dict[int, Loss]:
    """For each branch, by its id, the loss that its own split saves."""
    measure, total = _measure(tree, loss), tree.root.weight
    gains: dict[int, Loss] = {}

    def by_sums(
        node: Node, below: Sequence[tuple[Rational, Rational]]
    ) -> tuple[Rational, Rational]:
        if isinstance(node, Leaf):
            return node.weight, node.weight * node.distribution.mean
        n, s = sum(n for n, _ in below), sum(s for _, s in below)
        between = sum(Fraction(s * s, n) for n, s in below) - Fraction(s * s, n)
        gains[id(node)] = between / total
        return n, s

    def by_distributions(node: Node, below: Sequence[Loss]) -> Loss:
        own = measure(node.distribution) * (node.weight / total)
        if below:
            gains[id(node)] = own - (Bits.sum(below) if isinstance(own, Bits) else sum(below))
        return own

    # Squared error needs only sums, which spares pooling every target at every level.
    if measure is information.squared_error:
        fold(tree.root, by_sums)
    else:
        fold(tree.root, by_distributions)
    return gains


def _links(tree: Tree, loss: str) -> tuple[dict[int, Loss], list[_Link]]:
    """For each branch, by its id, the least alpha at which a leaf does as well; and the cuts made.

    A branch's link is the loss that its subtree saves, per leaf that it adds. A link below that is
    at least as strong is never cut on its own, so it is merged into the branch's.
    """
    gains = split_gains(tree, loss)
    alphas: dict[int, Loss] = {}

    def combine(node: Node, heaps: Sequence[list[_Link]]) -> list[_Link]:
        if not heaps:
            return []
        *smaller, heap = sorted(heaps, key=len)
        for link in (link for other in smaller for link in other):
            heappush(heap, link)
        saved, leaves = gains[id(node)], len(heaps) - 1
        while heap and heap[0].alpha >= saved / leaves:
            inner = heappop(heap)
            saved, leaves = saved + inner.loss, leaves + inner.leaves
        alphas[id(node)] = saved / leaves
        heappush(heap, _Link(saved, leaves, alphas[id(node)]))
        return heap

    return alphas, fold(tree.root, combine)


def _cut(tree: Tree, alphas: Mapping[int, Loss], record: Pruned) -> Tree:
    parts: list[Leaf | Split] = []
    stack = [tree.root]
    while stack:
        node = stack.pop()
        if isinstance(node, Branch) and alphas[id(node)] > record.alpha:
            parts.append(node.split)
            stack += reversed(node.children)
        else:
            leaves = (leaf.distribution for leaf in walk(node) if isinstance(leaf, Leaf))
            parts.append(node if isinstance(node, Leaf) else Leaf(Distribution.pooled(leaves)))
    return evolve(tree, root=assemble(parts), pruning=(*tree.pruning, record))


def prune(tree: Tree, alpha: Number | Exact, loss: str = "impurity") -> Tree:
    """The smallest subtree of least cost.

    `loss` is the tree's own "impurity", its training "error", or "log_loss". With entropy or log
    loss, the cost is the regularised negative log-likelihood per row.

    >>> import dtprob
    >>> prune(dtprob.id3(dtprob.datasets.load("weather")), 0.25).n_leaves
    1
    """
    alphas, _ = _links(tree, loss)
    return _cut(tree, alphas, Pruned(loss=loss, alpha=non_negative(alpha, "alpha")))


@frozen(eq=False)
class Step:
    """From `alpha` up to the next step's, `tree` is the smallest subtree of least cost.

    `loss` is that tree's training loss per row. The tree is built when first asked for.
    """

    alpha: Fraction | Bits
    n_leaves: int
    loss: Fraction | Bits
    _build: Callable[[Fraction | Bits], Tree] = field(repr=False)

    @cached_property
    def tree(self) -> Tree:
        """The pruned tree."""
        return self._build(self.alpha)


def weakest_links(tree: Tree, loss: str) -> tuple[list[Step], dict[int, Loss]]:
    """The pruning path, and for each branch, by its id, the alpha from which it is a leaf."""
    alphas, links = _links(tree, loss)

    def build(alpha: Fraction | Bits) -> Tree:
        return _cut(tree, alphas, Pruned(loss=loss, alpha=alpha))

    steps = [Step(Fraction(0), tree.n_leaves, cost(tree, 0, loss), build)]
    for alpha, tied in groupby(sorted(links, reverse=True), key=lambda link: link.alpha):
        cut = list(tied)
        before = steps[-1] if alpha else steps.pop()
        n_leaves = before.n_leaves - sum(link.leaves for link in cut)
        added = sum(link.loss for link in cut)
        steps.append(Step(alpha or before.alpha, n_leaves, before.loss + added, build))
    return steps, alphas


def pruning_path(tree: Tree, loss: str = "impurity") -> list[Step]:
    """Every tree that `prune` can give, at distinct alphas from 0 up, each inside the one before.

    >>> import dtprob
    >>> data = dtprob.Dataset.from_arrays([[0], [1], [2], [3]], [0, 1, 10, 11])
    >>> path = pruning_path(dtprob.cart(data, "squared_error"))
    >>> [(str(step.alpha), step.tree.n_leaves) for step in path]
    [('0', 4), ('1/8', 2), ('25', 1)]
    """
    return weakest_links(tree, loss)[0]
