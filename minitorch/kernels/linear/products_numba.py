"""The products of a tall matrix, with each thread keeping to the rows that the kernel before left in its cache.

BLAS shares out columns instead, and its threads pass copies of the operands to each other.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np
from numba import types

from ...backend import pool
from ...backend.arrays import Array, contiguous
from ..machine.panels import product_by_panels
from ..machine.parallel import forked, parts_for, portion, shared, shared_for
from ..machine.simd import NARROW, READ, REGISTER, filled, load, store, submatrix
from ..machine.small_gemm import NO_ROWS

_MOST_WEIGHTS = math.inf if REGISTER == 16 else 2**17  # with narrow registers, BLAS does better on more
_NOTHING = np.empty((0, 0), np.float32)
_MATRIX, _STACK = types.float32[:, ::1], types.Array(types.float32, 4, "A", readonly=True)
_BATCH = 32  # rows, which are summed apart from the others


def _fits(x: Array, y: Array) -> bool:
    """Whether to take on `x @ y`."""
    if x.shape[1] != len(y) or y.shape[1] < NARROW or y.dtype != x.dtype:
        return False
    return x.flags.aligned and y.flags.aligned and min(x.shape) * y.shape[1] <= _MOST_WEIGHTS


def tall_affine(x: Array, weight: Array, bias: Array | None) -> object:
    if not _fits(x, weight.T) or not (bias is None or (bias.shape == weight.shape[:1] and bias.dtype == x.dtype)):
        return NotImplemented
    out, start = pool.empty((len(x), len(weight)), x), _NOTHING if bias is None else bias.ravel()[None]
    _product(min(parts_for(x.size * len(weight) // 32), len(x) // 16 + 1), x, weight.T, start, out, _NOTHING)
    return out


def tall_outer_sum(x: Array, y: Array) -> object:
    if not _fits(x.T, y):
        return NotImplemented
    shape = x.shape[1], y.shape[1]
    out = pool.empty(shape, x)
    _product(parts_for(x.size * shape[1] // 32), x.T, y, _NOTHING, out, pool.empty(shape, x))
    return out


def tall_sum(x: Array) -> object:
    if x.shape[1] < NARROW or not x.flags.aligned:
        return NotImplemented
    totals = np.empty((-(-len(x) // _BATCH), x.shape[1]), np.float32)
    _sum_batches(parts_for(x.size), contiguous(x), totals)
    return np.add.reduce(totals)


def stacked_product(x: Array, y: Array) -> object:
    if not (x.flags.aligned and y.flags.aligned and y.dtype == x.dtype and x.shape[-1] == y.shape[-2]):
        return NotImplemented
    out = pool.empty((*x.shape[:-1], y.shape[-1]), x)
    _stacker()(parts_for(out.size * x.shape[-1] // 8), *((x, y, out) if x.ndim == 4 else (x[None], y[None], out[None])))
    return out


@shared_for(READ, READ, READ, _MATRIX, _MATRIX)
def _product(part: int, parts: int, x: Array, y: Array, start: Array, out: Array, spare: Array) -> None:
    """`out = start + x @ y`. If there is a `spare`, the second half of the terms of each sum is gathered there.

    The parts then share out the rows of `out` followed by those of `spare`, so that two read different halves of `y`.
    """
    if forked(part, parts):
        for row in range(len(spare)):
            for column in range(out.shape[1]):
                out[row, column] += spare[row, column]
        return
    (rows, width), halves = out.shape, 2 if len(spare) else 1
    for half in range(halves):
        first = max(halves * rows * part // parts - half * rows, 0)
        count = min(halves * rows * (part + 1) // parts - half * rows, rows) - first
        top = len(y) * half // halves
        depth = len(y) * (half + 1) // halves - top
        if count > 0:
            sums = submatrix(spare if half else out, (first, 0), count, width)
            product_by_panels(
                submatrix(x, (first, top), count, depth), submatrix(y, (top, 0), depth, width), start, sums
            )


@shared
def _sum_batches(part: int, parts: int, x: Array, totals: Array) -> None:
    if forked(part, parts):
        return
    rows, width = x.shape
    for batch in portion(part, parts, len(totals)):
        for column in range(0, width, NARROW):
            left, total = min(column, width - NARROW), filled(0, NARROW)
            for row in range(batch * _BATCH, min((batch + 1) * _BATCH, rows)):
                total = total + load(x, row * width + left, NARROW)
            store(totals, batch * width + left, total)


def _stack_by_stack(part: int, parts: int, x: Array, y: Array, out: Array) -> None:
    if forked(part, parts):
        return
    (outers, inners, rows, width), depth = out.shape, x.shape[3]
    for number in portion(part, parts, outers * inners):
        corner = number // inners, number % inners, 0, 0
        left, right = submatrix(x, corner, rows, depth), submatrix(y, corner, depth, width)
        product_by_panels(left, right, submatrix(y, corner, NO_ROWS, width), submatrix(out, corner, rows, width))


@functools.cache
def _stacker() -> Callable[..., None]:
    """It is compiled once for all layouts, and only for a program that needs it."""
    return shared_for(_STACK, _STACK, types.float32[:, :, :, ::1])(_stack_by_stack)
