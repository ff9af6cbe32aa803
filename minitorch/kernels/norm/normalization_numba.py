"""Normalization in two passes: one sums along each row, and the other applies what the groups' rows add up to.

A row is the inner positions of one group in one sample. The threads share out the rows as they lie in memory, so each
keeps to the samples that it has in its cache. A row is summed in its own dtype, and the rows' sums in float64.
"""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import alike, plain
from ..machine.parallel import forked, parts_for, portion, shared, shared_sum
from .normalization import SHORTEST, Plan, Residuals

_BATCH = 64  # rows, whose sums down the columns are kept apart from those of the others


def _fits(block: Array, per_group: tuple[Array | None, ...], per_position: tuple[Array | None, ...]) -> bool:
    _, groups, length = block.shape
    if length < SHORTEST or not plain(block):
        return False
    for size, vectors in ((groups, per_group), (length, per_position)):
        for vector in vectors:
            if vector is not None and (vector.shape != (size,) or vector.dtype != block.dtype):
                return False
    return True


def _entries(x: Array, plan: Plan, vector: Array | None, otherwise: float) -> Array:
    """A weight or a bias, whether the layer has one or not."""
    return np.full(x.shape[1 if plan.per_group else 2], otherwise, x.dtype) if vector is None else vector.ravel()


def _suits(x: Array, plan: Plan, *vectors: Array | None) -> bool:
    return not x.shape[1] % plan.pooled and (_fits(x, vectors, ()) if plan.per_group else _fits(x, (), vectors))


def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> object:
    if not _suits(x, plan, weight, bias):
        return NotImplemented
    out, statistics, parts = pool.empty(x.shape, x), np.empty((3, x.shape[1]), x.dtype), parts_for(x.size)
    _measure(parts, x, np.empty((*x.shape[:2], 2)), statistics, float(plan.eps), plan.centre, plan.pooled)
    _standardize(parts, x, statistics, _entries(x, plan, weight, 1), _entries(x, plan, bias, 0), plan.per_group, out)
    return out, Residuals(x, statistics[0] if plan.centre else None, statistics[1], statistics[2], not plan.centre)


def normalize_gradients(grad: Array, residuals: Residuals, weight: Array | None, plan: Plan, for_input: bool) -> object:
    if not (alike(grad, residuals.values) and _suits(grad, plan, weight)):
        return NotImplemented
    (outers, groups, _), parts, weight = grad.shape, parts_for(grad.size), _entries(grad, plan, weight, 1)
    mean = np.zeros_like(residuals.variance) if residuals.centred or residuals.mean is None else residuals.mean
    given = grad, residuals.values, mean, residuals.inverse_std, weight, plan.per_group
    sums, trends = np.empty((outers, groups, 2)), np.empty((groups, 2), grad.dtype)
    totals = np.zeros((outers if plan.per_group else -(-outers * groups // _BATCH), 2, len(weight)), grad.dtype)
    _find_trends(parts, *given, sums, totals, trends, plan.centre, plan.pooled)
    out = pool.empty(grad.shape, grad) if for_input else None
    if for_input:
        _detrend(parts, *given, trends, out)
    return out, *np.add.reduce(totals, 0, np.float64).astype(grad.dtype)


@shared_sum
def _measure(
    part: int, parts: int, x: Array, moments: Array, statistics: Array, eps: float, centre: bool, pooled: int
) -> None:
    """Fill in each group's mean, variance and inverse deviation, from each row's mean and squared deviations."""
    outers, groups, length = x.shape
    if forked(part, parts):
        for first in range(0, groups, pooled):
            total = squares = 0.0
            for outer in range(outers):
                for group in range(first, first + pooled):
                    total += moments[outer, group, 0]
            mean = total / (outers * pooled)
            for outer in range(outers):
                for group in range(first, first + pooled):
                    squares += moments[outer, group, 1] + length * (moments[outer, group, 0] - mean) ** 2
            variance = squares / (outers * pooled * length)
            for group in range(first, first + pooled):
                statistics[0, group], statistics[1, group] = mean, variance
                statistics[2, group] = 1 / np.sqrt(variance + eps)
        return
    for number in portion(part, parts, outers * groups):
        outer, group = divmod(number, groups)
        row = x[outer, group]
        rough = excess = spread = x.dtype.type(0)
        for i in range(length if centre else 0):
            rough += row[i]
        rough /= x.dtype.type(length)
        for i in range(length):
            excess += row[i] - rough
            spread += (row[i] - rough) * (row[i] - rough)
        error = excess / length if centre else 0.0  # of the rough mean
        moments[outer, group, 0] = rough + error
        moments[outer, group, 1] = max(spread - length * error * error, 0.0)


@shared
def _standardize(
    part: int, parts: int, x: Array, statistics: Array, weight: Array, bias: Array, per_group: bool, out: Array
) -> None:
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    for number in portion(part, parts, outers * groups):
        outer, group = divmod(number, groups)
        mean, scale = statistics[0, group], statistics[2, group]
        if per_group:
            factor, shift = scale * weight[group], bias[group]
            for i in range(length):
                out[outer, group, i] = (x[outer, group, i] - mean) * factor + shift
        else:
            for i in range(length):
                out[outer, group, i] = (x[outer, group, i] - mean) * scale * weight[i] + bias[i]


@shared_sum
def _find_trends(
    part: int,
    parts: int,
    grad: Array,
    x: Array,
    means: Array,
    scales: Array,
    weight: Array,
    per_group: bool,
    sums: Array,
    totals: Array,
    trends: Array,
    centre: bool,
    pooled: int,
) -> None:
    """Fill in the level and the slope of each group's weighted gradient. `totals` gathers the parameters' gradients."""
    outers, groups, length = x.shape
    if forked(part, parts):
        for first in range(0, groups, pooled):
            level = slope = 0.0
            for outer in range(outers):
                for group in range(first, first + pooled):
                    level, slope = level + sums[outer, group, 0], slope + sums[outer, group, 1]
            for group in range(first, first + pooled):
                trends[group, 0] = centre * level / (outers * pooled * length)
                trends[group, 1] = slope * scales[group] / (outers * pooled * length)
        return
    batches = portion(part, parts, -(-outers * groups // _BATCH))
    for number in range(batches.start * _BATCH, min(batches.stop * _BATCH, outers * groups)):
        outer, group = divmod(number, groups)
        mean, scale, slopes, row = means[group], scales[group], grad[outer, group], x[outer, group]
        total = dot = x.dtype.type(0)
        if per_group:
            for i in range(length):
                total += slopes[i]
                dot += slopes[i] * (row[i] - mean)
            totals[outer, 0, group], totals[outer, 1, group] = dot * scale, total
            total, dot = total * weight[group], dot * weight[group]
        else:
            for_weight, for_bias = totals[number // _BATCH, 0], totals[number // _BATCH, 1]
            for i in range(length):
                total += slopes[i] * weight[i]
                dot += slopes[i] * (row[i] - mean) * weight[i]
                for_weight[i] += slopes[i] * (row[i] - mean) * scale
                for_bias[i] += slopes[i]
        sums[outer, group, 0], sums[outer, group, 1] = total, dot * scale


@shared
def _detrend(
    part: int,
    parts: int,
    grad: Array,
    x: Array,
    means: Array,
    scales: Array,
    weight: Array,
    per_group: bool,
    trends: Array,
    out: Array,
) -> None:
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    for number in portion(part, parts, outers * groups):
        outer, group = divmod(number, groups)
        mean, scale, level, slope = means[group], scales[group], trends[group, 0], trends[group, 1]
        for i in range(length):
            weighted = grad[outer, group, i] * (weight[group] if per_group else weight[i])
            out[outer, group, i] = (weighted - level - (x[outer, group, i] - mean) * slope) * scale


def rescale(x: Array, scale: Array, shift: Array | None, weight: Array | None, bias: Array | None) -> object:
    if not _fits(x, (scale, shift), (weight, bias)):
        return NotImplemented
    out = pool.empty(x.shape, x)
    _rescale(parts_for(x.size), x, scale, shift, weight, bias, out)
    return out


@shared
def _rescale(
    part: int,
    parts: int,
    x: Array,
    scale: Array,
    shift: Array | None,
    weight: Array | None,
    bias: Array | None,
    out: Array,
) -> None:
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    for number in portion(part, parts, outers * groups):
        outer, group = divmod(number, groups)
        factor = scale[group]
        for i in range(length):
            value = x[outer, group, i] * factor
            if shift is not None:
                value += shift[group]
            if weight is not None:
                value *= weight[i]
            if bias is not None:
                value += bias[i]
            out[outer, group, i] = value
