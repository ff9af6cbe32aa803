"""The elementwise parts of normalization, each in one pass over memory. The sums stay with NumPy."""

from __future__ import annotations

from ...backend import pool
from ...backend.arrays import Array
from .compiling import alike, compiled, plain

_SHORTEST = 8  # with shorter rows than this, NumPy's loop across the groups is the faster


def _fits(block: Array, per_group: tuple[Array | None, ...], per_position: tuple[Array | None, ...]) -> bool:
    _, groups, inner = block.shape
    if inner < _SHORTEST or not plain(block):
        return False
    for length, vectors in ((groups, per_group), (inner, per_position)):
        for vector in vectors:
            if vector is not None and (vector.shape != (length,) or vector.dtype != block.dtype):
                return False
    return True


def subtract_means(x: Array, mean: Array) -> object:
    if not _fits(x, (mean,), ()):
        return NotImplemented
    out = pool.empty(x.shape, x)
    _subtract_means(x, mean, out)
    return out


@compiled
def _subtract_means(x: Array, mean: Array, out: Array) -> None:
    for outer in range(x.shape[0]):
        for group in range(x.shape[1]):
            centre = mean[group]
            for i in range(x.shape[2]):
                out[outer, group, i] = x[outer, group, i] - centre


def rescale(x: Array, scale: Array, shift: Array | None, weight: Array | None, bias: Array | None) -> object:
    if not _fits(x, (scale, shift), (weight, bias)):
        return NotImplemented
    out = pool.empty(x.shape, x)
    _rescale(x, scale, shift, weight, bias, out)
    return out


@compiled
def _rescale(x: Array, scale: Array, shift: Array | None, weight: Array | None, bias: Array | None, out: Array) -> None:
    for outer in range(x.shape[0]):
        for group in range(x.shape[1]):
            factor = scale[group]
            for i in range(x.shape[2]):
                value = x[outer, group, i] * factor
                if shift is not None:
                    value += shift[group]
                if weight is not None:
                    value *= weight[i]
                if bias is not None:
                    value += bias[i]
                out[outer, group, i] = value


def detrend(y: Array, scale: Array, weight: Array | None, x: Array, slope: Array, level: Array) -> object:
    if not alike(y, x) or not _fits(x, (slope, level, scale), (weight,)):
        return NotImplemented
    out = pool.empty(x.shape, x)
    _detrend(y, scale, weight, x, slope, level, out)
    return out


@compiled
def _detrend(y: Array, scale: Array, weight: Array | None, x: Array, slope: Array, level: Array, out: Array) -> None:
    for outer in range(x.shape[0]):
        for group in range(x.shape[1]):
            rise, base, factor = slope[group], level[group], scale[group]
            for i in range(x.shape[2]):
                value = y[outer, group, i] * factor
                if weight is not None:
                    value *= weight[i]
                out[outer, group, i] = value - (x[outer, group, i] * rise + base)
