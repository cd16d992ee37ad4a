"""Sending the training rows through a fitted tree."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from dtprob.oracle.check.questions import branches
from dtprob.oracle.check.table import LibraryTable
from dtprob.oracle.fitted import Claim, preorder
from dtprob.spec.rows import Rows
from dtprob.spec.shortcuts import pooled


@frozen(eq=False)
class Replay:
    """A tree with the rows, depth and parent of each node. `order` has parents first.

    The checks go through `order`, so it may leave out nodes that are known to be right.
    """

    table: LibraryTable
    nodes: Sequence[Claim]
    order: list[int]
    rows: Sequence[Rows]
    depths: list[int]
    parents: list[int]

    @staticmethod
    def of(table: LibraryTable, nodes: Sequence[Claim]) -> Replay:
        """The table's rows, sent down from the root."""
        order = preorder(nodes := tuple(nodes))
        rows, depths, parents = [table.root] * len(nodes), [0] * len(nodes), [-1] * len(nodes)
        for i in order:
            if question := nodes[i].question:
                below = branches(table, rows[i], question)
                for child, part in zip(nodes[i].children, below, strict=True):
                    rows[child], depths[child], parents[child] = part, depths[i] + 1, i
        replay = Replay(table, nodes, order, rows, depths, parents)
        for i in reversed(order):  # adding up the children's counts saves going through the rows
            parts = replay.parts(i)
            if parts and sum(map(len, parts)) == len(rows[i]) and not any(p.shared for p in parts):
                rows[i].counts = pooled(part.counts for part in parts)
        return replay

    def parts(self, node: int) -> list[Rows]:
        """The rows of a node's children."""
        return [self.rows[child] for child in self.nodes[node].children]

    @property
    def leaves(self) -> list[int]:
        """The leaves, from left to right."""
        return [i for i in self.order if not self.nodes[i].children]
