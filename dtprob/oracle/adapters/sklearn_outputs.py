"""What a scikit-learn model does beyond its trees: its probabilities, its vote and its draws."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from dtprob.oracle.fitted import Discrepancy
from dtprob.oracle.verdicts import FaultKind

_CHANCE_ERROR = 1e-6  # weights may have been given, and so multiplied, in float32


def called(method: Any, X: Any) -> Any:
    """The array that a model's method gives for columns without names."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return np.asarray(method(X))


def _first_difference(
    name: str, found: Any, expected: Any, room: Any, source: str, nodes: Any
) -> Iterator[Discrepancy]:
    """`nodes` has, for each row, the node to blame."""
    kind = FaultKind.WRONG_PREDICTION
    if found.shape != expected.shape or found.dtype.kind not in "biuf":
        said = f"{name} gives {found.dtype} of shape {found.shape}"
        yield Discrepancy(0, kind, said, f"numbers of shape {expected.shape}")
        return
    close = np.isclose(found, expected, rtol=0, atol=np.nan_to_num(room), equal_nan=True)
    wrong = np.flatnonzero(~close.reshape(len(found), -1).all(axis=1))
    for node, first in zip(*np.unique(nodes[wrong], return_index=True), strict=True):
        row = wrong[first]
        said = f"{name} gives {found[row].tolist()} for row {row}"
        yield Discrepancy(int(node), kind, said, f"{expected[row].tolist()}, {source}")


def tree_probabilities(tree: Any, X: Any) -> Iterator[Discrepancy]:
    """The leaves at which `predict_proba` does not give the stored shares."""
    if hasattr(tree, "predict_proba"):
        leaves = tree.tree_.apply(X)
        found, stored = called(tree.predict_proba, X), tree.tree_.value[leaves, 0]
        room = (stored.shape[1] + 4) / 2**51
        yield from _first_difference("predict_proba", found, stored, room, "as in the tree", leaves)


def forest_predictions(forest: Any, X: Any) -> Iterator[Discrepancy]:
    """Where a forest does not give the mean of its trees, or a likeliest class by that mean."""
    if not hasattr(forest, "predict"):
        return
    n, roots = len(forest.estimators_), np.zeros(len(X), int)
    mean: Any = 0.0
    size: Any = 0.0
    for member in forest.estimators_:
        part = member.tree_.value[member.tree_.apply(X), 0] / n
        mean, size = mean + part, size + abs(part)
    room, source = size * ((n + 4) / 2**51), "by the mean of its trees"
    name, found = "the forest's predict", called(forest.predict, X)
    if not hasattr(forest, "classes_"):
        yield from _first_difference(name, found, mean[:, 0], room[:, 0], source, roots)
        return
    classes, kind = forest.classes_.tolist(), FaultKind.WRONG_PREDICTION
    if found.shape != (len(X),):
        yield Discrepancy(0, kind, f"{name} gives the shape {found.shape}", "a class for each row")
        return
    places = {label: k for k, label in enumerate(classes)}
    beaten = mean + room < (mean - room).max(axis=1, keepdims=True)
    for row, label in enumerate(found.tolist()):
        if label not in places or beaten[row, places[label]]:
            right = f"{classes[mean[row].argmax()]}, {source}"
            yield Discrepancy(0, kind, f"{name} gives {label} for row {row}", right)
            break
    chances = called(forest.predict_proba, X)
    yield from _first_difference(f"{name}_proba", chances, mean, room, source, roots)


def forest_draws(
    forest: Any, bootstraps: list[Any], weights: Any, complete: bool
) -> Iterator[Discrepancy]:
    """A bootstrap draws each row in proportion to its weight, and so never one of weight 0.

    `weights` include the class weights. Unless they are `complete`, the fit may have had others.
    """
    if weights is None or not hasattr(forest, "_sample_weight"):
        return
    kind, used = FaultKind.WRONG_COUNT, forest._sample_weight
    for k, drawn in enumerate(bootstraps):
        if len(rows := np.flatnonzero((drawn > 0) & (weights == 0))):
            yield Discrepancy(0, kind, f"tree {k} drew row {rows[0]}", "no row of weight 0")
            return
    if used is not None and not complete:
        return
    used = np.ones(len(weights)) if used is None else np.asarray(used, float)
    found, right = used / used.sum(), weights / weights.sum()
    if len(rows := np.flatnonzero(~np.isclose(found, right, rtol=_CHANCE_ERROR, atol=0))):
        said = f"the forest draws row {rows[0]} with chance {found[rows[0]]:.7g}"
        yield Discrepancy(0, kind, said, f"{right[rows[0]]:.7g}, by its weight")
