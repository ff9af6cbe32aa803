"""The arithmetic behind batch, layer, group, instance and RMS normalization.

All five see their input as a block of shape `(outer, groups, inner)`, and take a mean and a variance for each
group. Batch norm's block is `(batch, channels, pixels)`, and layer norm's is `(1, tokens, features)`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..backend import pool
from ..backend.arrays import Array
from .dispatch import Kernel
from .sums import sum_down


class Plan(NamedTuple):
    """How to normalize."""

    block: tuple[int, int, int]
    eps: float
    per_group: bool = True  # whether weight and bias have an entry for each group, or for each inner position
    centre: bool = True  # whether the mean is taken out


class Work(NamedTuple):
    """What the forward pass found."""

    deviations: Array
    mean: Array | None
    variance: Array
    inverse_std: Array


@Kernel
def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> tuple[Array, Work]:
    """`(x - mean) / sqrt(variance + eps) * weight + bias`, for a contiguous block."""
    count = x.shape[0] * x.shape[2]
    mean = None
    if plan.centre:
        mean = _group_sums(x) / count
        x = subtract_means(x, mean)
    variance = _group_dots(x, x) / count
    inverse_std = 1 / np.sqrt(variance + plan.eps)
    if plan.per_group:
        out = rescale(x, inverse_std if weight is None else inverse_std * weight, bias, None, None)
    else:
        out = rescale(x, inverse_std, None, weight, bias)
    return out, Work(x, mean, variance, inverse_std)


@Kernel
def normalize_gradients(
    grad: Array, work: Work, weight: Array | None, plan: Plan, for_input: bool
) -> tuple[Array | None, Array, Array]:
    """The gradients of the input, the weight and the bias.

    With `g = grad * weight` and `n` the normalized input, the first is `(g - mean(g) - n * mean(g * n)) / std`.
    """
    deviations, _, _, inverse_std = work
    if plan.per_group:
        sums, dots = _group_sums(grad), _group_dots(grad, deviations)
        for_weight, for_bias = dots * inverse_std, sums
        scale, weight = inverse_std if weight is None else inverse_std * weight, None
    else:
        products = np.multiply(grad, deviations, out=pool.empty(grad.shape, grad))[0]
        for_weight, for_bias = inverse_std @ products, sum_down(grad[0])
        factors = np.ones_like(for_bias) if weight is None else weight
        scale, sums, dots = inverse_std, grad[0] @ factors, products @ factors
    if not for_input:
        return None, for_weight, for_bias
    count = grad.shape[0] * grad.shape[2]
    level = sums / count if plan.centre else np.zeros_like(sums)
    slope = dots * inverse_std * inverse_std / count
    return detrend(grad, weight, deviations, slope, level, scale), for_weight, for_bias


@Kernel
def subtract_means(x: Array, mean: Array) -> Array:
    """Each element less its group's mean."""
    out: Array = np.subtract(x, mean[:, None], out=pool.empty(x.shape, x))
    return out


@Kernel
def rescale(x: Array, scale: Array, shift: Array | None, weight: Array | None, bias: Array | None) -> Array:
    """`(x * scale + shift) * weight + bias`. The first two are per group, and the others per inner position."""
    out: Array = np.multiply(x, scale[:, None], out=pool.empty(x.shape, x))
    if shift is not None:
        out += shift[:, None]
    if weight is not None:
        out *= weight
    if bias is not None:
        out += bias
    return out


@Kernel
def detrend(y: Array, weight: Array | None, x: Array, slope: Array, level: Array, scale: Array) -> Array:
    """`(y * weight - (x * slope + level)) * scale`: what each group's straight line leaves unexplained."""
    out: Array = np.multiply(x, slope[:, None], out=pool.empty(x.shape, x))
    out += level[:, None]
    np.subtract(y if weight is None else np.multiply(y, weight, out=pool.empty(y.shape, y)), out, out=out)
    out *= scale[:, None]
    return out


def _group_sums(x: Array) -> Array:
    outer, groups, inner = x.shape
    rows = x.reshape(outer * groups, inner)
    return _across_outer(rows if inner == 1 else rows @ np.ones_like(x, shape=inner), outer, groups)


def _group_dots(x: Array, y: Array) -> Array:
    outer, groups, inner = x.shape
    return _across_outer(x * y if inner == 1 else x[..., None, :] @ y[..., None], outer, groups)


def _across_outer(sums: Array, outer: int, groups: int) -> Array:
    return sums.reshape(groups) if outer == 1 else sum_down(sums.reshape(outer, groups))
