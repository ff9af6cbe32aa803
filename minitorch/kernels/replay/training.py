"""Cross-entropy and the commonest optimizers' updates, in the native loop."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np
from numba import types

from ..machine.compiling import inner, routine
from ..machine.simd import NARROW, exp, filled, lane_max, lane_sum, larger, load, store
from ..optim import updates_numba
from ..optim.updates import FLUSH_PERIOD, LEAST_FLUSHED_EPS, SPECK
from . import table
from .addresses import WORD, doubles, flags, floats, longs, operand, vector, words
from .table import LANES

_sgd, _momentum, _scaled, _adam = (
    inner(inspect.unwrap(getattr(updates_numba, name))) for name in ("_sgd", "_momentum", "_scaled", "_adam")
)


@inner
def _peak(x: Any, start: int, end: int) -> Any:
    peak, whole = x[start], start + (end - start) // NARROW * NARROW
    if whole > start:
        lanes = load(x, start, NARROW)
        for i in range(start + NARROW, whole, NARROW):
            lanes = larger(load(x, i, NARROW), lanes)
        peak = lane_max(lanes)
    for i in range(whole, end):
        peak = x[i] if x[i] > peak else peak
    return peak


@inner
def _total(x: Any, start: int, end: int) -> float:
    lanes, whole = filled(0, NARROW), start + (end - start) // NARROW * NARROW
    for i in range(start, whole, NARROW):
        lanes = lanes + load(x, i, NARROW)
    total: float = lane_sum(lanes)
    for i in range(whole, end):
        total += x[i]
    return total


@routine(types.boolean(types.intp, types.intp))
def cross_entropy(at: int, arrays: int) -> bool:
    """The loss, and its slope by each score. If a class is out of range, this returns False and has done nothing."""
    loss, slopes = floats(operand(at, arrays)), floats(operand(at + 2 * WORD, arrays))
    scores, classes = floats(operand(at + 4 * WORD, arrays)), longs(operand(at + 6 * WORD, arrays))
    fields = words(at + 8 * WORD)
    rows, columns, ignored, counted = fields[0], fields[1], fields[2], 0
    for row in range(rows):
        if classes[row] != ignored:
            if not 0 <= classes[row] < columns:
                return False
            counted += 1
    losses, divisor = 0.0, counted if fields[3] else 1
    for row in range(rows):
        start = row * columns
        peak = _peak(scores, start, start + columns)
        for i in range(start, start + columns):
            slopes[i] = scores[i] - peak
        if classes[row] != ignored:
            losses -= slopes[start + classes[row]]
    for i in range(0, rows * columns, LANES):  # `slopes` is in the arena, and so has room for whole lanes
        store(slopes, i, exp(load(slopes, i, LANES)))
    for row in range(rows):
        start, weight = row * columns, 0.0
        total = _total(slopes, start, start + columns)
        if classes[row] != ignored:
            losses, weight = losses + math.log(total), 1 / divisor
            slopes[start + classes[row]] -= total
        factor = np.float32(weight / total)
        for i in range(start, start + columns):
            slopes[i] *= factor
    loss[0] = losses / divisor
    return True


@inner
def _flush(average: Any, part: int, parts: int) -> None:
    speck = np.float32(SPECK)
    for i in range(len(average) * part // parts, len(average) * (part + 1) // parts):
        average[i] = average[i] + speck - speck


@routine(types.none(types.intp, types.intp, types.intp, types.intp, types.intp))
def update(part: int, parts: int, opcode: int, at: int, arrays: int) -> None:
    """What an optimizer's `_fused` does. Every one's settings start with the rate, the weight decay and `eps`."""
    count, settings = words(at)[12], doubles(operand(at + 4 * WORD, arrays))
    param = vector(operand(at, arrays), count)
    grad = vector(operand(at + 2 * WORD, arrays), count)
    counter, first_address = operand(at + 6 * WORD, arrays), operand(at + 8 * WORD, arrays)
    first = vector(first_address, count)
    second = vector(operand(at + 10 * WORD, arrays), count)
    lr, decay, eps = settings[0], settings[1], settings[2]
    if opcode == table.SGD:
        if first_address:
            gain = 1.0 if flags(counter)[0] else 1 - settings[4]
            _momentum(part, parts, param, grad, first, lr, decay, settings[3], gain, settings[5], SPECK)
        else:
            _sgd(part, parts, param, grad, lr, decay)
        return
    step = float(floats(counter)[0])
    if opcode == table.ADAM:
        is_decoupled, beta1, beta2 = settings[3], settings[4], settings[5]
        shrink, decay = (1 - lr * decay, 0.0) if is_decoupled else (1.0, decay)
        correction = math.sqrt(1 - beta2**step)
        lr = lr * correction / (1 - beta1**step)
        _adam(part, parts, param, grad, first, second, lr, decay, shrink, 1 - beta1, beta2, 1 - beta2, eps * correction)
    else:
        keep, gain = settings[3], 1 - settings[3]
        if opcode == table.ADAGRAD:
            lr, keep, gain = lr / (1 + (step - 1) * settings[3]), 1.0, 1.0
        _scaled(part, parts, param, grad, first, lr, decay, keep, gain, eps)
    if opcode != table.ADAGRAD and int(step) % FLUSH_PERIOD == 0 and eps >= LEAST_FLUSHED_EPS:
        _flush(first, part, parts)
        if opcode == table.ADAM:
            _flush(second, part, parts)
