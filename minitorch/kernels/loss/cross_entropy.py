"""Losses of rows of scores against class numbers, and their gradients.

Each row's loss is weighted by its class's weight, or by 0 if its class is `ignored`. A mean divides by the sum of
those weights. With smoothing `s`, the target gives `1 - s` to the right class and spreads `s` evenly over all of them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, extremes
from ..dispatch import kernel
from ..linear.matmul import matmul
from ..reduction.sums import sum_down, total

_MODERATE = 30  # the exponentials of scores within this of 0, and their ratios, are far from overflowing


class Targets:
    """Where each row's class is, and how much the row counts. `ignored` is None if no row is ignored."""

    def __init__(self, scores: Array, classes: Array, weight: Array | None, ignored: int | None, reduction: str):
        self.weight, self.reduction = weight, reduction
        self.counted = None if ignored is None else classes != ignored
        classes = classes if self.counted is None else classes * self.counted
        self.places = np.arange(0, scores.size, scores.shape[1] or 1, like=classes) + classes  # in the flattened scores
        self.factors = None if weight is None else self.masked(weight.take(classes))
        self.divisor: Any = 1
        if reduction == "mean" and self.factors is not None:
            self.divisor = np.add.reduce(self.factors)
        elif reduction == "mean":
            self.divisor = len(classes) if self.counted is None else np.add.reduce(self.counted, 0, scores.dtype)

    def masked(self, values: Array) -> Array:
        return values if self.counted is None else np.where(self.counted, values, 0)

    def weighted(self, values: Array) -> Array:
        return values if self.factors is None else values * self.factors

    def reduced(self, losses: Array) -> Array:
        losses = self.masked(losses)
        return losses if self.reduction == "none" else np.add.reduce(losses) / self.divisor

    def gradients(self, grad: Array) -> Array:
        """The gradient of each row's loss, or one for them all."""
        return self.masked(grad / self.divisor)


def nll(
    logs: Array, classes: Array, weight: Array | None, ignored: int | None, reduction: str
) -> tuple[Array, Targets]:
    """The loss `-logs[row, class]`."""
    targets = Targets(logs, classes, weight, ignored, reduction)
    return targets.reduced(targets.weighted(-logs.take(targets.places))), targets


def nll_gradient(grad: Array, targets: Targets, logs: Array) -> Array:
    """Zero, except at each row's class."""
    errors = pool.empty(logs.shape, logs)
    errors.fill(0)
    errors.ravel()[targets.places] = -targets.weighted(targets.gradients(grad))
    return errors


def cross_entropy(
    scores: Array, classes: Array, weight: Array | None, ignored: int | None, reduction: str, smoothing: float
) -> tuple[Array, tuple[Targets, Array, Array]]:
    """The loss `log(sum(exp(row))) - row[class]`, and the residuals: the exponentials and each row's total."""
    targets = Targets(scores, classes, weight, ignored, reduction)
    if not smoothing and _is_moderate(scores):
        powers, totals = exponentials(scores)
        losses = targets.weighted(np.log(totals / powers.take(targets.places)))
        return targets.reduced(losses), (targets, powers, totals)

    shifted = np.subtract(scores, scores.max(1, keepdims=True), out=pool.empty(scores.shape, scores))
    chosen = shifted.take(targets.places)
    overall = 0 if not smoothing else total(shifted, (1,), False) if weight is None else matmul(shifted, weight)
    powers, totals = exponentials(shifted)
    normalisers = np.log(totals)
    losses = targets.weighted(normalisers - chosen)
    if smoothing:
        mass = scores.shape[1] if weight is None else weight.sum()
        losses = (1 - smoothing) * losses + smoothing / scores.shape[1] * (mass * normalisers - overall)
    return targets.reduced(losses), (targets, powers, totals)


@kernel(numba=".cross_entropy_numba", when=lambda scores: scores.size >= 2**16 and scores.dtype.char == "f")
def exponentials(scores: Array) -> tuple[Array, Array]:
    """`exp(scores)`, which must not overflow, and each row's total. A product with ones sums short rows soonest."""
    powers = np.exp(scores, out=pool.empty(scores.shape, scores))
    return powers, sum_down(powers.T) if scores.shape[1] <= 256 else total(powers, (1,), False)


def _is_moderate(scores: Array) -> bool:
    """Whether `exp` is safe without subtracting each row's peak, which NumPy is slow to find in many short rows."""
    if type(scores) is not np.ndarray or not scores.size:
        return False
    least, greatest = extremes(scores)
    return least > -_MODERATE and greatest < _MODERATE


def cross_entropy_gradient(grad: Array, residuals: tuple[Targets, Array, Array], smoothing: float) -> Array:
    """`probabilities * sum(target) - target`, for the weighted and smoothed target of each row."""
    targets, powers, totals = residuals
    slopes = targets.gradients(grad)
    mass = at_class = targets.weighted(slopes)
    if smoothing:
        at_class = at_class * (1 - smoothing)
        mass = at_class + slopes * smoothing * (1 if targets.weight is None else targets.weight.mean())
    errors: Array = np.multiply(powers, (mass / totals)[:, None], out=pool.empty(powers.shape, powers))
    errors.ravel()[targets.places] -= at_class
    if smoothing:
        everywhere = slopes.reshape(-1, 1) * (smoothing / powers.shape[1])
        errors -= everywhere if targets.weight is None else everywhere * targets.weight
    return errors
