"""From each library's own model to `Fitted` trees."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dtprob.data import Dataset
from dtprob.errors import DataError
from dtprob.formats.json import from_json
from dtprob.model import Tree
from dtprob.oracle.adapters.neutral import from_neutral, parse
from dtprob.oracle.adapters.own import from_tree
from dtprob.oracle.fitted import Fitted


def adapt(model: Any, data: Dataset) -> list[Fitted]:
    """The trees of any model that `audit` takes."""
    model = load(model)
    if isinstance(model, Fitted):
        return [model]
    if isinstance(tree := getattr(model, "tree_", model), Tree):
        return [from_tree(tree, data)]
    if any(kind.__module__.startswith("sklearn.") for kind in type(model).__mro__):
        from dtprob.oracle.adapters.sklearn import from_sklearn

        return from_sklearn(model, data)
    raise DataError(
        f"cannot audit a {type(model).__name__}: give a scikit-learn tree or forest, "
        "a dtprob tree, or a tree in the neutral format"
    )


def load(model: Any) -> Any:
    """The `Tree` or `Fitted` in a JSON file, text or document. Anything else is left as it is."""
    if isinstance(model, os.PathLike) or (isinstance(model, str) and "{" not in model):
        model = Path(model).read_bytes()
    document = parse(model) if isinstance(model, (str, bytes)) else model
    if isinstance(document, Mapping) and document.get("format") == "dtprob-tree":
        return from_json(json.dumps(document))
    return from_neutral(document) if isinstance(model, (str, bytes, Mapping)) else model
