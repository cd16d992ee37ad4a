"""What C4.5 does to a grown tree: collapsing, then error-based pruning with subtree raising."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from attrs import evolve, frozen
from toolz import last

from dtprob.data import Column
from dtprob.exact import Rational
from dtprob.probability import sort_key
from dtprob.recursion import Recursive, unwind
from dtprob.spec.error_bound import Tally, no_worse, tally
from dtprob.spec.rows import Rows
from dtprob.spec.rules import C45Rules
from dtprob.spec.table import distinct_values
from dtprob.tree import Branch, Categories, Leaf, Node, Split
from dtprob.tree.nodes import fold, walk


def collapse(root: Node, slack: Rational) -> Node:
    """Make a leaf of each subtree that does not lower the training errors by more than `slack`."""

    def combine(node: Node, below: Sequence[tuple[Node, Rational]]) -> tuple[Node, Rational]:
        as_leaf = tally(node.distribution)[1]
        if isinstance(node, Leaf):
            return node, as_leaf
        as_grown = sum(errors for _, errors in below)
        if as_grown >= as_leaf - slack:
            return Leaf(node.distribution), as_grown
        return evolve(node, children=tuple(child for child, _ in below)), as_grown

    return fold(root, combine)[0]


@frozen(eq=False)
class Decision:
    """The trees compared at one node, and the one that was kept."""

    path: tuple[tuple[Split, int], ...]
    """The splits above the node, each with the branch taken."""
    subtree: Branch
    leaf: Leaf
    raised: Node
    """The heaviest branch with all the node's rows, or the leaf if nothing may be raised."""
    kept: Node


def prune_by_error(
    root: Node,
    rows: Rows,
    rules: C45Rules,
    witness: Callable[[Decision], object] | None = None,
    slack: Rational = 0,
) -> tuple[Node, bool]:
    """From the leaves up, keep the best of a leaf, the heaviest branch raised, and the subtree.

    The flag says whether a raised subtree needed rounded shares. `witness` is told each decision.
    `slack` is as in a `View`.
    """
    confidence, rounded = Fraction(rules.confidence), False
    allowance = rules.prune_slack + slack
    path: list[tuple[Split, int]] = []

    def wins(simpler: Node, other: Node) -> bool:
        return no_worse(leaf_tallies(simpler), leaf_tallies(other), confidence, allowance)

    def prune(node: Node, rows: Rows) -> Recursive[Node]:
        nonlocal rounded
        rounded |= rows.rounded
        if isinstance(node, Leaf):
            return node
        children = []
        for i, part in enumerate(rows.partition(node.split)):
            path.append((node.split, i))
            children.append((yield prune(node.children[i], part)))
            path.pop()
        leaf, subtree = rows.leaf(), evolve(node, children=tuple(children))
        # Among branches of equal weight, J48 raises the last.
        most = max(child.weight for child in children) - slack
        heaviest = last(child for child in children if child.weight >= most)
        raised = (yield refill(heaviest, rows)) if rules.subtree_raising else leaf
        if wins(leaf, subtree) and wins(leaf, raised):
            kept: Node = leaf
        else:
            kept = raised if wins(raised, subtree) else subtree
        if witness:
            witness(Decision(tuple(path), subtree, leaf, raised, kept))
        return (yield prune(kept, rows)) if kept is raised else kept

    return unwind(prune(root, rows)), rounded


def leaf_tallies(root: Node) -> list[Tally]:
    """The weight and errors of each leaf. A library's may have no row, and then does not count."""
    return [tally(n.distribution) for n in walk(root) if isinstance(n, Leaf) and n.distribution]


def refill(node: Node | None, rows: Rows) -> Recursive[Node]:
    """The same tests on more rows. A category that is new to a test gets a leaf of its own."""
    if not isinstance(node, Branch):
        return evolve(node, distribution=rows.distribution()) if node else rows.leaf()
    split, below = widened(node, rows.table.columns[node.split.feature].take(rows.index))
    children = []
    for child, part in zip(below, rows.partition(split), strict=True):
        children.append((yield refill(child, part)))
    return evolve(node, split=split, children=tuple(children))


def widened(node: Branch, column: Column) -> tuple[Split, list[Node | None]]:
    """The node's split with a branch for each category of `column`, and each branch's old child."""
    split = node.split
    if not isinstance(split, Categories):
        return split, [*node.children]
    new = [((value,), None) for value in distinct_values(column) if value not in split.branch_of]
    if not new:
        return split, [*node.children]
    old = zip(split.groups, node.children, strict=True)
    groups, below = zip(*sorted([*old, *new], key=lambda x: [*map(sort_key, x[0])]), strict=True)
    missing = None if split.missing is None else groups.index(split.groups[split.missing])
    return Categories(split.feature, groups, missing), list(below)
