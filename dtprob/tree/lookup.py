"""P(Y | x): following one row down a tree."""

from collections.abc import Mapping
from fractions import Fraction

from dtprob.data import Column
from dtprob.probability import Distribution, Value
from dtprob.tree.nodes import Leaf, Node
from dtprob.tree.splits import EVERY_BRANCH, OTHERWISE


def distribution_at(root: Node, row: Mapping[str, Value | None]) -> Distribution:
    """The distribution of the row's cell, or a mixture of cells where a missing value is shared."""
    reached: list[tuple[Fraction | int, Distribution]] = []
    stack: list[tuple[Fraction | int, Node]] = [(1, root)]
    while stack:
        share, node = stack.pop()
        route = OTHERWISE if isinstance(node, Leaf) else node.split.route(row[node.split.feature])
        if route == OTHERWISE:
            reached.append((share, node.distribution))
        elif route == EVERY_BRANCH:
            stack += [(share * child.weight / node.weight, child) for child in node.children]
        else:
            stack.append((share, node.children[route]))
    if len(reached) == 1:
        return reached[0][1]
    return Distribution.pooled(cell.scaled(Fraction(share, cell.total)) for share, cell in reached)


def distributions(root: Node, columns: Mapping[str, Column], n_rows: int) -> list[Distribution]:
    """`distribution_at` for every row of `columns`."""
    values = {name: column.values() for name, column in columns.items()}
    return [
        distribution_at(root, {name: cells[i] for name, cells in values.items()})
        for i in range(n_rows)
    ]
