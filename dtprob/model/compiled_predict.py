"""Following many rows down a tree at once. Importing this module imports Numba."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from dtprob.data import Column
from dtprob.data.column import double_at_most
from dtprob.jit import ENABLED, entry
from dtprob.model.nodes import Branch, Node
from dtprob.model.predict import distributions
from dtprob.model.splits import EVERY_BRANCH, Categories, Split
from dtprob.probability import Distribution, Value

T = TypeVar("T")
Array: TypeAlias = NDArray[Any]

_TEST = np.dtype([("limit", "f8"), ("line", "i4"), ("missing", "i4"), ("child", "i8")])
_LEAF = -1
_LANES = 16


@frozen(eq=False)
class Layout:
    """A tree as arrays, in breadth-first order, so that a node's children are together.

    Node i tests the `line` of keys that `tests[i]` names. A threshold is first only rounded to the
    nearest double. That can mislead only a key that equals it, so it is made exact when one does.
    """

    nodes: list[Node]
    tests: Array
    """The limit is NaN for a test of categories."""
    is_exact: Array
    lines: list[tuple[str, bool]]
    """A feature, and whether it is read as categories."""
    ids: dict[Value, int]
    cases: Array
    """`node << 32 | category's id`, sorted, above each one's branch."""

    @staticmethod
    def of(root: Node) -> Layout:
        """The layout of the tree below `root`."""
        nodes = [root]
        places, children, splits = [], [], []
        for place, node in enumerate(nodes):
            if isinstance(node, Branch):
                places.append(place)
                children.append(len(nodes))
                splits.append(node.split)
                nodes += node.children
        lines: dict[tuple[str, bool], int] = {}
        tests = np.full(len(nodes), np.array((0, _LEAF, 0, 0), _TEST))
        tests["child"][places] = children
        tests["limit"][places] = [_rounded_limit(split) for split in splits]
        tests["missing"][places] = [
            EVERY_BRANCH if s.missing is None else s.missing for s in splits
        ]
        tests["line"][places] = [
            lines.setdefault((s.feature, type(s) is Categories), len(lines)) for s in splits
        ]
        ids: dict[Value, int] = {}
        pairs = [
            (place << 32 | ids.setdefault(value, len(ids)), branch)
            for place, split in zip(places, splits, strict=True)
            if type(split) is Categories
            for value, branch in split.branch_of.items()
        ]
        cases = np.array(pairs, np.int64).reshape(-1, 2)
        cases = np.ascontiguousarray(cases[np.argsort(cases[:, 0])].T)
        return Layout(nodes, tests, np.zeros(len(nodes), bool), list(lines), ids, cases)

    def summaries(
        self, columns: Mapping[str, Column], n_rows: int, summary: Callable[[Distribution], T]
    ) -> list[T]:
        """The summary of each of the `distributions` of the rows."""
        reached = self.reach(columns, n_rows) if ENABLED else np.full(n_rows, EVERY_BRANCH)
        ends = np.flatnonzero(np.bincount(reached + 1)[1:])
        by_node = np.empty(len(self.nodes), object)
        found = (summary(self.nodes[i].distribution) for i in ends.tolist())
        by_node[ends] = np.fromiter(found, object, len(ends))
        by_row, shared = by_node[reached], np.flatnonzero(reached == EVERY_BRANCH)
        theirs = {name: column.take(shared) for name, column in columns.items()}
        mixtures = distributions(self.nodes[0], theirs, len(shared))
        by_row[shared] = np.fromiter(map(summary, mixtures), object, len(shared))
        result: list[T] = by_row.tolist()
        return result

    def reach(self, columns: Mapping[str, Column], n_rows: int) -> Array:
        """The node at which each row ends, or `EVERY_BRANCH` if it is shared among branches."""
        # Another thread may be making limits exact. It writes each limit before its flag.
        is_exact, tests = self.is_exact.copy(), self.tests.copy()
        keys = np.empty((len(self.lines), n_rows))
        for line, (name, categorical) in enumerate(self.lines):
            column = columns[name]
            keys[line] = self._category_ids(column) if categorical else column.keys
            if not categorical and column.levels is not None:
                for i in np.flatnonzero(tests["line"] == line).tolist():
                    if (threshold := self._threshold(i)) is not None:
                        tests["limit"][i] = column.key_at_most(threshold)
                    is_exact[i] = True
        reached, was_met = np.empty(n_rows, np.int64), np.zeros(len(tests), bool)
        while True:
            descend(tests, self.cases, keys, reached, was_met)
            misled = False
            for i in np.flatnonzero(was_met & ~is_exact).tolist():
                limit = double_at_most(self._threshold(i) or 0)
                misled |= limit != tests["limit"][i]
                tests["limit"][i] = self.tests["limit"][i] = limit
                is_exact[i] = self.is_exact[i] = True
            if not misled:
                return reached

    def _threshold(self, place: int) -> Fraction | None:
        node = self.nodes[place]
        return node.split.threshold if isinstance(node, Branch) else None

    def _category_ids(self, column: Column) -> Array:
        unseen = len(self.ids)
        ids = [self.ids.get(column.value(key), unseen) for key in column.distinct.tolist()]
        by_row: Array = np.array([*ids, math.nan])[np.searchsorted(column.distinct, column.keys)]
        return by_row


def _rounded_limit(split: Split) -> float:
    if split.threshold is None:
        return math.nan if isinstance(split, Categories) else math.inf
    top, bottom = split.threshold.as_integer_ratio()
    try:
        return top / bottom
    except OverflowError:
        return double_at_most(split.threshold)


@entry
def descend(tests: Array, cases: Array, keys: Array, reached: Array, was_met: Array) -> None:
    """Fill `reached`, and mark each node whose limit some key equals.

    A few rows go down together, so that one's wait for memory is another's turn.
    """
    for first in range(0, len(reached), _LANES):
        last = min(first + _LANES, len(reached))
        reached[first:last] = 0
        moving = True
        while moving:
            moving = False
            for row in range(first, last):
                node = reached[row]
                if node == EVERY_BRANCH or tests[node].line == _LEAF:
                    continue
                test = tests[node]
                key = keys[test.line, row]
                branch = int(key > test.limit)
                if key == test.limit:
                    was_met[node] = True
                elif key != key:
                    branch = test.missing
                elif test.limit != test.limit:
                    case, low, high = node << 32 | int(key), 0, cases.shape[1]
                    while low < high:
                        middle = (low + high) // 2
                        low, high = (middle + 1, high) if cases[0, middle] < case else (low, middle)
                    if low == cases.shape[1] or cases[0, low] != case:
                        continue  # a category that the node never saw ends here
                    branch = cases[1, low]
                reached[row] = EVERY_BRANCH if branch == EVERY_BRANCH else test.child + branch
                moving = True
