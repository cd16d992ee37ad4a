"""Cost-complexity pruning of a fitted tree, and its exact path."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import groupby

from attrs import evolve, field, frozen

from dtprob.errors import DataError, unknown
from dtprob.exact import Exact, Loss, Number, add_up
from dtprob.model import Tree
from dtprob.probability import information
from dtprob.probability.information import Impurity
from dtprob.spec.criteria import as_criterion
from dtprob.spec.pruning import cut_at, links, training_loss
from dtprob.spec.rules import Pruned, non_negative

LOSSES = ("impurity", "error", "log_loss")


def impurity_for(tree: Tree, loss: str) -> Impurity:
    """The measure that one of the `LOSSES` names. A numeric target's error is its impurity."""
    if loss not in LOSSES:
        raise unknown("loss", loss, LOSSES)
    if loss == "log_loss" and not tree.is_classifier:
        raise DataError("log loss needs a tree of classes")
    if loss == "impurity" or not tree.is_classifier:
        return as_criterion(tree.algorithm.criterion).impurity
    return information.error if loss == "error" else information.entropy


def cost(tree: Tree, alpha: Number | Exact = 0, loss: str = "impurity") -> Exact:
    """The training loss per row, plus alpha x leaves. `loss` is as for `prune`.

    >>> import dtprob
    >>> cost(dtprob.id3(dtprob.datasets.load("fish")), alpha=0.1, loss="error")
    Fraction(2, 5)
    """
    training = training_loss(tree.root, impurity_for(tree, loss))
    return non_negative(alpha, "alpha") * tree.n_leaves + training


def _pruned(tree: Tree, alphas: dict[int, Loss], record: Pruned) -> Tree:
    root = cut_at(tree.root, alphas, record.alpha)
    return evolve(tree, root=root, pruning=(*tree.pruning, record))


def prune(tree: Tree, alpha: Number | Exact, loss: str = "impurity") -> Tree:
    """The smallest subtree of least cost.

    `loss` is the tree's own "impurity", its training "error", or "log_loss". With entropy or log
    loss, the cost is the regularised negative log-likelihood per row.

    >>> import dtprob
    >>> prune(dtprob.id3(dtprob.datasets.load("weather")), 0.25).n_leaves
    1
    """
    alphas, _ = links(tree.root, impurity_for(tree, loss))
    return _pruned(tree, alphas, Pruned(loss=loss, alpha=non_negative(alpha, "alpha")))


@frozen(eq=False)
class Step:
    """From `alpha` up to the next step's, `tree` is the smallest subtree of least cost.

    `loss` is that tree's training loss per row. The tree is built when first asked for.
    """

    alpha: Loss
    n_leaves: int
    loss: Loss
    _build: Callable[[Loss], Tree] = field(repr=False)

    @cached_property
    def tree(self) -> Tree:
        """The pruned tree."""
        return self._build(self.alpha)


def weakest_links(tree: Tree, loss: str) -> tuple[list[Step], dict[int, Loss]]:
    """The pruning path, and for each branch, by its id, the alpha from which it is a leaf."""
    impurity = impurity_for(tree, loss)
    alphas, found = links(tree.root, impurity)

    def build(alpha: Loss) -> Tree:
        return _pruned(tree, alphas, Pruned(loss=loss, alpha=alpha))

    steps = [Step(Fraction(0), tree.n_leaves, training_loss(tree.root, impurity), build)]
    # Under an impurity that is not concave, a split can do harm. It goes with those of no gain.
    for alpha, tied in groupby(sorted(found, reverse=True), key=lambda link: max(link.alpha, 0)):
        cut = list(tied)
        before = steps[-1] if alpha else steps.pop()
        n_leaves = before.n_leaves - sum(link.leaves for link in cut)
        added = add_up(link.loss for link in cut)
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
