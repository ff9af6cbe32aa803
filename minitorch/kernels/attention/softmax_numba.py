"""Softmax along the last axis, where NumPy pays for each row. `exp` and the sums stay with NumPy."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape
from ..machine.compiling import alike, compiled, plain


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
