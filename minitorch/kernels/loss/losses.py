"""Losses that compare each element with its target.

Each takes arrays of one shape and dtype, and returns the reduced loss with its `Slopes`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..linear.matmul import matmul

LOWEST_LOG = -100.0  # keeps the loss of a prediction that is sure and wrong finite
LEAST_VARIANCE = 1e-12  # and this its gradient

_STRETCH = 2**18  # the most terms in one dot product, which keeps running totals and so loses digits


class Slopes(NamedTuple):
    """The derivative of a loss by its input is `values * factor`."""

    values: Array
    factor: float

    def times(self, grad: Array) -> Array:
        product: Array = np.multiply(self.values, grad * self.factor, out=_like(self.values))
        return product


def _like(x: Array) -> Array:
    return pool.empty(x.shape, x)


def _reduced(losses: Array, slopes: Array, reduction: str, factor: float = 1.0) -> tuple[Array, Slopes]:
    if reduction == "none":
        return losses, Slopes(slopes, factor)
    count = slopes.size if reduction == "mean" else 1
    return (losses.sum() if losses.ndim else losses) / count, Slopes(slopes, factor / max(count, 1))


def _products(x: Array, y: Array, reduction: str) -> Array:
    """`x * y`, or if that is to be reduced then its sum, which needs no array for the terms."""
    if reduction == "none":
        terms: Array = np.multiply(x, y, out=_like(x))
        return terms
    x, y = x.ravel(), y.ravel()
    result = matmul(x[:_STRETCH], y[:_STRETCH])
    for start in range(_STRETCH, len(x), _STRETCH):
        result += matmul(x[start : start + _STRETCH], y[start : start + _STRETCH])
    return result


def squared_error(x: Array, y: Array, reduction: str) -> tuple[Array, Slopes]:
    """`(x - y)²`."""
    errors = np.subtract(x, y, out=_like(x))
    return _reduced(_products(errors, errors, reduction), errors, reduction, 2.0)


def huber(x: Array, y: Array, reduction: str, delta: float, scale: float) -> tuple[Array, Slopes]:
    """`scale * c * (e - c / 2)`, where `c` is the error `e = x - y` clipped to `delta`."""
    errors = np.subtract(x, y, out=_like(x))
    clipped = errors.clip(-delta, delta, out=_like(x))
    losses = _products(clipped, errors, reduction) - _products(clipped, clipped, reduction) / 2
    return _reduced(losses * scale, clipped, reduction, scale)


def _log_of_sum(one_more: Array, x: Array) -> Array:
    """`log1p(x)` for `x` within 1 of 0, given `1 + x`: its log, plus what the addition rounded away.

    NumPy's own `log1p` is several times slower than its `log`.
    """
    lost = np.subtract(one_more, 1, out=_like(x))
    np.subtract(x, lost, out=lost)
    logs: Array = np.log(one_more, out=_like(x))
    logs += lost
    return logs


def binary_cross_entropy(x: Array, y: Array, reduction: str) -> tuple[Array, Slopes]:
    """`-y * log(x) - (1 - y) * log(1 - x)`, whose slope is `(x - y) / (x * (1 - x))`."""
    rest = np.subtract(1, x, out=_like(x))
    losses = _log_of_sum(rest, np.negative(x, out=_like(x)))
    losses.clip(LOWEST_LOG, 0, out=losses)
    spare = np.subtract(y, 1, out=_like(x))
    losses *= spare
    np.log(x, out=spare).clip(LOWEST_LOG, 0, out=spare)
    spare *= y
    losses -= spare

    rest *= x
    slopes = np.subtract(x, y, out=spare)
    slopes /= rest.clip(LEAST_VARIANCE, 1, out=rest)
    return _reduced(losses, slopes, reduction)


def _sum_of_log1p(x: Array) -> Array:
    """`log1p(x).sum()` for `x` from 0 to 1, which it overwrites.

    `log1p(a) + log1p(b)` is `log1p(a + b + a * b)`, so each round of cheap arithmetic halves the number of logs.
    """
    x = x.ravel()
    for _ in range(6):  # after which the terms are below 2^64, and still fit in float32
        half = len(x) // 2
        if half < 512:
            break
        first, second = x[:half], x[-half:]
        product = np.multiply(first, second, out=_like(first))
        first += second
        first += product
        x = x[:-half]
    total: Array = np.log1p(x).sum()
    return total


def logistic(x: Array, y: Array, reduction: str, pos_weight: Array | None) -> tuple[Array, Slopes]:
    """Binary cross-entropy of `sigmoid(x)`, as `mass * log1p(exp(-|x|)) + x * (mass * (x >= 0) - pos_weight * y)`.

    `mass` is `1 - y + pos_weight * y`, and the slope is `mass * sigmoid(x) - pos_weight * y`.
    """
    small = np.abs(x, out=_like(x))
    np.exp(np.negative(small, out=small), out=small)
    one_more = np.add(small, 1, out=_like(x))
    step = np.greater_equal(x, 0, out=_like(x))
    slopes = np.maximum(small, step, out=_like(x))  # sigmoid's numerator: 1 or exp(x)
    slopes /= one_more
    if pos_weight is None:
        tails = _log_of_sum(one_more, small) if reduction == "none" else _sum_of_log1p(small)
    else:
        mass = np.subtract(1, y, out=_like(x))
        y = np.multiply(y, pos_weight, out=_like(x))
        mass += y
        tails = _products(mass, _log_of_sum(one_more, small), reduction)
        step *= mass
        slopes *= mass
    step -= y
    slopes -= y
    return _reduced(tails + _products(x, step, reduction), slopes, reduction)
