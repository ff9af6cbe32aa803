"""Optimizer steps in one pass over memory."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..updates import adam_scales
from .compiling import alike, compiled, rounded


def adam_step(
    param: Array,
    grad: Array,
    mean: Array,
    square: Array,
    peak: Array | None,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    count: float,
) -> object:
    if peak is not None or not alike(param, grad, mean, square):
        return NotImplemented
    factors = rounded(param, 1 - beta1, beta2, 1 - beta2, *adam_scales(lr, beta1, beta2, eps, count))
    _adam(param.ravel(), grad.ravel(), mean.ravel(), square.ravel(), *factors)
    return None


@compiled
def _adam(
    param: Array,
    grad: Array,
    mean: Array,
    square: Array,
    gain1: float,
    beta2: float,
    gain2: float,
    lr: float,
    eps: float,
) -> None:
    for i in range(len(param)):
        mean[i] += (grad[i] - mean[i]) * gain1
        square[i] = square[i] * beta2 + grad[i] * grad[i] * gain2
        param[i] -= mean[i] / (np.sqrt(square[i]) + eps) * lr
