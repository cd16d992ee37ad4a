"""A tree as indented text, and as a list of rules. No test is ever rounded."""

import re
from collections.abc import Container, Iterator, Sequence

from dtprob.model import Tree, as_tree
from dtprob.tree import Branch, Leaf, Node
from dtprob.tree.cells import branch_conditions, brief
from dtprob.tree.features import quoted

MAX_INDENT = 40
"""Deeper lines give their depth as a number, so that the text grows only as the tree does."""

MAX_CLASSES_SHOWN = 6
"""A leaf with more classes shows only the weight of the one that it predicts."""

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """The text with every character escaped that a terminal would obey."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(n: int, one: str, many: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "leaf", "leaves")
    ('1 row', '1,200 leaves')
    """
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def padded(rows: Sequence[Sequence[str]], flush_right: Container[int]) -> list[list[str]]:
    """A table's cells, each as wide as its column. A wide character counts as two."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def pad(i: int, cell: str) -> str:
        gap = " " * (widths[i] - cell_len(cell))
        return gap + cell if i in flush_right else cell + gap

    return [[pad(i, cell) for i, cell in enumerate(row)] for row in rows]


def outcome_text(tree: Tree, node: Node) -> str:
    """What a node predicts, and from how much weight."""
    d = node.distribution
    if not tree.is_classifier:
        value = d.mean if tree.statistic == "mean" else d.median
        return f"{brief(value)} (n = {brief(d.total)})"
    if len(d) == 1:
        return f"{quoted(d.mode)} ({brief(d.total)})"
    if len(d) > MAX_CLASSES_SHOWN:
        return f"{quoted(d.mode)} ({brief(max(d.weights))} of {brief(d.total)})"
    return f"{quoted(d.mode)} ({', '.join(f'{quoted(y)} {brief(w)}' for y, w in d.counts())})"


def _lines(tree: Tree, root: Branch) -> Iterator[str]:
    def arms(node: Branch, depth: int) -> list[tuple[str, Node, int]]:
        tests = branch_conditions(node.split, tree.feature(node.split.feature))
        return [(str(t), child, depth) for t, child in zip(tests, node.children, strict=True)][::-1]

    stack = arms(root, 0)
    while stack:
        test, node, depth = stack.pop()
        indent = "|   " * min(depth, MAX_INDENT) + f"[{depth}] " * (depth > MAX_INDENT)
        if isinstance(node, Leaf):
            yield f"{indent}{test}: {outcome_text(tree, node)}"
        else:
            yield indent + test
            stack += arms(node, depth + 1)


def to_text(tree: Tree) -> str:
    """One line for each branch. A leaf shows its prediction and its weights.

    >>> import dtprob
    >>> print(to_text(dtprob.id3(dtprob.datasets.load("fish"))))
    gills = no: no (2)
    gills = yes: yes (no 1, yes 2)
    """
    tree = as_tree(tree)
    if isinstance(tree.root, Leaf):
        return f"always: {outcome_text(tree, tree.root)}"
    return "\n".join(_lines(tree, tree.root))


def to_rules(tree: Tree) -> str:
    """One line for each cell.

    >>> import dtprob
    >>> print(to_rules(dtprob.id3(dtprob.datasets.load("fish"))))
    gills = no -> no (support 2, probability 1)
    gills = yes -> yes (support 3, probability 2/3)
    gills not in {no, yes} -> no (support 0, probability 0.6)
    """
    return "\n".join(map(str, as_tree(tree).rules()))
