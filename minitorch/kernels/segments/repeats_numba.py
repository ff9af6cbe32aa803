"""Repeated rows, found in one pass."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import compiled
from .repeats import SCRAMBLER, slot_bits


def representatives(*columns: Array) -> object:
    first, last = columns[0], columns[-1]
    if (
        len(columns) > 2
        or len(first) >= 2**31
        or any(x.dtype != np.uint64 or x.shape != (len(first),) for x in columns)
    ):
        return NotImplemented
    bits, inverse = slot_bits(len(first)), pool.empty(first.shape, first).view(np.int64)
    table, found = np.zeros(2**bits, np.int32), np.empty((len(first), 3), np.uint64)
    count = _represent(first, last, len(columns) == 2, np.uint64(64 - bits), table, found, inverse)
    return found[:count, 2].astype(np.int64), inverse


@compiled
def _represent(
    first: Array, last: Array, is_pair: bool, shift: np.uint64, table: Array, found: Array, inverse: Array
) -> int:
    """`found` collects each chosen row's two values and its position. `table` counts into it from 1."""
    count = 0
    for row in range(len(first)):
        hashed = first[row] * SCRAMBLER
        if is_pair:
            hashed = ((hashed ^ (hashed >> np.uint64(32))) + last[row]) * SCRAMBLER
        earlier = table[hashed >> shift] - 1
        if earlier >= 0 and found[earlier, 0] == first[row] and found[earlier, 1] == last[row]:
            inverse[row] = earlier
        else:
            found[count, 0], found[count, 1], found[count, 2], inverse[row] = first[row], last[row], row, count
            count += 1
            if earlier < 0:
                table[hashed >> shift] = count
    return count
