"""Sorting a column into `Entries`.

NumPy sorts integers much faster than it finds an order. So each row is sorted as one integer, the
leading bits of its key above its number, and the few keys that this confuses are put right after.
"""

import numpy as np

from dtprob.data.column import Keys
from dtprob.engine.jit import entry
from dtprob.engine.search.arrays import Array
from dtprob.engine.search.entries import MISSING_RANK, Entries, ordinal

_LAST = (1 << 63) - 1
_MOVES_PER_ROW = 8


def sort_into(entries: Entries, keys: Keys) -> None:
    """Fill `entries` with a column's rows in order."""
    keys = np.ascontiguousarray(keys).view()
    keys.flags.writeable = False  # one type of array, and so one compilation
    row_bits = len(keys).bit_length()
    pack(entries, keys, row_bits)
    entries.sort()
    if not unpack(entries, keys, row_bits):
        pack(entries, keys, row_bits)
        entries[:] = entries[np.argsort(np.where(np.isnan(keys), np.inf, keys))]
        unpack(entries, keys, row_bits)


@entry
def pack(entries: Array, keys: Array, row_bits: int) -> None:
    """Put each row's number in place of the last bits of its key."""
    for row in range(len(keys)):
        key = keys[row] + 0.0  # minus zero is zero
        bits = ordinal(np.float64(key).view(np.int64)) if key == key else _LAST
        entries[row] = bits >> row_bits << row_bits | row


@entry
def unpack(entries: Array, keys: Array, row_bits: int) -> bool:
    """From sorted `pack`ed rows to ranks. False if too many keys agree in their leading bits."""
    mask, moves = (1 << row_bits) - 1, _MOVES_PER_ROW * len(keys)
    for i in range(1, len(keys)):
        item, j = entries[i], i
        while j and entries[j - 1] | mask == item | mask:
            if not keys[entries[j - 1] & mask] > keys[item & mask]:
                break
            entries[j], j, moves = entries[j - 1], j - 1, moves - 1
        entries[j] = item
        if moves < 0:
            return False
    rank, previous = 0, entries[0]
    for i in range(len(keys)):
        item = entries[i]
        is_new = item | mask != previous | mask or keys[item & mask] != keys[previous & mask]
        rank += i > 0 and is_new
        entries[i] = (MISSING_RANK if item | mask == _LAST else rank) << 32 | item & mask
        previous = item
    return True
