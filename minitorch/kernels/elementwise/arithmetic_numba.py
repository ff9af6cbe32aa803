"""Sums, products and copies, with the rows shared among the threads."""

from __future__ import annotations

import numpy as np
from numba import types

from ...backend.arrays import Array
from ..machine.compiling import alike, inner
from ..machine.parallel import elements, forked, parts_for, portion, shared, shared_for
from ..machine.simd import NARROW, load, store

_ADD, _MULTIPLY, _COPY = range(3)
_TO_4D = [(None,) * (4 - ndim) for ndim in range(5)]
_READ, _WRITTEN = (types.Array(types.float32, 4, "A", readonly=readonly) for readonly in (True, False))


def combine(x: Array, y: Array, operation: np.ufunc, out: Array) -> object:
    if not (alike(x, y, out) and out.flags.writeable):
        return _strided(x, y, _ADD if operation is np.add else _MULTIPLY, out)
    _combine_flat(parts_for(x.size), x.ravel(), y.ravel(), out.ravel(), operation is np.add)
    return out


def copy_into(out: Array, x: Array) -> object:
    return _strided(x, x, _COPY, out)


@shared
def _combine_flat(part: int, parts: int, x: Array, y: Array, out: Array, adding: bool) -> None:
    if forked(part, parts):
        return
    for i in elements(part, parts, len(x)):
        out[i] = x[i] + y[i] if adding else x[i] * y[i]


def _strided(x: Array, y: Array, operation: int, out: Array) -> object:
    if x.shape != out.shape or not y.ndim <= x.ndim <= 4 or not out.flags.writeable:
        return NotImplemented
    if not x.dtype == y.dtype == out.dtype == np.float32:
        return NotImplemented
    arrays = x[_TO_4D[x.ndim]], y[_TO_4D[y.ndim]], out[_TO_4D[x.ndim]]
    return out if _combine_rows(parts_for(x.size), *arrays, operation) else NotImplemented


@inner
def _spreads_over(x: Array, out: Array) -> bool:
    """Whether `x` has whole, contiguous rows, and broadcasts to `out`."""
    for axis in range(3):
        if x.strides[axis] % 4 or (x.shape[axis] != 1 and x.shape[axis] != out.shape[axis]):
            return False
    return bool(x.shape[3] == out.shape[3] >= NARROW and x.strides[3] == 4)


@inner
def _row_start(x: Array, i: int, j: int, k: int) -> int:
    (a, b, c, _), (down, across, deep, _) = x.shape, x.strides
    return int(i * down * (a > 1) + j * across * (b > 1) + k * deep * (c > 1)) // 4


@shared_for(_READ, _READ, _WRITTEN, types.intp)
def _combine_rows(part: int, parts: int, x: Array, y: Array, out: Array, operation: int) -> bool:
    """Whether the layouts suit. If they do not, nothing is written."""
    if not (_spreads_over(x, out) and _spreads_over(y, out) and _spreads_over(out, out)):
        return False
    if forked(part, parts):
        return True
    first, second, third, length = out.shape
    for row in portion(part, parts, first * second * third):
        plane, k = divmod(row, third)
        i, j = divmod(plane, second)
        left, right, to = _row_start(x, i, j, k), _row_start(y, i, j, k), _row_start(out, i, j, k)
        for at in range(0, length - NARROW + 1, NARROW):
            a, b = load(x, left + at, NARROW), load(y, right + at, NARROW)
            store(out, to + at, a + b if operation == _ADD else a * b if operation == _MULTIPLY else a)
        for at in range(length - length % NARROW, length):
            c, d = load(x, left + at, 1), load(y, right + at, 1)
            store(out, to + at, c + d if operation == _ADD else c * d if operation == _MULTIPLY else c)
    return True
