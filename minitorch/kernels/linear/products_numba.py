"""The products of a tall matrix, with each thread keeping to the rows that the kernel before left in its cache.

BLAS shares out columns instead, and its threads pass copies of the operands to each other.
"""

from __future__ import annotations

import math

import numpy as np
from numba import types

from ...backend import pool
from ...backend.arrays import Array
from ..machine.panels import product_by_panels
from ..machine.parallel import forked, parts_for, portion, shared_for
from ..machine.simd import NARROW, READ, REGISTER
from ..reduction.sums import ones

_MOST_WEIGHTS = math.inf if REGISTER == 16 else 2**17  # with narrow registers, BLAS does better on more
_NOTHING = np.empty((0, 0), np.float32)
_MATRIX = types.float32[:, ::1]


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
    weights, out = ones(len(x), x)[None], np.empty(x.shape[1], np.float32)
    if not _fits(weights, x):
        return NotImplemented
    _product(min(parts_for(x.size), 2), weights, x, _NOTHING, out[None], np.empty((1, len(out)), np.float32))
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
    rows, halves = len(out), 2 if len(spare) else 1
    share = portion(part, parts, halves * rows)
    for half in range(share.start // rows, -(-share.stop // rows)):
        mine = slice(max(share.start - half * rows, 0), share.stop - half * rows)
        terms = slice(len(y) * half // halves, len(y) * (half + 1) // halves)
        product_by_panels(x[mine, terms], y[terms], start, (spare if half else out)[mine])
