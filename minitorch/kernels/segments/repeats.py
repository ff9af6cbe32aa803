"""Finding repeated rows cheaply, so that work on them is done once."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..dispatch import kernel

__all__ = ["representatives"]

SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: its multiples spread evenly


def slot_bits(count: int) -> int:
    """The size of the table for `count` rows, as a power of two. A larger one would fall out of the cache."""
    return min(count.bit_length() + 1, 18)


@kernel(numba=".repeats_numba")
def representatives(*columns: Array) -> tuple[Array, Array]:
    """`(chosen, inverse)`, such that `column[chosen][inverse]` equals `column`, for each vector of uint64.

    Each row is hashed to a slot, and the first row there stands for all that equal it. A row that meets a
    different one stands for itself. So `chosen` may hold a few repeats, but nothing is sorted or searched.

    >>> [part.tolist() for part in representatives(np.array([7, 2, 7, 7], np.uint64))]
    [[0, 1], [0, 1, 0, 0]]
    """
    count = len(columns[0])
    hashes, rows = columns[0] * SCRAMBLER, np.arange(count)
    for column in columns[1:]:
        hashes ^= hashes >> np.uint64(32)
        hashes += column
        hashes *= SCRAMBLER
    hashes >>= np.uint64(64 - slot_bits(count))
    slots, table = hashes.view(np.int64), np.full(2 ** slot_bits(count), count)
    np.minimum.at(table, slots, rows)
    firsts = table.take(slots)
    for column in columns:
        np.copyto(firsts, rows, where=column.take(firsts) != column)
    chosen = np.flatnonzero(firsts == rows)
    rows[chosen] = np.arange(len(chosen))
    return chosen, rows.take(firsts)
