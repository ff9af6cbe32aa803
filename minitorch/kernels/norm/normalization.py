"""The arithmetic behind batch, layer, group, instance and RMS normalization.

All five see their input as a block of shape `(outer, groups, inner)`, and take a mean and a variance for each
group. Batch norm's block is `(batch, channels, pixels)`, and layer norm's is `(1, tokens, features)`.
Instance norm's is `(1, batch * channels, pixels)`. So is group norm's, in which neighbours pool their statistics.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ...backend.devices import on_host
from ..dispatch import kernel
from ..linear.matmul import matmul
from ..reduction.sums import ones, sum_down

SHORTEST = 8  # for rows shorter than this, NumPy's loop across the groups beats a Numba kernel's along the row
_FAR = 1e4  # mean² over variance, past which the rounding of the mean shows in the result, and is corrected


class Plan(NamedTuple):
    """How to normalize."""

    block: tuple[int, int, int]
    eps: float
    per_group: bool = True  # whether weight and bias have an entry for each group, or for each inner position
    centre: bool = True  # whether the mean is taken out
    pooled: int = 1  # how many neighbouring groups share their statistics


class Residuals(NamedTuple):
    """What the forward pass found."""

    values: Array
    mean: Array | None
    variance: Array
    inverse_std: Array
    centred: bool = True  # whether the mean has been taken out of `values`


def _is_large(block: Array, *_: object) -> bool:
    return block.size >= 2**14 and 16 <= block.shape[2] <= 2**16 and block.dtype.char == "f"


@kernel(numba=".normalization_numba", cuda=".normalization_cuda", when=_is_large)
def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> tuple[Array, Residuals]:
    """`(x - mean) / sqrt(variance + eps) * weight + bias`, for a contiguous block."""
    mean = None
    if plan.centre:
        mean = _means(group_sums(x), plan)
        x = subtract_means(x, mean)
    variance = _means(group_dots(x, x), plan)
    if mean is not None and on_host(x) and np.count_nonzero(mean * mean > _FAR * variance):
        error = _means(group_sums(x), plan)
        x, mean = subtract_means(x, error), mean + error
        variance = _means(group_dots(x, x), plan)
    inverse_std = 1 / np.sqrt(variance + plan.eps)
    if plan.per_group:
        out = rescale(x, inverse_std if weight is None else inverse_std * weight, bias, None, None)
    else:
        out = rescale(x, inverse_std, None, weight, bias)
    return out, Residuals(x, mean, variance, inverse_std)


@kernel(numba=".normalization_numba", cuda=".normalization_cuda", when=_is_large)
def normalize_gradients(
    grad: Array, residuals: Residuals, weight: Array | None, plan: Plan, for_input: bool
) -> tuple[Array | None, Array, Array]:
    """The gradients of the input, the weight and the bias.

    With `g = grad * weight` and `n` the normalized input, the first is `(g - mean(g) - n * mean(g * n)) / std`.
    """
    deviations, mean, _, inverse_std, centred = residuals
    if not centred and mean is not None:
        deviations = subtract_means(deviations, mean)
    if plan.per_group:
        sums, dots = group_sums(grad), group_dots(grad, deviations)
        for_weight, for_bias, scale = dots * inverse_std, sums, inverse_std
        if weight is not None:
            sums, dots, scale, weight = sums * weight, dots * weight, scale * weight, None
    else:
        products = np.multiply(grad, deviations, out=pool.empty(grad.shape, grad))[0]
        for_weight, for_bias = matmul(inverse_std, products), sum_down(grad[0])
        factors = ones(grad.shape[2], grad) if weight is None else weight
        scale, sums, dots = inverse_std, matmul(grad[0], factors), matmul(products, factors)
    if not for_input:
        return None, for_weight, for_bias
    level = _means(sums, plan) * inverse_std if plan.centre else np.zeros_like(sums)
    slope = _means(dots, plan) * inverse_std * inverse_std * inverse_std
    return detrend(grad, scale, weight, deviations, slope, level), for_weight, for_bias


def _for_each(entries: Array, x: Array) -> Array:
    """Each group's entry, for all its elements. For a batch they are written out: NumPy is slow to broadcast twice."""
    outer, groups, inner = x.shape
    return entries.repeat(inner).reshape(groups, inner) if outer >= 8 and on_host(x) else entries[:, None]


def subtract_means(x: Array, mean: Array) -> Array:
    """Each element less its group's mean."""
    out: Array = np.subtract(x, _for_each(mean, x), out=pool.empty(x.shape, x))
    return out


@kernel(numba=".normalization_numba")
def rescale(x: Array, scale: Array, shift: Array | None, weight: Array | None, bias: Array | None) -> Array:
    """`(x * scale + shift) * weight + bias`. The first two are per group, and the others per inner position."""
    out: Array = np.multiply(x, _for_each(scale, x), out=pool.empty(x.shape, x))
    if shift is not None:
        out += _for_each(shift, x)
    if weight is not None:
        out *= weight
    if bias is not None:
        out += bias
    return out


def detrend(y: Array, scale: Array, weight: Array | None, x: Array, slope: Array, level: Array) -> Array:
    """`y * scale * weight - (x * slope + level)`: what each group's straight line leaves unexplained."""
    out = rescale(y, scale, None, weight, None)
    out -= rescale(x, slope, level, None, None)
    return out


def group_sums(x: Array) -> Array:
    """The sum of each group."""
    outer, groups, inner = x.shape
    return _across_outer(x if inner == 1 else matmul(x.reshape(outer * groups, inner), ones(inner, x)), outer, groups)


def group_dots(x: Array, y: Array) -> Array:
    """The sum of `x * y` over each group."""
    outer, groups, inner = x.shape
    return _across_outer(x * y if inner == 1 else matmul(x[..., None, :], y[..., None]), outer, groups)


def _across_outer(sums: Array, outer: int, groups: int) -> Array:
    return sums.reshape(groups) if outer == 1 else sum_down(sums.reshape(outer, groups))


def _means(sums: Array, plan: Plan) -> Array:
    if plan.pooled > 1:
        sums = sums.reshape(-1, plan.pooled).sum(1).repeat(plan.pooled)
    return sums / (plan.block[0] * plan.block[2] * plan.pooled)
