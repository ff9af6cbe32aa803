"""Any view of an array, however it was reached, as an offset and strides."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .arrays import Array, Shape, add_at, filled, strided
from .dtypes import Storage
from .formats import address, in_memory_order


class Placement(NamedTuple):
    """Where a view lies in its base. The offset and the strides are in bytes."""

    offset: int
    shape: Shape
    strides: Shape
    dtype: Storage
    base_shape: Shape
    base_strides: Shape
    base_dtype: Storage


def _span(shape: Shape, strides: Shape, itemsize: int) -> int:
    """How many elements reach from an array's first to its last. 0 if it is empty, overlaps itself or runs backward."""
    reach = itemsize
    for axis in reversed(in_memory_order(strides)):
        if shape[axis] != 1 and (not shape[axis] or strides[axis] < reach or strides[axis] % itemsize):
            return 0
        reach += (shape[axis] - 1) * strides[axis]
    return reach // itemsize


def place(view: Array, base: Array) -> Placement | None:
    """The placement of `view`, unless addresses cannot tell the elements of `base` apart."""
    if not _span(base.shape, base.strides, base.itemsize):
        return None
    offset = address(view) - address(base) if view.size else 0
    return Placement(offset, view.shape, view.strides, view.dtype, base.shape, base.strides, base.dtype)


def laid_out(x: Array, strides: Shape) -> Array:
    """A copy of `x` with `strides`, or if its elements would overlap, with its axes in their order."""
    if span := _span(x.shape, strides, x.itemsize):
        copy = strided(filled((span,), 0, x), x.shape, strides)
        copy[...] = x
        return copy
    axes = in_memory_order(strides)
    return x.transpose(axes).copy(order="C").transpose(sorted(range(x.ndim), key=axes.__getitem__))


def _real_numbers(base: Array) -> Array:
    """All the memory that `base` spans, as a vector of real numbers."""
    memory = strided(base, (_span(base.shape, base.strides, base.itemsize),), (base.itemsize,))
    return memory.view(memory.real.dtype)


def restride(x: Array, placement: Placement) -> Array:
    """The view that `placement` describes, of an array with the base's shape."""
    numbers = _real_numbers(x if x.strides == placement.base_strides else laid_out(x, placement.base_strides))
    start = numbers[placement.offset // numbers.itemsize :]
    start = start[: len(start) // 2 * 2].view(placement.dtype) if placement.dtype.kind == "c" else start
    return strided(start, placement.shape, placement.strides)


def unstride(x: Array, placement: Placement) -> Array:
    """Zeros like the base, with each element of `x` added where `restride` reads it from."""
    total = laid_out(filled(placement.base_shape, 0, x, placement.base_dtype), placement.base_strides)
    numbers = _real_numbers(total)
    positions = np.arange(placement.offset // numbers.itemsize, len(numbers), like=x)
    steps = tuple([stride // numbers.itemsize * positions.itemsize for stride in placement.strides])
    positions = strided(positions, placement.shape, steps).ravel()
    add_at(numbers, (positions,), x.real.ravel())
    if x.dtype.kind == "c":
        add_at(numbers, (positions + 1,), x.imag.ravel())
    return total
