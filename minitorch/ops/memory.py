"""Whether arrays fill their memory, and whether they share it."""

from __future__ import annotations

from ..backend.arrays import Array, Shape
from ..backend.formats import address


def in_memory_order(array: Array) -> Shape:
    """The axes, from the one with the longest stride to the one with the shortest."""
    return tuple(sorted(range(array.ndim), key=lambda axis: -array.strides[axis]))


def is_dense(array: Array) -> bool:
    """Whether the elements fill one block of memory, each once, in any order of the axes."""
    return array.flags.c_contiguous or array.transpose(in_memory_order(array)).flags.c_contiguous


def blocks_overlap(first: Array, second: Array) -> bool:
    """Whether both arrays are dense and share an element."""
    start, other = address(first), address(second)
    meet = max(start, other) < min(start + first.nbytes, other + second.nbytes)
    return meet and is_dense(first) and is_dense(second)
