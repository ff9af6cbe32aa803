"""Normalization a group at a time, which stays in the cache from its statistics to its result."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..normalization import SHORTEST, Plan, Work
from .compiling import alike, inner, plain
from .threads import forked, parts_for, portion, shared, shared_sum

_BATCHES = 8  # of groups. Each keeps its own totals, so that threads can share them.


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
    length = x.shape[1 if plan.per_group else 2]
    return np.full(length, otherwise, x.dtype) if vector is None else np.ascontiguousarray(vector)


def _suits(x: Array, plan: Plan, *vectors: Array | None) -> bool:
    return not x.shape[1] % plan.pooled and (_fits(x, vectors, ()) if plan.per_group else _fits(x, (), vectors))


def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> object:
    if not _suits(x, plan, weight, bias):
        return NotImplemented
    out, statistics = pool.empty(x.shape, x), np.empty((3, x.shape[1]), x.dtype)
    weight, bias = _entries(x, plan, weight, 1), _entries(x, plan, bias, 0)
    options = plan.per_group, plan.centre, plan.pooled
    _normalize(parts_for(x.size), x, weight, bias, out, statistics, float(plan.eps), *options)
    return out, Work(x, statistics[0] if plan.centre else None, statistics[1], statistics[2], centred=not plan.centre)


def normalize_gradients(grad: Array, work: Work, weight: Array | None, plan: Plan, for_input: bool) -> object:
    if not (alike(grad, work.values) and _suits(grad, plan, weight)):
        return NotImplemented
    weight = _entries(grad, plan, weight, 1)
    mean = np.zeros_like(work.variance) if work.centred or work.mean is None else work.mean
    out, totals = pool.empty(grad.shape, grad), np.zeros((_BATCHES, 2, len(weight)))
    options = plan.per_group, plan.centre, plan.pooled
    _gradients(parts_for(grad.size), grad, work.values, mean, work.inverse_std, weight, out, totals, *options)
    return out, *totals.sum(0).astype(grad.dtype)


@shared_sum
def _normalize(
    part: int,
    parts: int,
    x: Array,
    weight: Array,
    bias: Array,
    out: Array,
    statistics: Array,
    eps: float,
    per_group: bool,
    centre: bool,
    pooled: int,
) -> None:
    """A row is summed in its own dtype, and the rows' sums in float64."""
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    zero, count = x.dtype.type(0), outers * length * pooled
    for each in portion(part, parts, groups // pooled):
        first, total, squares = each * pooled, 0.0, 0.0
        for outer in range(outers if centre else 0):
            for group in range(first, first + pooled):
                row = zero
                for i in range(length):
                    row += x[outer, group, i]
                total += row
        mean = x.dtype.type(total / count)
        for outer in range(outers):
            for group in range(first, first + pooled):
                row = zero
                for i in range(length):
                    row += (x[outer, group, i] - mean) * (x[outer, group, i] - mean)
                squares += row
        scale = x.dtype.type(1 / np.sqrt(squares / count + eps))
        for group in range(first, first + pooled):
            statistics[0, group], statistics[1, group], statistics[2, group] = mean, squares / count, scale
            for outer in range(outers):
                _standardize_row(x, outer, group, mean, scale, weight, bias, per_group, out)


@inner
def _standardize_row(
    x: Array, outer: int, group: int, mean: float, scale: float, weight: Array, bias: Array, per_group: bool, out: Array
) -> None:
    if per_group:
        factor, shift = scale * weight[group], bias[group]
        for i in range(x.shape[2]):
            out[outer, group, i] = (x[outer, group, i] - mean) * factor + shift
    else:
        for i in range(x.shape[2]):
            out[outer, group, i] = (x[outer, group, i] - mean) * scale * weight[i] + bias[i]


@shared_sum
def _gradients(
    part: int,
    parts: int,
    grad: Array,
    x: Array,
    means: Array,
    scales: Array,
    weight: Array,
    out: Array,
    totals: Array,
    per_group: bool,
    centre: bool,
    pooled: int,
) -> None:
    """`totals` gathers the gradients of the weight and of the bias."""
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    zero, count = x.dtype.type(0), outers * length * pooled
    batches, span = portion(part, parts, _BATCHES), -(-groups // pooled // _BATCHES) * pooled
    for first in range(batches.start * span, min(batches.stop * span, groups), pooled):
        batch = first // span
        mean, scale, sums, dots = means[first], scales[first], 0.0, 0.0
        for outer in range(outers):
            for group in range(first, first + pooled):
                row_sum = row_dot = zero
                if per_group:
                    for i in range(length):
                        row_sum += grad[outer, group, i]
                        row_dot += grad[outer, group, i] * (x[outer, group, i] - mean)
                    totals[batch, 0, group] += row_dot * scale
                    totals[batch, 1, group] += row_sum
                    row_sum, row_dot = row_sum * weight[group], row_dot * weight[group]
                else:
                    for i in range(length):
                        row_sum += grad[outer, group, i] * weight[i]
                        row_dot += grad[outer, group, i] * weight[i] * (x[outer, group, i] - mean)
                    for i in range(length):
                        totals[batch, 0, i] += grad[outer, group, i] * (x[outer, group, i] - mean) * scale
                        totals[batch, 1, i] += grad[outer, group, i]
                sums, dots = sums + row_sum, dots + row_dot
        level, slope = x.dtype.type(centre * sums / count), x.dtype.type(dots / count * scale * scale)
        for outer in range(outers):
            for group in range(first, first + pooled):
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
    for outer in range(x.shape[0]):
        for group in portion(part, parts, x.shape[1]):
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
