"""The tree in whatever a caller hands to a writer."""

from dtprob.errors import DataError
from dtprob.model import Tree


def as_tree(model: object) -> Tree:
    """`model` itself, or the tree of one of dtprob's fitted estimators."""
    if not isinstance(tree := getattr(model, "tree_", model), Tree):
        raise DataError(
            f"expected a dtprob Tree or a fitted dtprob estimator, not {type(model).__name__}; "
            "grow one, as with dtprob.cart(data), or open one with dtprob.from_json(text)"
        )
    return tree
