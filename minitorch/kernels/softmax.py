"""Softmax and its logarithm. Both subtract the largest score first, so that `exp` cannot overflow."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import Array, Shape


def _shifted(x: Array, axes: Shape) -> Array:
    shifted: Array = x - x.max(axes, keepdims=True) if x.size else x
    return shifted


def softmax(x: Array, axes: Shape) -> Array:
    weights: Array = np.exp(_shifted(x, axes))
    weights /= weights.sum(axes, keepdims=True)
    return weights


def log_softmax(x: Array, axes: Shape) -> Array:
    shifted = _shifted(x, axes)
    logs: Array = shifted - np.log(np.exp(shifted).sum(axes, keepdims=True))
    return logs
