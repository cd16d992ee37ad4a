"""Choosing which nodes of a big tree to show. A marked node is always shown."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from attrs import define, field, frozen

from dtprob.errors import DataError

T = TypeVar("T")

MAX_ACROSS = 16
"""Unless told otherwise, a picture has at most this many boxes side by side, marks aside."""

MAX_DOWN = 10
"""Unless told otherwise, a picture goes at most this deep, marks aside."""

_LONG_RUN = 4  # a shorter way down to a mark is drawn in full


@define(eq=False)
class _Entry(Generic[T]):
    node: T
    depth: int
    marked: bool
    children: list[_Entry[T]] = field(factory=list, repr=False)
    leaves: int = 1
    marks_below: bool = False

    @property
    def wanted(self) -> bool:
        return self.marked or self.marks_below


@frozen
class Shown(Generic[T]):
    """A node to draw, below the one at position `parent` of the same list."""

    node: T
    parent: int | None
    marked: bool
    via: T
    """The parent's child that leads to it: itself, unless levels are left out."""
    skipped: int = 0
    """The levels left out between its parent and it."""
    folded: int = 0
    """The leaves below it, if nothing below it is drawn."""
    more: int = 0
    """Its children that are left out, if others are drawn."""


def _index(root: T, children: Callable[[T], Sequence[T]], marked: Callable[[T], bool]) -> _Entry[T]:
    entries = [_Entry(root, 0, marked(root))]
    for entry in entries:
        entry.children = [_Entry(c, entry.depth + 1, marked(c)) for c in children(entry.node)]
        entries += entry.children
    for entry in reversed(entries):
        entry.leaves = sum(child.leaves for child in entry.children) or 1
        entry.marks_below = any(child.wanted for child in entry.children)
    return entries[0]


def _legible_depth(root: _Entry[T]) -> int:
    level, across = [root], 1
    for depth in range(MAX_DOWN):
        across += sum(len(entry.children) - 1 for entry in level if entry.children)
        if across > MAX_ACROSS:
            return max(depth, 1)
        level = [child for entry in level for child in entry.children]
    return MAX_DOWN


def _end_of_run(entry: _Entry[T]) -> _Entry[T]:
    """Past a long way down with no mark and no fork, the parent of the next that has one."""
    run = [entry]
    while not run[-1].marked and len(ways := [c for c in run[-1].children if c.wanted]) == 1:
        run += ways
    return run[-2] if len(run) > _LONG_RUN + 1 else entry


def fold_for_drawing(
    root: T,
    children: Callable[[T], Sequence[T]],
    marked: Callable[[T], bool],
    max_depth: int | None,
) -> list[Shown[T]]:
    """The nodes down to `max_depth`, and the marked ones, each before its children.

    With no `max_depth`, as many are shown as stay legible.

    >>> halves = lambda n: [2 * n, 2 * n + 1] if n < 8 else []
    >>> [shown.node for shown in fold_for_drawing(1, halves, lambda n: n == 15, max_depth=1)]
    [1, 2, 3, 6, 7, 14, 15]
    """
    if max_depth is not None and (not isinstance(max_depth, numbers.Integral) or max_depth < 0):
        raise DataError(f"the depth to fold at must be a whole number from 0 up, not {max_depth!r}")
    top = _index(root, children, marked)
    limit = _legible_depth(top) if max_depth is None else max_depth
    shown: list[Shown[T]] = []
    stack: list[tuple[_Entry[T], int | None]] = [(top, None)]
    while stack:
        start, parent = stack.pop()
        entry = _end_of_run(start) if start.depth > limit else start
        below = entry.children if entry.depth < limit or entry.marks_below else []
        if len(below) > MAX_ACROSS and (max_depth is None or entry.depth >= limit):
            below = [child for i, child in enumerate(below) if child.wanted or i < MAX_ACROSS // 2]
        hidden = len(entry.children) - len(below)
        stack += [(child, len(shown)) for child in reversed(below)]
        shown.append(
            Shown(
                entry.node,
                parent,
                entry.marked,
                via=start.node,
                skipped=entry.depth - start.depth,
                folded=entry.leaves if hidden and not below else 0,
                more=hidden if below else 0,
            )
        )
    return shown
