"""What C4.5 does to a grown tree: collapsing, then error-based pruning with subtree raising."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from attrs import evolve, frozen

from dtprob.exact import Rational
from dtprob.learn.error_bound import Tally, no_worse, tally
from dtprob.probability import sort_key
from dtprob.recursion import Recursive, unwind
from dtprob.spec.rules import C45Rules
from dtprob.spec.sample import Sample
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
        return Branch(node.split, tuple(child for child, _ in below)), as_grown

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
    root: Node, sample: Sample, rules: C45Rules, witness: Callable[[Decision], object] | None = None
) -> tuple[Node, bool]:
    """From the leaves up, keep the best of a leaf, the heaviest branch raised, and the subtree.

    The flag says whether a raised subtree needed rounded shares. `witness` is told each decision.
    """
    confidence, rounded = Fraction(rules.confidence), False
    path: list[tuple[Split, int]] = []

    def wins(simpler: Node, other: Node) -> bool:
        return no_worse(leaf_tallies(simpler), leaf_tallies(other), confidence, rules.prune_slack)

    def prune(node: Node, rows: Sample) -> Recursive[Node]:
        nonlocal rounded
        rounded |= rows.rounded
        if isinstance(node, Leaf):
            return node
        children = []
        for i, part in enumerate(rows.partition(node.split)):
            path.append((node.split, i))
            children.append((yield prune(node.children[i], part)))
            path.pop()
        leaf, subtree = rows.leaf(), Branch(node.split, tuple(children))
        # Among branches of equal weight, J48 raises the last.
        heaviest = max(reversed(children), key=lambda child: child.weight)
        raised = (yield refill(heaviest, rows)) if rules.subtree_raising else leaf
        if wins(leaf, subtree) and wins(leaf, raised):
            kept: Node = leaf
        else:
            kept = raised if wins(raised, subtree) else subtree
        if witness:
            witness(Decision(tuple(path), subtree, leaf, raised, kept))
        return (yield prune(kept, rows)) if kept is raised else kept

    return unwind(prune(root, sample)), rounded


def leaf_tallies(root: Node) -> list[Tally]:
    """The weight and errors of each leaf."""
    return [tally(node.distribution) for node in walk(root) if isinstance(node, Leaf)]


def refill(node: Node, rows: Sample) -> Recursive[Node]:
    """The same tests on more rows. A category that is new to a test gets a leaf of its own."""
    if isinstance(node, Leaf):
        return rows.leaf()
    split, below = node.split, list[Node | None](node.children)
    if isinstance(split, Categories):
        column = rows.data.column(split.feature).take(rows.rows)
        values = sorted((column.value(key) for key in column.distinct.tolist()), key=sort_key)
        old = split.branch_of
        below = [node.children[old[value]] if value in old else None for value in values]
        missing = None if split.missing is None else values.index(split.groups[split.missing][0])
        split = evolve(split, groups=tuple((value,) for value in values), missing=missing)
    children = []
    for child, part in zip(below, rows.partition(split), strict=True):
        children.append(part.leaf() if child is None else (yield refill(child, part)))
    return Branch(split, tuple(children))
