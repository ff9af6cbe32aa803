"""Softmax, its logarithm and its normaliser. Each subtracts the largest score first, so `exp` cannot overflow."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape
from ..dispatch import kernel
from ..precision import widening
from ..reduction.sums import total


def _peak(x: Array, axes: Shape) -> Array:
    """The largest score along `axes`, which are kept."""
    peak: Array
    if x.size >= 1024 and axes == (x.ndim - 1,) and x.shape[-1] <= 32 and type(x) is np.ndarray:
        # NumPy pays for each row that it reduces, so many short rows go faster as a few long ones.
        peak = x.reshape(-1, x.shape[-1]).T.copy().max(0).reshape(*x.shape[:-1], 1)
    else:
        peak = x.max(axes, keepdims=True) if x.size else total(x, axes, True)
    return peak


def _spare(x: Array) -> Array | None:
    """Memory for a result like `x`. A 0-d `x` may be one of NumPy's scalars, which has none."""
    return pool.empty(x.shape, x) if x.ndim else None


@kernel(numba=".softmax_numba")
def below_peak(x: Array, axes: Shape) -> Array:
    """Each score less the largest along `axes`."""
    shifted: Array = np.subtract(x, _peak(x, axes), out=_spare(x))
    return shifted


@kernel(numba=".softmax_numba")
def weighted_excess(x: Array, level: Array, weights: Array) -> Array:
    """`(x - level) * weights`."""
    excess: Array = np.subtract(x, level, out=_spare(x))
    excess *= weights
    return excess


def _has_many_rows(x: Array, axes: Shape) -> bool:
    return x.size >= 2**14 and axes == (x.ndim - 1,) and x.shape[-1] >= 8 and x.dtype.char == "f"


@kernel(numba=".softmax_numba", cuda=".softmax_cuda", when=_has_many_rows)
@widening
def softmax(x: Array, axes: Shape) -> Array:
    weights: Array = below_peak(x, axes)
    weights = np.exp(weights, out=weights if x.ndim else None)
    weights /= total(weights, axes, True)
    return weights


@kernel(numba=".softmax_numba", cuda=".softmax_cuda", when=lambda x, y, axes: _has_many_rows(x, axes))
def softmax_gradient(x: Array, y: Array, axes: Shape) -> Array:
    """`y * (x - sum(x * y))`: the scores' gradient, from the gradient `x` of the probabilities `y`."""
    return weighted_excess(x, total(np.multiply(x, y, out=_spare(x)), axes, True), y)


@kernel(cuda=".softmax_cuda")
@widening
def log_softmax(x: Array, axes: Shape) -> Array:
    logs: Array = below_peak(x, axes)
    logs -= np.log(total(np.exp(logs, out=_spare(x)), axes, True))
    return logs


@widening
def logsumexp(x: Array, axes: Shape, keepdim: bool) -> Array:
    peak = _peak(x.real, axes)
    peak = np.where(np.isinf(peak), 0, peak)  # infinity less itself would be NaN
    sums = total(np.exp(x - peak), axes, keepdim)
    logs: Array = np.log(sums) + peak.reshape(sums.shape)
    return logs
