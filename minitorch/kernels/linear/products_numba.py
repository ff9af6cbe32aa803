"""A linear layer's products, with each thread keeping to the rows that the kernel before left in its cache.

If the weight is the larger operand, each keeps to its part of that instead.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np
from numba import types

from ...backend import pool
from ...backend.arrays import Array, Shape, contiguous
from ..machine.compiling import as_written
from ..machine.gemm import NO_ROWS, add_run
from ..machine.matrices import READ, rows_of, submatrix
from ..machine.panels import product_by_panels
from ..machine.parallel import forked, parts_for, portion, shared_for
from ..machine.simd import NARROW, REGISTER, filled, load, store
from . import products

_MOST_WEIGHTS = math.inf if REGISTER == 16 else 2**18  # with narrow registers, BLAS does better on more
_NOTHING = np.empty((0, 0), np.float32)
_MATRIX, _STACK = types.float32[:, ::1], types.Array(types.float32, 4, "A", readonly=True)
_BATCH = 32  # rows, which are summed apart from the others


def _fits(x: Array, y: Array) -> bool:
    """Whether to take on `x @ y`."""
    if x.shape[1] != len(y) or y.shape[1] < NARROW or y.dtype != x.dtype:
        return False
    return x.flags.aligned and y.flags.aligned and min(x.shape) * y.shape[1] <= _MOST_WEIGHTS


def _parts(x: Array, width: int) -> int:
    return min(parts_for(x.size * width // 16), max(len(x), width) // 16 + 1)


def _spare(x: Array, shape: Shape) -> Array:
    """Room for half of the terms of `x.T @ z`, if that is a long sum with a small result."""
    return pool.empty(shape, x) if len(x) >= max(2, *shape) else _NOTHING


def affine_rows(x: Array, weight: Array, bias: Array | None) -> object:
    if not _fits(x, y := weight.T) or not (bias is None or (bias.shape == y.shape[1:] and bias.dtype == x.dtype)):
        return NotImplemented
    out, start = pool.empty((len(x), len(weight)), x), _NOTHING if bias is None else bias.ravel()[None]
    _products(_parts(x, len(weight)), x, y, start, out, _NOTHING, _NOTHING, _NOTHING, _NOTHING)
    return out


def outer_sum_rows(x: Array, y: Array) -> object:
    if not _fits(x.T, y):
        return NotImplemented
    out, spare = pool.empty(shape := (x.shape[1], y.shape[1]), x), _spare(x, shape)
    _products(_parts(x, shape[1]), x, _NOTHING, _NOTHING, _NOTHING, y, out, spare, _NOTHING)
    return out


def sum_of_rows(x: Array) -> object:
    if x.shape[1] < NARROW or not x.flags.aligned:
        return NotImplemented
    totals = np.empty(((len(x) - 1) // _BATCH + 1, x.shape[1]), np.float32)
    _products(parts_for(x.size), contiguous(x), *[_NOTHING] * 6, totals)
    return totals[0].copy()


def gradients_of_rows(grad: Array, x: Array, weight: Array, has_bias: bool) -> object:
    if not (
        _fits(grad, weight) and x.shape == (len(grad), weight.shape[1]) and x.dtype == grad.dtype and x.flags.aligned
    ):
        return NotImplemented
    for_x, for_weight, spare = pool.empty(x.shape, x), pool.empty(weight.shape, x), _spare(x, weight.shape)
    with_sum = has_bias and grad.flags.c_contiguous and products.has_many_rows(grad)
    totals = np.empty(((len(grad) - 1) // _BATCH + 1, len(weight)), np.float32) if with_sum else _NOTHING
    _products(_parts(grad, 2 * x.shape[1]), grad, weight, _NOTHING, for_x, x, for_weight, spare, totals)
    if not has_bias:
        return [for_x, for_weight]
    return [for_x, for_weight, totals[0].copy() if with_sum else products.vector_sum(grad)]


def stacked_product(x: Array, y: Array) -> object:
    if not (x.flags.aligned and y.flags.aligned and y.dtype == x.dtype and x.shape[-1] == y.shape[-2]):
        return NotImplemented
    out = pool.empty((*x.shape[:-1], y.shape[-1]), x)
    _stacker()(parts_for(out.size * x.shape[-1] // 8), *((x, y, out) if x.ndim == 4 else (x[None], y[None], out[None])))
    return out


@shared_for(READ, READ, READ, _MATRIX, READ, _MATRIX, _MATRIX, _MATRIX)
def _products(
    part: int,
    parts: int,
    x: Array,
    y: Array,
    start: Array,
    out: Array,
    z: Array,
    outer: Array,
    spare: Array,
    totals: Array,
) -> None:
    """Whichever of these has rows to be filled: `out = start + x @ y`, `outer = x.T @ z` and `totals[0] = x.sum(0)`.

    Any `spare` gathers the second half of the terms of `outer`. The parts share out the rows of `outer` and then
    those of `spare`, so that each keeps to its half of `x`. The other rows of `totals` are for later batches.
    """
    as_written()
    rows, depth = x.shape
    if forked(part, parts):
        add_run(outer, 0, spare, int(np.intp(0)), spare.size)  # with the types of the next call, to compile once
        for batch in range(1, len(totals)):
            add_run(totals, 0, totals, batch * depth, depth)
        return
    height, width = out.shape
    if width > height and width >= 2 * NARROW * parts:
        left = width // (2 * NARROW) * part // parts * 2 * NARROW
        count = (width if part == parts - 1 else width // (2 * NARROW) * (part + 1) // parts * 2 * NARROW) - left
        band, shifts = submatrix(y, (0, left), depth, count), submatrix(start, (0, left), len(start), count)
        product_by_panels(x, band, shifts, submatrix(out, (0, left), height, count))
    else:
        first, count = height * part // parts, height * (part + 1) // parts - height * part // parts
        product_by_panels(rows_of(x, first, count), y, start, rows_of(out, first, count))
    halves = 2 if len(spare) else 1 if len(outer) else 0
    for half in range(halves):
        first = max(halves * depth * part // parts - half * depth, 0)
        count = min(halves * depth * (part + 1) // parts - half * depth, depth) - first
        top, terms = rows * half // halves, rows * (half + 1) // halves - rows * half // halves
        if count > 0:
            turned, sums = submatrix(x, (top, first), terms, count).T, rows_of(spare if half else outer, first, count)
            product_by_panels(turned, rows_of(z, top, terms), rows_of(z, 0, NO_ROWS), sums)
    for batch in portion(part, parts, len(totals)):
        for column in range(0, depth, NARROW):
            left_most, total = min(column, depth - NARROW), filled(0, NARROW)
            for row in range(batch * _BATCH, min((batch + 1) * _BATCH, rows)):
                total = total + load(x, row * depth + left_most, NARROW)
            store(totals, batch * depth + left_most, total)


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
