"""Softmax along the last axis, where NumPy pays for each row: two of its steps, and the whole of a large one."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape, contiguous
from ..machine.compiling import alike, compiled, plain
from ..machine.parallel import forked, parts_for, portion, shared_sum
from ..machine.simd import NARROW, exp, filled, lane_max, larger, load, store

_TERMS = 256  # in a float32 total, before it is added to a float64 one


def _over_rows(x: Array, axes: Shape) -> bool:
    return x.size > 0 and axes == (x.ndim - 1,)


def below_peak(x: Array, axes: Shape) -> object:
    if not (_over_rows(x, axes) and plain(x)):
        return NotImplemented
    rows, out = x.reshape(-1, x.shape[-1]), pool.empty(x.shape, x)
    _below_peak(rows, out.reshape(rows.shape))
    return out


@compiled
def _below_peak(rows: Array, out: Array) -> None:
    for row in range(len(rows)):
        peak, has_nan = rows[row, 0], False
        for i in range(rows.shape[1]):
            has_nan |= np.isnan(rows[row, i])
        for i in range(rows.shape[1]):
            peak = rows[row, i] if rows[row, i] > peak else peak
        if has_nan:
            peak = rows.dtype.type(np.nan)
        for i in range(rows.shape[1]):
            out[row, i] = rows[row, i] - peak


def weighted_excess(x: Array, level: Array, weights: Array) -> object:
    if not (x.ndim and x.size and level.shape == (*x.shape[:-1], 1) and alike(x, weights) and plain(x, level)):
        return NotImplemented
    rows, out = x.reshape(level.size, -1), pool.empty(x.shape, x)
    _weighted_excess(rows, level.ravel(), weights.reshape(rows.shape), out.reshape(rows.shape))
    return out


@compiled
def _weighted_excess(rows: Array, level: Array, weights: Array, out: Array) -> None:
    for row in range(len(rows)):
        base = level[row]
        for i in range(rows.shape[1]):
            out[row, i] = (rows[row, i] - base) * weights[row, i]


def softmax(x: Array, axes: Shape) -> object:
    if not plain(x):
        return NotImplemented
    rows, out = x.reshape(-1, x.shape[-1]), pool.empty(x.shape, x)
    _softmax(parts_for(2 * x.size), rows, out.reshape(rows.shape))
    return out


@shared_sum
def _softmax(part: int, parts: int, rows: Array, out: Array) -> None:
    """A row's last lanes overlap those before, if its length is no multiple of theirs."""
    if forked(part, parts):
        return
    length = rows.shape[1]
    for row in portion(part, parts, len(rows)):
        start, lanes = row * length, filled(-np.inf, NARROW)
        for i in range(0, length, NARROW):
            lanes = larger(load(rows, start + min(i, length - NARROW), NARROW), lanes)
        peak = lane_max(lanes)
        for i in range(0, length, NARROW):
            at = start + min(i, length - NARROW)
            store(out, at, exp(load(rows, at, NARROW) - filled(peak, NARROW)))
        total = 0.0
        for first in range(0, length, _TERMS):
            some = np.float32(0)
            for i in range(np.uint64(first), np.uint64(min(first + _TERMS, length))):
                some += out[row, i]
            total += float(some)
        factor = np.float32(1 / total)
        for i in range(length):
            out[row, i] *= factor


def softmax_gradient(x: Array, y: Array, axes: Shape) -> object:
    if not (alike(x := contiguous(x), y) and plain(x, y)):
        return NotImplemented
    rows, out = x.reshape(-1, x.shape[-1]), pool.empty(x.shape, x)
    _gradient(parts_for(x.size), rows, y.reshape(rows.shape), out.reshape(rows.shape))
    return out


@shared_sum
def _gradient(part: int, parts: int, grads: Array, weights: Array, out: Array) -> None:
    if forked(part, parts):
        return
    length = grads.shape[1]
    for row in portion(part, parts, len(grads)):
        total = 0.0
        for first in range(0, length, _TERMS):
            some = np.float32(0)
            for i in range(np.uint64(first), np.uint64(min(first + _TERMS, length))):
                some += grads[row, i] * weights[row, i]
            total += float(some)
        level = np.float32(total)
        for i in range(length):
            out[row, i] = (grads[row, i] - level) * weights[row, i]
