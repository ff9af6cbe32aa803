"""Losses that compare each element with its target.

Each takes arrays of one shape and dtype, and returns the reduced loss with its `Slopes`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..backend import pool
from ..backend.arrays import Array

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
    result: Array = x[:_STRETCH].dot(y[:_STRETCH])
    for start in range(_STRETCH, len(x), _STRETCH):
        result += x[start : start + _STRETCH].dot(y[start : start + _STRETCH])
    return result


def squared_error(x: Array, y: Array, reduction: str) -> tuple[Array, Slopes]:
    """`(x - y)²`."""
    errors = np.subtract(x, y, out=_like(x))
    return _reduced(_products(errors, errors, reduction), errors, reduction, 2.0)


def huber(x: Array, y: Array, reduction: str, delta: float, scale: float) -> tuple[Array, Slopes]:
    """`scale * c * (e - c / 2)`, where `c` is the error `e = x - y` clipped to `delta`."""
    errors = np.subtract(x, y, out=_like(x))
    clipped = errors.clip(-delta, delta, out=_like(x))
    errors -= np.multiply(clipped, 0.5, out=_like(x))
    errors *= scale
    return _reduced(_products(clipped, errors, reduction), clipped, reduction, scale)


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
    np.maximum(losses, LOWEST_LOG, out=losses)
    spare = np.subtract(y, 1, out=_like(x))
    losses *= spare
    np.maximum(np.log(x, out=spare), LOWEST_LOG, out=spare)
    spare *= y
    losses -= spare

    rest *= x
    slopes = np.subtract(x, y, out=spare)
    slopes /= np.maximum(rest, LEAST_VARIANCE, out=rest)
    return _reduced(losses, slopes, reduction)


def logistic(x: Array, y: Array, reduction: str, pos_weight: Array | None) -> tuple[Array, Slopes]:
    """Binary cross-entropy of `sigmoid(x)`, as `(1 - y) * x + mass * (log1p(exp(-|x|)) - min(x, 0))`.

    `mass` is `1 - y + pos_weight * y`, and the slope is `mass * sigmoid(x) - pos_weight * y`.
    """
    small = np.abs(x, out=_like(x))
    np.exp(np.negative(small, out=small), out=small)
    one_more = np.add(small, 1, out=_like(x))
    tail = _log_of_sum(one_more, small)
    slopes = np.maximum(small, x >= 0, out=small)  # sigmoid's numerator: 1 or exp(x)
    slopes /= one_more
    below = np.minimum(x, 0, out=one_more)
    losses = np.subtract(1, y, out=_like(x))
    if pos_weight is not None:
        y = np.multiply(y, pos_weight, out=_like(x))
        mass = np.add(losses, y, out=_like(x))
        for part in (tail, below, slopes):
            part *= mass
    losses *= x
    losses -= below
    losses += tail  # last, so that the large terms cancel first
    slopes -= y
    return _reduced(losses, slopes, reduction)
