"""Ruling out a whole feature of a large node, at a fraction of the cost of a sweep.

The loss of a cut is a concave function of the class counts on its left. Within a block of rows
those counts stay in a box, so no cut in the block is better than the best corner of the box.
"""

import math

from dtprob.engine import GINI
from dtprob.engine.jit import kernel
from dtprob.engine.search.arrays import Node, Scratch, SortedTable
from dtprob.engine.search.bounds import MAX_SQUARABLE
from dtprob.engine.search.entries import Entries, row_of

MIN_ROWS = 800
MAX_CLASSES = 4
"""A block's counts are added up in one word, with 16 bits for each class."""

_MAX_BLOCK = 1 << 14


@kernel
def is_ruled_out(
    table: SortedTable, s: Scratch, node: Node, entries: Entries, ceiling: float
) -> bool:
    """Whether the rounded corners show that every cut's loss is above `ceiling`."""
    n, k = len(entries), node.n_labels
    if not (table.unit and len(table.short_labels) and 0 < k <= MAX_CLASSES):
        return False
    if not MIN_ROWS <= n <= MAX_SQUARABLE:
        return False
    labels, one_of, before = table.short_labels, s.below, s.before
    for i in range(k):
        one_of[s.present[i]], before[i] = 1 << 16 * i, 0
    start, size = 0, 4
    while start < n:
        block, counts = entries[start : start + size], 0
        for entry in block:
            counts += one_of[labels[row_of(entry)]]
        if _least_corner(table, s, node, counts) > ceiling:
            for i in range(k):
                before[i] += counts >> 16 * i & 0xFFFF
            start, size = start + size, min(size + size // 4 + 1, _MAX_BLOCK)
        elif size == 1:
            return False
        else:
            size //= 2
    return True


@kernel
def _least_corner(table: SortedTable, s: Scratch, node: Node, counts: int) -> float:
    least, f, before, totals, present = math.inf, table.nlogn, s.before, s.totals, s.present
    for corner in range(1 << node.n_labels):
        left = right = 0.0
        n_left = 0
        for i in range(node.n_labels):
            c = before[i] + (counts >> 16 * i & 0xFFFF) * (corner >> i & 1)
            rest = totals[present[i]] - c
            n_left += c
            if table.criterion == GINI:
                left, right = left + c * c, right + rest * rest
            else:
                left, right = left + f[c], right + f[rest]
        n_right = int(node.weight) - n_left
        if table.criterion == GINI:
            least = min(least, -left / max(n_left, 1) - right / max(n_right, 1))
        else:
            least = min(least, f[n_left] - left + f[n_right] - right)
    return least
