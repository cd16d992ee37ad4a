"""Leaves and branches, and the ways to go through them. Nothing here recurses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias, TypeVar

from attrs import field, frozen

from dtprob.probability import Distribution
from dtprob.tree.splits import Split

T = TypeVar("T")


@frozen
class Leaf:
    """The weights of the training targets that end here."""

    distribution: Distribution = field(eq=lambda d: (d.outcomes, d.weights))

    @property
    def weight(self) -> Fraction:
        """The training weight here."""
        return Fraction(self.distribution.total)

    @property
    def children(self) -> tuple[Node, ...]:
        """A leaf has none."""
        return ()


@frozen(eq=False, repr=False)
class Branch:
    """A split, and one child for each of its branches.

    Only leaves store weights. A branch's are the sums of its children's, so they cannot disagree.
    """

    split: Split
    children: tuple[Node, ...]
    _pooled: Distribution | None = field(default=None, init=False)
    _weight: Fraction | None = field(default=None, init=False)

    @property
    def distribution(self) -> Distribution:
        """The weights of the training targets that pass through here."""
        return _remembered(
            self, "_pooled", lambda children: Distribution.pooled(c.distribution for c in children)
        )

    @property
    def weight(self) -> Fraction:
        """The training weight here."""
        return _remembered(
            self, "_weight", lambda children: sum((c.weight for c in children), Fraction(0))
        )

    def __eq__(self, other: object) -> bool:
        return flatten(self) == flatten(other) if isinstance(other, Branch) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(flatten(self)))

    def __reduce__(self) -> tuple[object, ...]:
        return assemble, (flatten(self),)

    def __repr__(self) -> str:
        return f"Branch({self.split!r}, <{len(self.children)} children>)"


Node: TypeAlias = Leaf | Branch


def _remembered(root: Branch, slot: str, combine: Callable[[tuple[Node, ...]], T]) -> T:
    """The value in a branch's `slot`, after filling that slot from the leaves up."""
    unfilled = [root] if getattr(root, slot) is None else []
    for node in unfilled:
        unfilled += [c for c in node.children if isinstance(c, Branch) and getattr(c, slot) is None]
    for node in reversed(unfilled):
        object.__setattr__(node, slot, combine(node.children))
    value: T = getattr(root, slot)
    return value


def walk(root: Node) -> Iterator[Node]:
    """Every node, each before its children, and children in order."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, Leaf):
            stack += node.children[::-1]


def fold(root: Node, combine: Callable[[Node, Sequence[T]], T]) -> T:
    """`combine(node, the results for its children)`, from the leaves up.

    >>> fold(Leaf(Distribution([1])), lambda node, sizes: 1 + sum(sizes))
    1
    """
    results: list[T] = []
    for node in reversed(list(walk(root))):
        results.append(combine(node, [results.pop() for _ in node.children]))
    return results[0]


def flatten(root: Node) -> list[Leaf | Split]:
    """The leaves and splits in the order of `walk`. They determine the tree."""
    return [node.split if isinstance(node, Branch) else node for node in walk(root)]


def assemble(parts: Iterable[Leaf | Split]) -> Node:
    """The inverse of `flatten`."""
    nodes: list[Node] = []
    for part in reversed(list(parts)):
        if isinstance(part, Leaf):
            nodes.append(part)
        else:
            first = len(nodes) - part.n_branches
            nodes[first:] = [Branch(part, tuple(nodes[first:])[::-1])]
    return nodes[0]
