"""Optimizer steps in one pass over memory.

Each loop first rounds its settings to the dtype of the arrays, as NumPy does with Python numbers.
"""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..machine.compiling import alike, plain, rounded_like
from ..machine.parallel import elements, forked, parts_for, portion, shared
from ..segments.prefetch import AHEAD, all_below, prefetch_row
from .updates import SPECK


def sgd_step(param: Array, grad: Array, lr: float, decay: float) -> object:
    if not alike(param, grad):
        return NotImplemented
    _sgd(parts_for(param.size), param.ravel(), grad.ravel(), float(lr), float(decay))
    return None


@shared
def _sgd(part: int, parts: int, param: Array, grad: Array, *settings: float) -> None:
    if forked(part, parts):
        return
    lr, decay = rounded_like(param, settings)
    for i in elements(part, parts, len(param)):
        param[i] -= (param[i] * decay + grad[i] if decay else grad[i]) * lr


def momentum_step(param: Array, grad: Array, velocity: Array, *settings: float) -> object:
    if not alike(param, grad, velocity):
        return NotImplemented
    _momentum(parts_for(param.size), param.ravel(), grad.ravel(), velocity.ravel(), *map(float, settings), SPECK)
    return None


@shared
def _momentum(part: int, parts: int, param: Array, grad: Array, velocity: Array, *settings: float) -> None:
    if forked(part, parts):
        return
    lr, decay, momentum, gain, nesterov, speck = rounded_like(param, settings)
    for i in elements(part, parts, len(param)):
        slope = param[i] * decay + grad[i] if decay else grad[i]
        velocity[i] = speed = velocity[i] * momentum + slope * gain + speck - speck
        param[i] -= (speed * momentum + slope if nesterov else speed) * lr


def scaled_step(param: Array, grad: Array, square: Array, *settings: float) -> object:
    if not alike(param, grad, square):
        return NotImplemented
    _scaled(parts_for(param.size), param.ravel(), grad.ravel(), square.ravel(), *map(float, settings))
    return None


@shared
def _scaled(part: int, parts: int, param: Array, grad: Array, square: Array, *settings: float) -> None:
    if forked(part, parts):
        return
    lr, decay, keep, gain, eps = rounded_like(param, settings)
    for i in elements(part, parts, len(param)):
        slope = param[i] * decay + grad[i] if decay else grad[i]
        square[i] = total = square[i] * keep + slope * slope * gain
        param[i] -= slope / (np.sqrt(total) + eps) * lr


def adagrad_rows_step(param: Array, rows: Array, grad: Array, squares: Array, lr: float, eps: float) -> object:
    fits = param.ndim == 2 and squares.shape == param.shape and grad.shape == (*rows.shape, param.shape[1])
    if not (fits and rows.ndim == 1 and plain(param, grad, squares) and all_below(rows, len(param))):
        return NotImplemented
    _adagrad_rows(parts_for(grad.size), param, rows, grad, squares, float(lr), float(eps))
    return None


@shared
def _adagrad_rows(
    part: int, parts: int, param: Array, rows: Array, grad: Array, squares: Array, *settings: float
) -> None:
    if forked(part, parts):
        return
    lr, eps = rounded_like(param, settings)
    for place in portion(part, parts, len(rows)):
        soon = rows[min(place + AHEAD, len(rows) - 1)]
        prefetch_row(param, soon)
        prefetch_row(squares, soon)
        values, totals, slopes = param[rows[place]], squares[rows[place]], grad[place]
        for i in range(len(slopes)):
            totals[i] = total = totals[i] + slopes[i] * slopes[i]
            values[i] -= slopes[i] / (np.sqrt(total) + eps) * lr


def adam_step(param: Array, grad: Array, mean: Array, square: Array, peak: Array | None, *settings: float) -> object:
    if peak is not None or not alike(param, grad, mean, square):
        return NotImplemented
    lr, decay, shrink, beta1, beta2, eps = map(float, settings)
    arrays = param.ravel(), grad.ravel(), mean.ravel(), square.ravel()
    _adam(parts_for(2 * param.size), *arrays, lr, decay, shrink, 1 - beta1, beta2, 1 - beta2, eps)
    return None


@shared
def _adam(part: int, parts: int, param: Array, grad: Array, mean: Array, square: Array, *settings: float) -> None:
    if forked(part, parts):
        return
    lr, decay, shrink, gain1, beta2, gain2, eps = rounded_like(param, settings)
    for i in elements(part, parts, len(param)):
        slope = param[i] * decay + grad[i] if decay else grad[i]
        mean[i] = direction = mean[i] + (slope - mean[i]) * gain1
        square[i] = total = square[i] * beta2 + slope * slope * gain2
        param[i] = param[i] * shrink - direction / (np.sqrt(total) + eps) * lr
