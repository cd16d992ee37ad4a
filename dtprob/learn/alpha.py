"""Choosing the pruning strength by cross-validation."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import TypeAlias

from attrs import frozen

from dtprob.data import Dataset, training_rows
from dtprob.errors import checked_name
from dtprob.exact import Loss, Rational
from dtprob.learn.held_out import examples, row_error
from dtprob.learn.pruning import Step, pruning_path, weakest_links
from dtprob.learn.validation import Learner, fold_trees, same_task
from dtprob.model import Tree
from dtprob.probability import Value
from dtprob.spec.learner import Progress
from dtprob.tree import Node
from dtprob.tree.lookup import Row, mixture, onward, route
from dtprob.tree.splits import OTHERWISE

RULES = ("min", "1se")

Stay: TypeAlias = tuple[range, Rational, Node]
"""At these steps of a path, this share of a row ends at this node."""


@frozen
class AlphaChoice:
    """The chosen `step` of `path`. Each step has a cross-validated error, with its variance."""

    step: Step
    path: tuple[Step, ...]
    errors: tuple[Fraction, ...]
    variances: tuple[Fraction, ...]

    @property
    def alpha(self) -> Loss:
        """The chosen alpha."""
        return self.step.alpha

    @property
    def tree(self) -> Tree:
        """The tree of all the rows, pruned at `alpha`."""
        return self.step.tree


def choose_alpha(
    data: Dataset,
    learner: Learner,
    k: int = 10,
    seed: int = 0,
    *,
    rule: str = "min",
    loss: str = "impurity",
    progress: Progress | None = None,
) -> AlphaChoice:
    """Breiman's choice among the steps of the whole table's pruning path.

    Each step is scored by pruning every fold's tree at the geometric mean of the step's alpha and
    the next. `rule="min"` takes the smallest tree of least error, and `rule="1se"` the smallest
    within one standard error of that.

    >>> import dtprob
    >>> data = Dataset.from_arrays([[x] for x in range(12)], list("aaaaaabbbbbb"))
    >>> choose_alpha(data, dtprob.cart, k=3).tree.n_leaves
    2
    """
    checked_name("rule", rule, RULES)
    data = training_rows(data)
    whole = learner(data)
    path = pruning_path(whole, loss)
    # How the weighted sums of the errors, and of their squares, change from step to step.
    sums, squares = [Fraction(0)] * len(path), [Fraction(0)] * len(path)
    for tree, rows in fold_trees(data, learner, k, seed, progress):
        same_task(whole, tree)
        for step, weight, before, after in _error_changes(tree, rows, path, loss):
            sums[step] += weight * (after - before)
            squares[step] += weight * (after * after - before * before)
    total = sum(data.weights)
    errors = [s / total for s in accumulate(sums)]
    variances = [
        (q / total - e * e) / total for q, e in zip(accumulate(squares), errors, strict=True)
    ]
    best = min(reversed(range(len(path))), key=errors.__getitem__)
    allowed = variances[best] if rule == "1se" else 0
    chosen = max(i for i, error in enumerate(errors) if (error - errors[best]) ** 2 <= allowed)
    return AlphaChoice(path[chosen], tuple(path), tuple(errors), tuple(variances))


def _first_step_to_cut(alpha: Loss, path: Sequence[Step]) -> int:
    """The first step whose geometric mean with the next is at least `alpha`; at most the last."""

    def cuts(i: int) -> bool:
        low: Loss = path[i].alpha
        return alpha <= 0 or (bool(low) and alpha / low <= path[i + 1].alpha / alpha)

    return bisect_left(range(len(path) - 1), True, key=cuts)


def _error_changes(
    tree: Tree, rows: Dataset, path: Sequence[Step], loss: str
) -> Iterator[tuple[int, Rational, Rational, Rational]]:
    """Each step at which a row's prediction may change: its weight, and its old and new error.

    A row's prediction changes only where a node on its own way down is cut, so no tree is built.
    """
    cut_at = {key: _first_step_to_cut(a, path) for key, a in weakest_links(tree, loss)[1].items()}
    nodes = {id(node): node for node in tree.nodes()}
    at_node = cache(lambda key: tree.prediction(nodes[key].distribution))

    def predicted(ends: list[tuple[Rational, Node]]) -> Value:
        if len(ends) == 1:
            return at_node(id(ends[0][1]))
        return tree.prediction(mixture([(p, tree.chances(node.distribution)) for p, node in ends]))

    for x, y, weight in examples(tree, rows):
        stays = list(_stays(tree.root, x, cut_at, len(path)))
        error: Rational = 0
        for step in sorted({steps.start for steps, _, _ in stays}):
            ends = [(share, node) for steps, share, node in stays if step in steps]
            before, error = error, row_error(tree.statistic, predicted(ends), y)
            yield step, weight, before, error


def _stays(root: Node, row: Row, cut_at: dict[int, int], n_steps: int) -> Iterator[Stay]:
    stack: list[tuple[Node, Rational, int]] = [(root, 1, n_steps)]
    while stack:
        node, share, until = stack.pop()
        way = route(node, row)
        since = 0 if way == OTHERWISE else min(cut_at[id(node)], until)
        if since < until:
            yield range(since, until), share, node
        if since:
            stack += [(child, share * part, since) for part, child in onward(node, way)]
