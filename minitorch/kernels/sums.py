"""Sums that undo broadcasting."""

from __future__ import annotations

import math

import numpy as np

from ..backend.arrays import Array, Shape


def sum_to(array: Array, shape: Shape) -> Array:
    """Sum `array` over the axes along which `shape` was broadcast to it."""
    added = array.ndim - len(shape)
    if added and shape and array.shape[added:] == shape and array.dtype.char in "fd":
        rows = array.reshape(math.prod(array.shape[:added]), math.prod(shape))
        return sum_down(rows) if len(shape) == 1 else sum_down(rows).reshape(shape)
    axes = (*range(added), *(added + axis for axis, size in enumerate(shape) if size == 1))
    total: Array = array.sum(axes, keepdims=True)
    return total.reshape(shape)


def sum_down(rows: Array) -> Array:
    """The sum of a matrix's rows. Unless it is small, a product with ones beats NumPy's sum severalfold."""
    total: Array = rows.sum(0) if rows.size < 1024 else np.ones(len(rows), rows.dtype, like=rows) @ rows
    return total
