"""From each library's own model to `Fitted` trees."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dtprob.data import Dataset
from dtprob.errors import DataError
from dtprob.formats.json import from_json
from dtprob.model import Tree
from dtprob.oracle.adapters.neutral import neutral_trees, parse
from dtprob.oracle.adapters.own import from_tree
from dtprob.oracle.adapters.spark import from_spark, is_spark
from dtprob.oracle.fitted import Fitted


def is_sklearn(model: Any) -> bool:
    """Whether this is an estimator that grows its trees by scikit-learn's code."""
    is_own = isinstance(getattr(model, "tree_", None), Tree)
    return not is_own and any(
        kind.__module__.startswith("sklearn.") for kind in type(model).__mro__
    )


def unwrapped(model: Any, X: Any, y: Any) -> tuple[Any, Any, list[str]]:
    """The model inside any Pipeline or search, the rows as it got them, and what is trusted."""
    trusted: list[str] = []
    if is_sklearn(model):
        from dtprob.oracle.adapters.wrappers import innermost

        model, X, trusted = innermost(model, X, y)
    first = np.asarray(X[:1] if is_sklearn(model) and hasattr(X, "shape") else 0)
    if first.dtype.kind in "Mm":
        counts = np.asarray(X, first.dtype).astype(np.float64)  # in the array's own unit
        named = hasattr(X, "columns")
        X = dict(zip(map(str, X.columns), counts.T, strict=True)) if named else counts
    return model, X, trusted


def adapt(model: Any, data: Dataset, each_target: Sequence[Dataset] = ()) -> list[Fitted]:
    """The trees of any model that `audit` takes. With several targets, each has its own table."""
    model = load(model)
    if each_target and not is_sklearn(model):
        raise DataError(f"y has {len(each_target)} columns, but the model has one target")
    if isinstance(model, Fitted):
        return [model]
    if isinstance(model, list) and model and all(isinstance(each, Fitted) for each in model):
        return model
    if isinstance(tree := getattr(model, "tree_", model), Tree):
        return [from_tree(tree, data)]
    if is_spark(model):
        return from_spark(model, data)[0]
    if is_sklearn(model):
        from dtprob.oracle.adapters.sklearn import from_sklearn
        from dtprob.oracle.adapters.sklearn_ensembles import ADABOOST, BAGGING, from_ensemble

        if isinstance(model, ADABOOST + BAGGING) and not each_target:
            return from_ensemble(model, data)
        return from_sklearn(model, data, each_target)
    raise DataError(
        f"cannot audit a {type(model).__name__}: give a scikit-learn tree or ensemble, "
        "a boosted model, a dtprob tree, or a tree in the neutral format"
    )


def load(model: Any) -> Any:
    """The `Tree`, or `Fitted` tree or trees, in JSON or its file. Anything else is left as is."""
    if isinstance(model, os.PathLike) or (isinstance(model, str) and "{" not in model):
        model = Path(model).read_bytes()
    document = parse(model) if isinstance(model, (str, bytes)) else model
    if isinstance(document, Mapping) and document.get("format") == "dtprob-tree":
        return from_json(json.dumps(document))
    if not isinstance(model, (str, bytes, Mapping)):
        return model
    trees = neutral_trees(document)
    return trees if len(trees) > 1 else trees[0]
