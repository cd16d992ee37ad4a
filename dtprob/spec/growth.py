"""Growing a tree: at each node, take the first of the best splits."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from dtprob.recursion import Recursive, unwind
from dtprob.spec import cart, id3
from dtprob.spec.c45 import C45
from dtprob.spec.candidate import Candidate
from dtprob.spec.criteria import as_criterion
from dtprob.spec.rows import Rows
from dtprob.spec.rules import CARTRules, GreedyRules, ID3Rules
from dtprob.spec.tabulation import tabulate_all
from dtprob.tree import Branch, Node

Best: TypeAlias = Callable[[Rows, GreedyRules, int], Iterable[Candidate]]


def best(rows: Rows, rules: GreedyRules, depth: int = 0) -> Iterable[Candidate]:
    """Every legal split of a node, in tie order. With none, the node is a leaf."""
    if rows.is_pure or depth == rules.max_depth:
        return []
    features = tabulate_all(rows, as_criterion(rules.criterion))
    if isinstance(rules, ID3Rules):
        return id3.best(features, rules)
    if isinstance(rules, CARTRules):
        return cart.best(rows, features, rules)
    return C45.of(rows.table, rules).allowed(rows, features).legal


def grow(rows: Rows, rules: GreedyRules, best: Best = best) -> Node:
    """The tree that takes the first legal split at every node.

    >>> import dtprob
    >>> grow(Rows.of(dtprob.datasets.load("weather")), ID3Rules()).split.feature
    'outlook'
    """

    def node(rows: Rows, depth: int) -> Recursive[Node]:
        first = next(iter(best(rows, rules, depth)), None)
        if first is None:
            return rows.leaf()
        children = []
        for part in rows.partition(first.split):
            children.append((yield node(part, depth + 1)))  # a recursive call: see `unwind`
        return Branch(first.split, tuple(children))

    return unwind(node(rows, 0))
