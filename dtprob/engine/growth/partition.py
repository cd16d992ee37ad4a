"""Dividing a node among its branches, so that every line of `SortedTable.order` stays sorted."""

from dtprob.engine.jit import kernel
from dtprob.engine.search.arrays import Array, Scratch, SortedTable
from dtprob.engine.search.entries import Entries, is_constant, row_of


@kernel
def divide_in_two(table: SortedTable, s: Scratch, start: int, end: int) -> int:
    """Divide a node by `s.side`, and say where its second branch starts."""
    by_target = table.order[-1, start:end]
    middle = _in_two(by_target, s.side, s.sequence)
    if not (is_constant(by_target[:middle]) and is_constant(by_target[middle:])):
        for feature in range(len(table.categorical)):
            entries = table.order[feature, start:end]
            if not is_constant(entries):  # its rows are never read again
                _in_two(entries, s.side, s.sequence)
    return start + middle


@kernel
def _in_two(entries: Entries, side: Array, spare: Entries) -> int:
    left = right = 0
    for item in entries:
        # Writing to both sides is quicker than a jump that cannot be predicted.
        entries[row_of(left)] = spare[row_of(right)] = item
        goes_right = side[row_of(item)]
        left, right = left + 1 - goes_right, right + goes_right
    tail = entries[left:]
    for i in range(right):
        tail[i] = spare[i]
    return left


@kernel
def divide(table: SortedTable, s: Scratch, start: int, end: int, n_branches: int) -> None:
    """Divide a node by `s.branch`. Branch i then starts at `s.links[0, i]`."""
    starts, filled = s.links[0], s.links[1]
    filled[:n_branches] = 0
    for item in table.order[-1, start:end]:
        filled[s.branch[row_of(item)]] += 1
    starts[0] = start
    for i in range(n_branches):
        starts[i + 1] = starts[i] + filled[i]
    for line in range(len(table.order)):
        entries = table.order[line, start:end]
        if line < len(table.categorical) and is_constant(entries):
            continue
        for i in range(n_branches):
            filled[i] = starts[i] - start
        for item in entries:
            branch = s.branch[row_of(item)]
            s.sequence[filled[branch]] = item
            filled[branch] += 1
        for i in range(end - start):
            entries[i] = s.sequence[i]
