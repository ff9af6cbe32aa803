"""The mean cross-entropy of rows of scores against class numbers, and its gradient.

With smoothing `s`, the target gives `1 - s` to the right class and spreads `s` evenly over all of them.
"""

from __future__ import annotations

import numpy as np

from ..backend.arrays import Array


def cross_entropy(scores: Array, classes: Array, smoothing: float) -> tuple[Array, Array]:
    """The loss, and the predicted probabilities."""
    shifted = scores - scores.max(1, keepdims=True)
    probabilities = np.exp(shifted)
    totals = probabilities.sum(1, keepdims=True)
    probabilities /= totals
    expected = shifted[np.arange(len(classes), like=classes), classes]
    if smoothing:
        expected = (1 - smoothing) * expected + smoothing * shifted.mean(1)
    return (np.log(totals[:, 0]) - expected).sum() / len(classes), probabilities


def cross_entropy_gradient(grad: Array, probabilities: Array, classes: Array, smoothing: float) -> Array:
    """`probabilities - target`, scaled as the mean scales it."""
    errors: Array = probabilities - smoothing / probabilities.shape[1]
    errors[np.arange(len(classes), like=classes), classes] -= 1 - smoothing
    errors *= grad / len(classes)
    return errors
