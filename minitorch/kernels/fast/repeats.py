"""Repeated rows, found in one pass."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..repeats import SCRAMBLER, slot_bits
from .compiling import compiled


def representatives(*columns: Array) -> object:
    first, last = columns[0], columns[-1]
    if len(columns) > 2 or any(x.dtype != np.uint64 or x.shape != (len(first),) for x in columns):
        return NotImplemented
    bits, inverse, chosen = slot_bits(len(first)), np.empty(len(first), np.int64), np.empty(len(first), np.int64)
    count = _represent(first, last, len(columns) == 2, np.uint64(64 - bits), np.full(2**bits, -1), chosen, inverse)
    return chosen[:count], inverse


@compiled
def _represent(
    first: Array, last: Array, is_pair: bool, shift: np.uint64, table: Array, chosen: Array, inverse: Array
) -> int:
    count = 0
    for row in range(len(first)):
        hashed = first[row] * SCRAMBLER
        if is_pair:
            hashed = ((hashed ^ (hashed >> np.uint64(32))) + last[row]) * SCRAMBLER
        earlier = table[hashed >> shift]
        if earlier >= 0 and first[earlier] == first[row] and last[earlier] == last[row]:
            inverse[row] = inverse[earlier]
        else:
            if earlier < 0:
                table[hashed >> shift] = row
            chosen[count], inverse[row] = row, count
            count += 1
    return count
