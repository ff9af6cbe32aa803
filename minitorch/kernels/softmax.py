"""Softmax, its logarithm and its normaliser. Each subtracts the largest score first, so `exp` cannot overflow."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import Array, Shape
from .sums import total, widening


def _peak(x: Array, axes: Shape) -> Array:
    """The largest score along `axes`, which are kept."""
    peak: Array
    if x.size >= 1024 and axes == (x.ndim - 1,) and x.shape[-1] <= 32 and x.__class__ is np.ndarray:
        # NumPy pays for each row that it reduces, so many short rows go faster as a few long ones.
        peak = x.reshape(-1, x.shape[-1]).T.copy().max(0).reshape(*x.shape[:-1], 1)
    else:
        peak = x.max(axes, keepdims=True) if x.size else total(x, axes, True)
    return peak


@widening
def softmax(x: Array, axes: Shape) -> Array:
    weights: Array = x - _peak(x, axes)
    weights = np.exp(weights, out=weights if x.ndim else None)
    weights /= total(weights, axes, True)
    return weights


@widening
def log_softmax(x: Array, axes: Shape) -> Array:
    logs: Array = x - _peak(x, axes)
    logs -= np.log(total(np.exp(logs), axes, True))
    return logs


@widening
def logsumexp(x: Array, axes: Shape, keepdim: bool) -> Array:
    peak = _peak(x.real, axes)
    peak = np.where(np.isinf(peak), 0, peak)  # infinity less itself would be NaN
    sums = total(np.exp(x - peak), axes, keepdim)
    logs: Array = np.log(sums) + peak.reshape(sums.shape)
    return logs
