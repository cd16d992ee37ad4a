"""P(Y | x): following one row down a tree."""

import sys
from collections.abc import Callable, Mapping
from fractions import Fraction

from dtprob.data import Column
from dtprob.probability import Distribution, Value
from dtprob.tree.nodes import Leaf, Node
from dtprob.tree.splits import EVERY_BRANCH, OTHERWISE

MIN_COMPILED_ROWS = 200

MAX_PLAIN_STEPS = 1_000_000
"""About a second of reading cells or passing tests: as long as it takes to load Numba."""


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


def is_worth_compiling(n_rows: int, n_columns: int, depth: Callable[[], int]) -> bool:
    """Whether following the rows one by one would take longer than the compiled way."""
    if n_rows < MIN_COMPILED_ROWS:
        return False
    if "dtprob.engine.predict" in sys.modules:
        return True
    return n_rows * 2 * n_columns > MAX_PLAIN_STEPS or n_rows * depth() > MAX_PLAIN_STEPS


def distributions(root: Node, columns: Mapping[str, Column], n_rows: int) -> list[Distribution]:
    """`distribution_at` for every row of `columns`."""
    values = {name: column.values() for name, column in columns.items()}
    return [
        distribution_at(root, {name: cells[i] for name, cells in values.items()})
        for i in range(n_rows)
    ]
