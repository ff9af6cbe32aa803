"""Sums and products of two arrays, and copies of one.

One pass over memory is all they take, so Numba gains only by sharing it out. It gains more than the number of
cores suggests: each core finds its own rows in its own cache, where the kernel before left them.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray

from ...backend import pool
from ...backend.arrays import Array, Shape
from ..dispatch import kernel

LARGE = 2**15  # elements


@kernel(numba=".arithmetic_numba")
def combine(x: Array, y: Array, operation: np.ufunc, out: Array) -> Array:
    """`np.add` or `np.multiply`, into an `out` of the shape of `x`. It may be `x`, and overlaps nothing else."""
    result: Array = operation(x, y, out=out)
    return result


@kernel(numba=".arithmetic_numba")
def copy_into(out: Array, x: Array) -> Array:
    """`out[...] = x`, for arrays of one shape that do not overlap."""
    out[...] = x
    return out


def copy_over(out: Array, x: Array) -> None:
    """`out[...] = x`, for arrays of one shape and dtype that do not overlap."""
    (copy_into if x.size >= LARGE else copy_into.reference)(out, x)


def reshaped(x: Array, shape: Shape) -> Array:
    """`x.reshape(shape)`."""
    if x.size < LARGE or x.flags.c_contiguous or type(x) is not ndarray:
        return x.reshape(shape)
    try:
        return x.reshape(shape, copy=False)
    except ValueError:
        out = pool.empty(shape, x)
        copy_into(out.reshape(x.shape), x)
        return out


def _alike(x: Array, y: Array) -> bool:
    return type(y) is ndarray and x.shape == y.shape and x.dtype is y.dtype and x.flags.c_contiguous


def add(x: Array, y: Array) -> Array:
    if type(x) is ndarray and x.size >= LARGE and _alike(x, y):
        return combine(x, y, np.add, pool.empty(x.shape, x))
    return np.add(x, y)


def multiply(x: Array, y: Array) -> Array:
    if type(x) is ndarray and x.size >= LARGE and _alike(x, y):
        return combine(x, y, np.multiply, pool.empty(x.shape, x))
    return np.multiply(x, y)


def add_into(total: Array, term: Array) -> None:
    """`total += term`."""
    if total.size >= LARGE and type(total) is ndarray and not np.may_share_memory(total, term):
        combine(total, term, np.add, total)
    else:
        total += term
