"""Exact Shapley values of a row's features, in one pass over the tree.

The value of a set of features is the mean worth of the cells, when only those features are known.
A cell's chance is a product with one factor for each feature: `known` if the feature is in the
set, else `unknown`. By Owen's formula, feature f then gets from the cell

    worth x (known_f - unknown_f) x the integral over [0, 1] of the product of the others' lines,

where a feature's line is unknown + (known - unknown) t.
"""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from dtprob.exact import Rational
from dtprob.probability import Distribution
from dtprob.recursion import Recursive, unwind
from dtprob.tree.lookup import Row, route
from dtprob.tree.nodes import Branch, Leaf, Node
from dtprob.tree.splits import EVERY_BRANCH, OTHERWISE


def shapley_values(
    root: Node, row: Row, worth: Callable[[Distribution], Rational]
) -> tuple[Fraction, dict[str, Fraction]]:
    """The value of the empty set, and each tested feature's Shapley value."""
    from flint import fmpq, fmpq_poly

    one, zero = fmpq_poly([1]), fmpq_poly()
    values: dict[str, Any] = defaultdict(fmpq)
    lines: dict[str, Any] = defaultdict(lambda: one)  # of the path so far
    credited: dict[str, Any] = defaultdict(lambda: zero)  # the cells that a later test has taken

    def cells(node: Node, product: Any) -> Recursive[Any]:
        """Over the cells below, the sum of worth x the product of all lines."""
        if not isinstance(node, Branch):
            return product * fmpq(*worth(node.distribution).as_integer_ratio())
        name, way, total = node.split.feature, route(node, row), zero
        before, earlier, weight = lines[name], credited[name], fmpq(*node.weight.as_integer_ratio())
        others, was_unknown, was_known = product // before, before(0), before(1)
        arms = [
            (i, c, fmpq(*c.weight.as_integer_ratio()) / weight) for i, c in enumerate(node.children)
        ]
        if way == OTHERWISE and was_known:
            arms.append((way, Leaf(node.distribution), fmpq(0)))
        for i, child, share in arms:
            unknown = was_unknown * share
            known = was_known * (share if way == EVERY_BRANCH else int(way == i))
            lines[name], credited[name] = fmpq_poly([unknown, known - unknown]), zero
            below = yield cells(child, others * lines[name])
            own = (below - credited[name]) // lines[name]
            values[name] += (known - unknown) * own.integral()(1)
            total += below
        lines[name], credited[name] = before, earlier + total
        return total

    def exact(x: Any) -> Fraction:
        return Fraction(int(x.p), int(x.q))

    base = exact(unwind(cells(root, one))(0))
    return base, {name: exact(value) for name, value in values.items()}
