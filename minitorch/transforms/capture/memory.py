"""Where a replay keeps its arrays.

Small intermediate results lie in one *arena*, at places chosen once, and a place is used again as soon as its array is
dead. Large ones come from the pool as they do in a plain step, and what outlives the call is always new.
"""

from __future__ import annotations

import bisect
from collections import defaultdict

import numpy as np

from ...backend import formats, pool
from ...backend.arrays import Array, as_array, filled, strided
from ...backend.devices import run_beside
from .program import Block, Layout, Op, values_in

ALIGNMENT = 64  # bytes. Each array in the arena starts at a multiple, and has room up to the next.


def view_at(array: Array, offset: int, layout: Layout) -> Array:
    """The view of `array`'s memory that starts `offset` bytes after its first element."""
    if not layout.size:
        return run_beside(array, filled, layout.shape, 0, array, layout.dtype)
    if type(array) is np.ndarray and array.flags.c_contiguous and layout.dtype.kind in "biufc":
        return np.ndarray(layout.shape, layout.dtype, array, offset, layout.strides)
    memory = strided(array, (Layout.of(array).nbytes // array.itemsize,), (array.itemsize,))
    if layout.dtype == array.dtype and not offset % array.itemsize:
        return strided(memory[offset // array.itemsize :], layout.shape, layout.strides)
    return strided(
        memory.view("uint8")[offset : offset + layout.nbytes].view(layout.dtype), layout.shape, layout.strides
    )


def fitted(result: Array, layout: Layout, arena: Array | None = None) -> Array:
    """What a kernel returned, laid out as it was when recorded and clear of the arena."""
    result = as_array(result, True)
    if result.shape != layout.shape:
        raise RuntimeError(f"A replayed operation gave the shape {result.shape}, where it had given {layout.shape}.")
    if not result.size or (result.strides == layout.strides and (arena is None or result.base is not arena)):
        return result
    memory = run_beside(result, filled, (layout.nbytes // result.itemsize,), 0, result)
    run_beside(result, (copy := strided(memory, layout.shape, layout.strides)).__setitem__, ..., result)
    return copy


class Arena:
    """The memory that all the programs of one captured function share. Only one of them runs at a time."""

    def __init__(self) -> None:
        self.memory = np.empty(0, np.uint8)
        self.start = 0

    def reserve(self, size: int) -> None:
        if len(self.memory) < size + ALIGNMENT:
            self.memory = np.zeros(size + ALIGNMENT, np.uint8)
            self.start = -formats.address(self.memory) % ALIGNMENT


def to_allocate(ops: list[Op]) -> list[Block]:
    """The blocks that operations write into, as opposed to returning them."""
    returned = {value.block for op in ops for value in values_in(op.results)}
    blocks = dict.fromkeys(value.block for op in ops for value in op.writes)
    return [block for block in blocks if not (block in returned or block.tensor or block.data is not None)]


def lay_out(ops: list[Op]) -> tuple[dict[Block, int], int]:
    """The offset of each block that lies in the arena, and the size of the arena."""
    sizes = {
        block: -(-block.layout.nbytes // ALIGNMENT) * ALIGNMENT
        for block in to_allocate(ops)
        if not block.escapes and block.layout.nbytes < pool.SMALLEST
    }
    last_use = {block: place for place, op in enumerate(ops) for block in op.blocks()}
    offsets: dict[Block, int] = {}
    gaps, end = _Gaps(), 0
    for place, op in enumerate(ops):
        blocks = [block for block in op.blocks() if block in sizes]
        for block in blocks:
            if block not in offsets:
                offsets[block] = gaps.take(sizes[block], otherwise=end)
                end = max(end, offsets[block] + sizes[block])
        for block in blocks:
            if last_use[block] == place:
                gaps.add(offsets[block], sizes[block])
    return offsets, end


class _Gaps:
    """The free parts of an arena. Of the smallest that fit, the latest is taken, which may still be in the cache."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.offsets: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, offset: int, size: int) -> None:
        if size:
            bisect.insort(self.sizes, size)
            self.offsets[size].append(offset)

    def take(self, size: int, otherwise: int) -> int:
        place = bisect.bisect_left(self.sizes, size)
        if place == len(self.sizes):
            return otherwise
        found = self.sizes.pop(place)
        offset = self.offsets[found].pop()
        self.add(offset + size, found - size)
        return offset
