"""scikit-learn's trees and forests, with the options read from the estimator."""

import math
from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
from attrs import evolve

from dtprob.data import Dataset
from dtprob.errors import DataError
from dtprob.exact import rational
from dtprob.oracle.adapters.sklearn_outputs import (
    called,
    forest_draws,
    forest_predictions,
    tree_probabilities,
)
from dtprob.oracle.check.table import LibraryTable, doubles, read
from dtprob.oracle.fitted import Claim, Discrepancy, Fitted, Question, preorder
from dtprob.oracle.profiles import SKLEARN
from dtprob.oracle.verdicts import WrongDataError

_CRITERIA = {name: name for name in ("gini", "entropy", "squared_error", "absolute_error")}
_CRITERIA["log_loss"] = "entropy"


def from_sklearn(model: Any, data: Dataset) -> list[Fitted]:
    """A fitted tree, or each tree of a forest, with its weights and its predictions on `data`."""
    import sklearn
    from sklearn.ensemble._forest import BaseForest
    from sklearn.tree import BaseDecisionTree

    name, forest = type(model).__name__, isinstance(model, BaseForest)
    if not (forest or isinstance(model, BaseDecisionTree)):
        raise DataError(f"cannot audit a {name}: give the tree or random forest inside it")
    if not hasattr(model, "estimators_" if forest else "tree_"):
        raise DataError(f"the {name} is not fitted")
    if model.n_outputs_ != 1:
        raise DataError(f"the {name} has {model.n_outputs_} targets; the audit takes one")
    names = getattr(model, "feature_names_in_", None)
    classes = tuple(model.classes_.tolist()) if hasattr(model, "classes_") else None
    shell = Fitted(
        nodes=(),
        profile=SKLEARN,
        library=f"scikit-learn {sklearn.__version__}",
        features=model.n_features_in_ if names is None else tuple(names),
        classes=classes,
    )
    table = read(data, shell, SKLEARN, numeric=False)
    X = np.array([column.keys for column in table.cast.values()], np.float32).T
    members = [_bound(member, model) for member in model.estimators_] if forest else [model]
    weights, y = _weights(model, forest, data, table)
    each = [weights] * len(members)
    of_forest: list[Discrepancy] = []
    if forest and model.bootstrap:
        each = _bootstraps(model, len(data), y)
        of_forest += forest_draws(model, each, weights, data.weight_column is not None)
    if forest:
        of_forest += forest_predictions(model, X)
    trees = []
    for k, member in enumerate(members):
        nodes, number = _nodes(member.tree_, classes)
        own = [evolve(seen, node=number[seen.node]) for seen in tree_probabilities(member, X)]
        tree = evolve(
            shell,
            nodes=nodes,
            options=_options(member, classes is None),
            weights=each[k],
            predictions=_predictions(member, X, classes if forest else None),
            discrepancies=(*(of_forest if k == 0 else ()), *own),
            unsupported=_unsupported(member),
        )
        trees.append(tree)
    return trees


def _bound(member: Any, forest: Any) -> Any:
    """A member with its forest's settings. After a warm start, it may rightly have others."""
    bound = copy(member)
    if not forest.warm_start:
        vars(bound).update({name: getattr(forest, name) for name in forest.estimator_params})
    return bound


def _nodes(tree: Any, classes: tuple[Any, ...] | None) -> tuple[tuple[Claim, ...], dict[int, int]]:
    """The nodes, and the place among them of each of the library's."""

    def claim(
        left: int, right: int, j: int, t: float, nan_left: int, n: int, w: float, value: list[float]
    ) -> Claim:
        threshold, children = None if t == math.inf else t, (left, right) if left >= 0 else ()
        question = Question(j, threshold, missing=1 - nan_left) if children else None
        if not all(map(math.isfinite, value)):
            return Claim(question, children, str(value[0]), n, w)
        if classes is None:
            return Claim(question, children, value[0], n, w)
        mode = None if question else classes[value.index(max(value))]
        return Claim(question, children, mode, n, w, None, dict(zip(classes, value, strict=True)))

    arrays = (
        *(tree.children_left, tree.children_right, tree.feature, tree.threshold),
        *(tree.missing_go_to_left, tree.n_node_samples, tree.weighted_n_node_samples),
        tree.value[:, 0],
    )
    claims = list(map(claim, *(array.tolist() for array in arrays)))
    # A subtree that was cut off in place leaves its nodes behind in the arrays.
    kept = sorted(preorder(claims))
    number = {old: new for new, old in enumerate(kept)}
    if len(kept) < len(claims):
        claims = [
            evolve(claims[i], children=tuple(number[c] for c in claims[i].children)) for i in kept
        ]
    return tuple(claims), number


def _max_features(tree: Any) -> int | None:
    n, given = tree.n_features_in_, tree.max_features
    if given is None or isinstance(given, Integral):
        return None if given is None else int(given)
    rules = {"sqrt": math.sqrt, "log2": math.log2}
    return max(1, int(rules[given](n) if given in rules else given * n))


def _options(tree: Any, numeric: bool) -> dict[str, Any]:
    fallback = "squared_error" if numeric else "gini"
    options = {
        "criterion": _CRITERIA.get(str(tree.criterion), fallback),
        "max_depth": tree.max_depth and int(tree.max_depth),
        "min_weight_fraction": rational(tree.min_weight_fraction_leaf),
        "min_gain": rational(tree.min_impurity_decrease),
        "max_leaves": tree.max_leaf_nodes and int(tree.max_leaf_nodes),
        "max_features": _max_features(tree),
        "alpha": rational(tree.ccp_alpha) or None,
    }
    for name, size in ("min_split", tree.min_samples_split), ("min_leaf", tree.min_samples_leaf):
        options[name if isinstance(size, Integral) else f"{name}_fraction"] = rational(size)
    return options


def _unsupported(tree: Any) -> str | None:
    # For one target, Friedman's score is the fall in squared error, so it picks the same splits.
    friedman = tree.criterion == "friedman_mse" and not (
        tree.min_impurity_decrease or tree.max_leaf_nodes
    )
    if str(tree.criterion) not in _CRITERIA and not friedman:
        name = tree.criterion if isinstance(tree.criterion, str) else type(tree.criterion).__name__
        return f"the criterion is {name}"
    if tree.splitter != "best":
        return "the splitter draws thresholds at random"
    if tree.monotonic_cst is not None and np.any(tree.monotonic_cst):
        return "monotonic constraints rule out splits and clip values"
    return None


def _predictions(tree: Any, X: Any, classes: tuple[Any, ...] | None) -> list[Any]:
    predicted = called(tree.predict, X).tolist()
    if classes is not None:
        return [classes[int(i)] for i in predicted]
    return [str(y) if isinstance(y, float) and not math.isfinite(y) else y for y in predicted]


def _weights(model: Any, forest: bool, data: Dataset, table: LibraryTable) -> tuple[Any, Any]:
    """The rows' weights with any class weights, and the classes where those need them.

    The weights are None where the table's own will do.
    """
    from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

    choice = getattr(model, "class_weight", None)
    given = doubles(data.weight_column) if data.weight_column else None
    drawn = forest and model.bootstrap
    if choice is None:
        return given if drawn else None, None
    labels = {table.class_of(label): label for label in model.classes_.tolist()}
    if labels.keys() != set(range(len(table.outcomes))):
        raise WrongDataError("its classes are not the model's")
    y = np.array([labels[i] for i in table.targets.tolist()], model.classes_.dtype)
    if drawn and choice == "balanced_subsample":
        return given, y
    if forest and isinstance(choice, str):
        each = compute_class_weight("balanced", classes=model.classes_, y=y, sample_weight=given)
        choice = dict(zip(model.classes_, each, strict=True))
    return compute_sample_weight(choice, y) * (1.0 if given is None else given), y


def _bootstraps(forest: Any, n_rows: int, y: Any) -> list[Any]:
    """Each tree's row weights. The given ones have only set each row's chance of being drawn."""
    from sklearn.utils.class_weight import compute_sample_weight

    if forest._n_samples != n_rows:
        raise WrongDataError(f"it has {n_rows} rows, not {forest._n_samples}")
    subsample = getattr(forest, "class_weight", None) == "balanced_subsample"
    return [
        np.bincount(drawn, minlength=n_rows)
        * (compute_sample_weight("balanced", y, indices=drawn) if subsample else 1.0)
        for drawn in forest.estimators_samples_
    ]
