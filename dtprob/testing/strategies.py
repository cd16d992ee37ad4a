"""Hypothesis strategies for counts, distributions, contingency tables, data sets and trees.

Each shrinks towards few rows, few columns and the numbers 0, 1, 2. Bad arguments raise
`DataError` at once.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from attrs import frozen
from hypothesis import strategies as st

from dtprob.data import Dataset
from dtprob.errors import DataError, checked_name
from dtprob.learn.fit import fit
from dtprob.model import Tree
from dtprob.probability import Distribution
from dtprob.spec.rules import C45Rules, CARTRules, GreedyRules, ID3Rules
from dtprob.testing import recipes
from dtprob.testing.recipes import NUMBERS, Choices, Shape

__all__ = ["contingency_tables", "counts", "datasets", "distributions", "trees"]

T = TypeVar("T")


@frozen
class _Drawn:
    """Choices that Hypothesis makes, and so can shrink."""

    draw: st.DrawFn

    def pick(self, options: Sequence[T]) -> T:
        return options[self.draw(st.integers(0, len(options) - 1))]

    def several(self, make: Callable[[Choices], T], least: int, most: int) -> list[T]:
        # Left to itself, Hypothesis spends most of its examples on the shortest list.
        floor = self.pick(range(least, most + 1))
        return self.draw(st.lists(_from_recipe(make), min_size=floor, max_size=most))


@st.composite
def _from_recipe(draw: st.DrawFn, make: Callable[[Choices], T]) -> T:
    return make(_Drawn(draw))


def _at_least(least: int, **values: int) -> None:
    for name, value in values.items():
        if value < least:
            raise DataError(f"{name} must be at least {least}, not {value}")


def counts(
    min_size: int = 1, max_size: int = 6, max_count: int = 10**6
) -> st.SearchStrategy[list[int]]:
    """Lists of non-negative whole numbers with a positive sum: often tied, zero or lopsided.

    >>> from hypothesis import find
    >>> find(counts(), lambda found: min(found) == 0)
    [1, 0]
    """
    _at_least(1, min_size=min_size, max_count=max_count)
    _at_least(min_size, max_size=max_size)
    return _from_recipe(lambda c: recipes.make_counts(c, min_size, max_size, max_count))


def distributions(min_size: int = 1, max_size: int = 6) -> st.SearchStrategy[Distribution]:
    """Distributions over the outcomes 0, 1, 2, ..., of which some may have no weight."""
    return counts(min_size, max_size).map(Distribution)


def contingency_tables(
    max_values: int = 4, max_classes: int = 4, max_count: int = 10**6
) -> st.SearchStrategy[list[list[int]]]:
    """Counts with a row for each value of a feature and a column for each class.

    The sum is positive. Empty rows, empty columns and exact independence are all common.
    """
    _at_least(1, max_values=max_values, max_classes=max_classes, max_count=max_count)
    return _from_recipe(
        lambda c: recipes.make_contingency_table(c, max_values, max_classes, max_count)
    )


def datasets(
    task: str = "classification",
    *,
    min_rows: int = 1,
    max_rows: int = 12,
    max_features: int = 3,
    max_classes: int = 4,
    numeric: bool = True,
    categorical: bool = True,
    missing: bool = False,
    weights: bool = False,
    numbers: Iterable[str] = NUMBERS,
) -> st.SearchStrategy[Dataset]:
    """Tables for "classification" (classes 0, 1, ...) or "regression".

    They reach exact ties, XOR, ID and constant columns, duplicate and conflicting rows, and
    zero-heavy targets. `numeric` and `categorical` allow each kind of feature, `missing` allows
    missing feature values, and `weights` allows whole, decimal and zero weights. `numbers` names
    the families that values come from: "plain", "negative", "fractional", "adjacent" (neighbouring
    floats), "offset" (near 1e8), "tiny" and, only if asked for, "huge" (near 1e308).

    A regression target may be all whole numbers, so give `cart` its criterion.

    >>> from hypothesis import find
    >>> find(datasets(), lambda data: len(set(data.y)) == 2).X
    [[0], [0]]
    """
    shape = Shape(
        task=task,
        min_rows=min_rows,
        max_rows=max_rows,
        max_features=max_features,
        max_classes=max_classes,
        numeric=numeric,
        categorical=categorical,
        missing=missing,
        weights=weights,
        numbers=tuple(numbers),
    )
    return _from_recipe(lambda c: recipes.make_table(c, shape).data)


_RULES: dict[str, tuple[GreedyRules, ...]] = {
    "classification": (
        CARTRules(),
        CARTRules(criterion="entropy"),
        CARTRules(max_depth=2),
        ID3Rules(),
        ID3Rules(criterion="gain_ratio"),
        C45Rules(min_leaf=1, prune=False, collapse=False, cut_penalty=False),
        C45Rules(min_leaf=1),
    ),
    "regression": (
        CARTRules(criterion="squared_error"),
        CARTRules(criterion="absolute_error"),
        CARTRules(criterion="squared_error", max_depth=2),
    ),
}


def trees(
    task: str = "classification", *, algorithms: Iterable[str] | None = None, **table: Any
) -> st.SearchStrategy[Tree]:
    """Trees that "cart", "id3" or "c45" grew on `datasets(task, **table)`.

    By default, every algorithm that can do the task is used.

    >>> from hypothesis import find
    >>> find(trees(), lambda tree: tree.depth > 0).n_leaves
    2
    """
    tables = datasets(task, **table)
    able = dict.fromkeys(rules.name for rules in _RULES[task])
    names = list(able if algorithms is None else algorithms)
    _at_least(1, **{"the number of algorithms": len(names)})
    for name in names:
        checked_name(f"algorithm for {task}", name, able)
    return st.builds(fit, tables, st.sampled_from([r for r in _RULES[task] if r.name in names]))
