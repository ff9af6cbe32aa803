"""Activations in one pass over memory."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, contiguous
from ..machine.compiling import alike, plain
from ..machine.parallel import elements, forked, parts_for, shared
from .activations import TAIL, TAIL_END, TAIL_SLOPE

_TAIL, _TAIL_SLOPE = tuple(map(np.float32, TAIL)), tuple(map(np.float32, TAIL_SLOPE))
_END, _HALF = np.float32(TAIL_END), np.float32(0.5)


def large_relu(x: Array) -> object:
    out = pool.empty(x.shape, x)
    _relu(parts_for(x.size), x.ravel(), out.ravel())
    return out


@shared
def _relu(part: int, parts: int, x: Array, out: Array) -> None:
    if forked(part, parts):
        return
    for i in elements(part, parts, len(x)):
        out[i] = np.float32(0) if x[i] < 0 else x[i]


def relu_gradient(x: Array, y: Array) -> object:
    if y.flags.c_contiguous:
        x = contiguous(x)  # the gradient of a mean, for one, is broadcast
    if not alike(x, y):
        return NotImplemented
    out = pool.empty(x.shape, np.asarray(x))
    _relu_gradient(parts_for(x.size), x.ravel(), y.ravel(), out.ravel())
    return out


@shared
def _relu_gradient(part: int, parts: int, x: Array, y: Array, out: Array) -> None:
    if forked(part, parts):
        return
    for i in elements(part, parts, len(x)):
        value = x[i]  # read on both sides of the choice, or the loop is not vectorised
        out[i] = np.float32(0) if y[i] <= 0 else value


def gelu(x: Array, with_slope: bool) -> object:
    if x.itemsize != 4 or not plain(x):
        return NotImplemented
    out, slope = pool.empty(x.shape, x), pool.empty(x.shape, x) if with_slope else None
    _gelu(parts_for(4 * x.size), x, out, slope)
    return out, slope


@shared
def _gelu(part: int, parts: int, x: Array, out: Array, slope: Array | None) -> None:
    if forked(part, parts):
        return
    a, b = _TAIL, _TAIL_SLOPE
    for i in elements(part, parts, len(x)):
        value = x[i]
        size = _END if abs(value) > _END else abs(value)
        base = (((((size * a[6] + a[5]) * size + a[4]) * size + a[3]) * size + a[2]) * size + a[1]) * size + a[0]
        power = base * base
        power *= power
        power *= power
        tail = _HALF / (power * power)
        gate = abs(np.float32(value > 0) - tail)
        out[i] = gate * value
        if slope is not None:
            rise = ((((size * b[5] + b[4]) * size + b[3]) * size + b[2]) * size + b[1]) * size + b[0]
            slope[i] = rise * tail / base * value + gate
