"""Sums that are fast and accurate along any axes.

NumPy adds pairwise only along the axis that is innermost in memory. Along any other it keeps one running total,
and in float32 a million terms leave two or three digits of it correct.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ...backend.arrays import Array, Shape, filled
from ..linear.matmul import is_small, matmul
from ..precision import is_half, widening

_BLOCK = 256  # the most terms that go into one running total
_SMALL = 1024  # below this many elements, choosing a method costs more than it saves


def kept_shape(shape: Shape, axes: Shape) -> Shape:
    """`shape` with `axes` reduced to size 1."""
    return tuple([1 if axis in axes else size for axis, size in enumerate(shape)])


def total(x: Array, axes: Shape, keepdim: bool) -> Array:
    """The sum over `axes`, which ascend, in the dtype of `x`."""
    result: Array
    if x.size < _SMALL and type(x) is np.ndarray and x.dtype.char in "fd":
        result = np.add.reduce(x, axes, keepdims=True) if keepdim else np.add.reduce(x, axes)
    elif is_half(x):
        result = widening(total)(x, axes, keepdim)
    elif x.size < _SMALL or not axes or x.dtype.char not in "fdF" or _is_short_for_a_gpu(x, axes):
        result = x.sum(axes, x.dtype, keepdims=keepdim)
    elif x.flags.c_contiguous and x.dtype.kind == "f" and type(x) is np.ndarray:
        result = _sum_contiguous(x, axes)
        if not keepdim:
            result = result.squeeze(axes)
    else:
        result = x.sum(axes, np.promote_types(x.dtype, np.float64), keepdims=keepdim).astype(x.dtype)
    return result


def _is_short_for_a_gpu(x: Array, axes: Shape) -> bool:
    """A GPU shares a sum among many threads, but each of them keeps one running total."""
    return type(x) is not np.ndarray and math.prod([x.shape[axis] for axis in axes]) <= 16 * _BLOCK


def _sum_contiguous(x: Array, axes: Shape) -> Array:
    """Sum over the last run of neighbouring axes as if they were one, and then over the others."""
    start = len(axes) - 1
    while start and axes[start - 1] == axes[start] - 1:
        start -= 1
    before, after = math.prod(x.shape[: axes[start]]), math.prod(x.shape[axes[-1] + 1 :])
    if after > 1:
        sums = sum_down(x.reshape(before, -1, after))
    else:
        rows = x.reshape(before, -1)
        sums = np.einsum("ij->i", rows) if rows.shape[1] <= _BLOCK else rows.sum(1)  # `sum` is slow on short rows
    sums = sums.reshape(kept_shape(x.shape, axes[start:]))
    return total(sums, axes[:start], True) if start else sums


def sum_to(array: Array, shape: Shape) -> Array:
    """Sum `array` over the axes along which `shape` was broadcast to it."""
    added = array.ndim - len(shape)
    if added and shape and array.shape[added:] == shape and array.dtype.char in "fd":
        rows = array.reshape(math.prod(array.shape[:added]), math.prod(shape))
        return sum_down(rows) if len(shape) == 1 else sum_down(rows).reshape(shape)
    axes = (*range(added), *(added + axis for axis, size in enumerate(shape) if size == 1))
    return total(array, axes, True).reshape(shape)


def ones(count: int, like: Array) -> Array:
    """A vector of ones, to be read only. Short ones are remembered."""
    return _host_ones(count, like.dtype) if type(like) is np.ndarray and count <= 2**16 else filled((count,), 1, like)


_host_ones = functools.lru_cache(32)(np.ones)


def sum_down(rows: Array) -> Array:
    """The sum of a matrix's rows, or of each matrix's in a stack.

    A product with ones beats NumPy's sum severalfold. Many rows are summed block by block.
    """
    count = rows.shape[-2]
    sums: Array
    if not rows.size or (count <= 2 * _BLOCK and type(rows) is not np.ndarray):
        sums = rows.sum(-2)
    elif count <= 2 * _BLOCK:
        weights = _host_ones(count, rows.dtype)
        sums = weights.dot(rows) if rows.ndim == 2 and is_small(weights, rows) else matmul(weights, rows)
    else:
        blocks, spare = divmod(count, _BLOCK)
        sums = sum_down(sum_down(rows[..., spare:, :].reshape(*rows.shape[:-2], blocks, _BLOCK, rows.shape[-1])))
        if spare:
            sums += sum_down(rows[..., :spare, :])
    return sums
