"""Normalization a *set* at a time: the rows that share their statistics, which stay in the cache from pass to pass.

A row is the inner positions of one group in one sample. It is summed in float32 lanes, and the rows' sums in float64.
Its last lanes overlap those before, if its length is no multiple of theirs.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import alike, as_written, inner, plain
from ..machine.parallel import forked, parts_for, portion, shared
from ..machine.simd import filled, lane_sum, last_lanes, load, multiply_add, spread, store, where
from .normalization import SHORTEST, Plan, Residuals

_BATCH = 32  # rows, whose sums down the columns are kept apart from those of the others
_WIDTH = 16
_ONES = np.ones(_WIDTH, np.float32)


def _fits(block: Array, per_group: tuple[Array | None, ...], per_position: tuple[Array | None, ...]) -> bool:
    _, groups, length = block.shape
    if length < SHORTEST or not plain(block):
        return False
    for size, vectors in ((groups, per_group), (length, per_position)):
        for vector in vectors:
            if vector is not None and (vector.shape != (size,) or vector.dtype != block.dtype):
                return False
    return True


def _suits(x: Array, plan: Plan, *vectors: Array | None) -> bool:
    if x.dtype.char != "f" or x.shape[2] < _WIDTH or x.shape[1] % plan.pooled:
        return False
    if not (plan.per_group or plan.pooled == len(x) == 1):
        return False
    return _fits(x, vectors, ()) if plan.per_group else _fits(x, (), vectors)


def _entries(x: Array, plan: Plan, vector: Array | None, otherwise: float) -> Array:
    """A weight or a bias, whether the layer has one or not."""
    return np.full(x.shape[1 if plan.per_group else 2], otherwise, x.dtype) if vector is None else vector.ravel()


def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> object:
    if not _suits(x, plan, weight, bias):
        return NotImplemented
    out, statistics = pool.empty(x.shape, x), np.empty((3, x.shape[1]), x.dtype)
    affine = _entries(x, plan, weight, 1), _entries(x, plan, bias, 0)
    _normalize(
        parts_for(x.size), x, *affine, out, statistics, float(plan.eps), plan.per_group, plan.centre, plan.pooled
    )
    return out, Residuals(x, statistics[0] if plan.centre else None, statistics[1], statistics[2], not plan.centre)


def normalize_gradients(grad: Array, residuals: Residuals, weight: Array | None, plan: Plan, for_input: bool) -> object:
    if not (alike(grad, residuals.values) and _suits(grad, plan, weight)):
        return NotImplemented
    weight, out = _entries(grad, plan, weight, 1), pool.empty(grad.shape, grad)
    mean = np.zeros_like(residuals.variance) if residuals.centred or residuals.mean is None else residuals.mean
    totals = np.zeros((2, 1 if plan.per_group else -(-grad.shape[1] // _BATCH), len(weight)), grad.dtype)
    given = grad, residuals.values, mean, residuals.inverse_std, weight, _ONES if plan.per_group else weight
    _gradients(parts_for(grad.size), *given, out, totals, plan.per_group, plan.centre, plan.pooled)
    return out if for_input else None, np.add.reduce(totals[0]), np.add.reduce(totals[1])


@inner
def _deviations(x: Array, start: int, length: int, centre: np.float32) -> tuple[float, float]:
    """The sum of a row's deviations from `centre`, and that of their squares."""
    as_written()
    last = length - _WIDTH
    total = where(last_lanes(length % _WIDTH, _WIDTH), load(x, start + last, _WIDTH) - centre, 0)
    squares = total * total
    for at in range(start, start + last + 1, _WIDTH):
        deviation = load(x, at, _WIDTH) - centre
        total, squares = total + deviation, multiply_add(deviation, deviation, squares)
    return lane_sum(total), lane_sum(squares)


@inner
def _sums_and_dots(grad: Array, x: Array, start: int, length: int, mean: float, weight: Array, step: int) -> Any:
    """A row's sums of `g` and of `g * (x - mean)`, where `g` is `grad * weight`. A `step` of 0 repeats lanes."""
    as_written()
    last, is_new = length - _WIDTH, last_lanes(length % _WIDTH, _WIDTH)
    total = where(is_new, load(grad, start + last, _WIDTH) * load(weight, last * step, _WIDTH), 0)
    dots = where(is_new, total * (load(x, start + last, _WIDTH) - mean), 0)
    for at in range(0, last + 1, _WIDTH):
        term = load(grad, start + at, _WIDTH) * load(weight, at * step, _WIDTH)
        total, dots = total + term, multiply_add(term, load(x, start + at, _WIDTH) - mean, dots)
    return lane_sum(total), lane_sum(dots)


@shared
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
    """The mean of a set's first row is near enough to measure the deviations from."""
    as_written()
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    share = 1 / (outers * pooled * length)
    for number in portion(part, parts, groups // pooled):
        first, total, squares = number * pooled, 0.0, 0.0
        rough = np.float32(_deviations(x, first * length, length, np.float32(0))[0] / length if centre else 0)
        for outer in range(outers):
            for group in range(first, first + pooled):
                sums = _deviations(x, (outer * groups + group) * length, length, rough)
                total, squares = total + sums[0], squares + sums[1]
        error = total * share if centre else 0.0
        mean, variance = rough + error, abs(squares * share - error * error)
        scale = 1 / np.sqrt(variance + eps)
        for outer in range(outers):
            for group in range(first, first + pooled):
                statistics[0, group], statistics[1, group], statistics[2, group] = mean, variance, scale
                start = (outer * groups + group) * length
                if per_group:
                    factor, shift = filled(scale * weight[group], _WIDTH), spread(bias, group, _WIDTH)
                    for done in range(start, start + length, _WIDTH):
                        at = min(done, start + length - _WIDTH)
                        store(out, at, multiply_add(load(x, at, _WIDTH) - mean, factor, shift))
                    continue
                for done in range(0, length, _WIDTH):
                    at = min(done, length - _WIDTH)
                    normal = (load(x, start + at, _WIDTH) - mean) * scale
                    store(out, start + at, multiply_add(normal, load(weight, at, _WIDTH), load(bias, at, _WIDTH)))


@shared
def _gradients(
    part: int,
    parts: int,
    grad: Array,
    x: Array,
    means: Array,
    scales: Array,
    weight: Array,
    factors: Array,
    out: Array,
    totals: Array,
    per_group: bool,
    centre: bool,
    pooled: int,
) -> None:
    """`totals` gathers the gradients of the weight and the bias: for each group, or for each batch of rows."""
    as_written()
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    share, half, batch = 1 / (outers * pooled * length), totals.size // 2, pooled if per_group else _BATCH
    for number in portion(part, parts, (groups - 1) // batch + 1):
        for first in range(number * batch, min((number + 1) * batch, groups), pooled):
            mean, scale, level, slope = means[first], scales[first], 0.0, 0.0
            for group in range(first, first + pooled):
                total = dot = 0.0
                for outer in range(outers):
                    start = (outer * groups + group) * length
                    sums = _sums_and_dots(grad, x, start, length, mean, factors, not per_group)
                    total, dot = total + sums[0], dot + sums[1] * scale
                if per_group:
                    totals[0, 0, group], totals[1, 0, group] = dot, total
                    total, dot = total * weight[group], dot * weight[group]
                level, slope = level + total * share * centre, slope + dot * share * scale
            for outer in range(outers):
                for group in range(first, first + pooled):
                    start = (outer * groups + group) * length
                    if per_group:
                        factor = weight[group]
                        for done in range(start, start + length, _WIDTH):
                            at = min(done, start + length - _WIDTH)
                            trend = (load(x, at, _WIDTH) - mean) * slope + level
                            store(out, at, (load(grad, at, _WIDTH) * factor - trend) * scale)
                        continue
                    for done in range(0, length, _WIDTH):
                        at = min(done, length - _WIDTH)
                        term, deviation = load(grad, start + at, _WIDTH), load(x, start + at, _WIDTH) - mean
                        store(out, start + at, (term * load(weight, at, _WIDTH) - (deviation * slope + level)) * scale)
                        place, is_new = number * length + at, last_lanes(_WIDTH + at - done, _WIDTH)
                        store(totals, place, load(totals, place, _WIDTH) + where(is_new, term * deviation * scale, 0))
                        store(totals, half + place, load(totals, half + place, _WIDTH) + where(is_new, term, 0))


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
