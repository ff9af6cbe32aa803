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


def _either(weight: Array, plan: Plan) -> tuple[Array | None, Array | None]:
    """The weight of each group and that of each position. Numba compiles no branch for the one that is None."""
    return (weight, None) if plan.per_group else (None, weight)


def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> object:
    if not _suits(x, plan, weight, bias):
        return NotImplemented
    out, statistics = pool.empty(x.shape, x), np.empty((3, x.shape[1]), x.dtype)
    affine = *_either(_entries(x, plan, weight, 1), plan), _entries(x, plan, bias, 0)
    _normalize(parts_for(x.size), x, *affine, out, statistics, float(plan.eps), plan.centre, plan.pooled)
    return out, Residuals(x, statistics[0] if plan.centre else None, statistics[1], statistics[2], not plan.centre)


def normalize_gradients(grad: Array, residuals: Residuals, weight: Array | None, plan: Plan, for_input: bool) -> object:
    if not (alike(grad, residuals.values) and _suits(grad, plan, weight)):
        return NotImplemented
    weight, out = _entries(grad, plan, weight, 1), pool.empty(grad.shape, grad)
    mean = np.zeros_like(residuals.variance) if residuals.centred or residuals.mean is None else residuals.mean
    batch = plan.pooled if plan.per_group else _BATCH
    totals = np.zeros((2, 1 if plan.per_group else -(-grad.shape[1] // batch), len(weight)), grad.dtype)
    given = grad, residuals.values, mean, residuals.inverse_std, *_either(weight, plan)
    _gradients(parts_for(grad.size), *given, out, totals, plan.centre, plan.pooled, batch)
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
def _sums_and_dots(grad: Array, x: Array, start: int, length: int, mean: float, weight: Array | None) -> Any:
    """A row's sums of `g` and of `g * (x - mean)`, where `g` is `grad * weight`."""
    as_written()
    last, is_new = length - _WIDTH, last_lanes(length % _WIDTH, _WIDTH)
    total = where(is_new, _weighted(load(grad, start + last, _WIDTH), weight, last), 0)
    dots = where(is_new, total * (load(x, start + last, _WIDTH) - mean), 0)
    for at in range(0, last + 1, _WIDTH):
        term = _weighted(load(grad, start + at, _WIDTH), weight, at)
        total, dots = total + term, multiply_add(term, load(x, start + at, _WIDTH) - mean, dots)
    return lane_sum(total), lane_sum(dots)


@inner
def _weighted(lanes: Any, weight: Array | None, at: int) -> Any:
    return lanes if weight is None else lanes * load(weight, at, _WIDTH)


@shared
def _normalize(
    part: int,
    parts: int,
    x: Array,
    per_group: Array | None,
    per_position: Array | None,
    bias: Array,
    out: Array,
    statistics: Array,
    eps: float,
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
                start, factor, shift = (outer * groups + group) * length, scale, filled(0, _WIDTH)
                if per_group is not None:
                    factor, shift = scale * per_group[group], spread(bias, group, _WIDTH)
                for done in range(0, length, _WIDTH):
                    at = min(done, length - _WIDTH)
                    lanes = multiply_add(load(x, start + at, _WIDTH) - mean, factor, shift)
                    if per_position is not None:
                        lanes = multiply_add(lanes, load(per_position, at, _WIDTH), load(bias, at, _WIDTH))
                    store(out, start + at, lanes)


@shared
def _gradients(
    part: int,
    parts: int,
    grad: Array,
    x: Array,
    means: Array,
    scales: Array,
    per_group: Array | None,
    per_position: Array | None,
    out: Array,
    totals: Array,
    centre: bool,
    pooled: int,
    batch: int,
) -> None:
    """`totals` gathers the gradients of the weight and the bias: for each group, or for each `batch` of rows."""
    as_written()
    if forked(part, parts):
        return
    outers, groups, length = x.shape
    share, half = 1 / (outers * pooled * length), totals.size // 2
    for number in portion(part, parts, (groups - 1) // batch + 1):
        for first in range(number * batch, min((number + 1) * batch, groups), pooled):
            mean, scale, level, slope = means[first], scales[first], 0.0, 0.0
            for group in range(first, first + pooled):
                total = dot = 0.0
                for outer in range(outers):
                    sums = _sums_and_dots(grad, x, (outer * groups + group) * length, length, mean, per_position)
                    total, dot = total + sums[0], dot + sums[1] * scale
                if per_group is not None:
                    totals[0, 0, group], totals[1, 0, group] = dot, total
                    total, dot = total * per_group[group], dot * per_group[group]
                level, slope = level + total * share * centre, slope + dot * share * scale
            for outer in range(outers):
                for group in range(first, first + pooled):
                    start, factor = (outer * groups + group) * length, 1.0 if per_group is None else per_group[group]
                    for done in range(0, length, _WIDTH):
                        at = min(done, length - _WIDTH)
                        term, deviation = load(grad, start + at, _WIDTH), load(x, start + at, _WIDTH) - mean
                        weighted = _weighted(term * factor, per_position, at)
                        store(out, start + at, (weighted - multiply_add(deviation, slope, level)) * scale)
                        if per_position is not None:
                            place, is_new = number * length + at, last_lanes(_WIDTH + at - done, _WIDTH)
                            store(
                                totals, place, load(totals, place, _WIDTH) + where(is_new, term * deviation * scale, 0)
                            )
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
