"""Optimizer steps, one launch to a parameter."""

from __future__ import annotations

import math

from ...backend.arrays import Array
from ..machine.launching import alike, each, launch


def _step(name: str, arrays: tuple[Array, *tuple[Array | None, ...]], *settings: float) -> object:
    size = arrays[0].size
    started = alike(*arrays) and launch("optim/updates.cu", name, each(size), *arrays, *settings, size)
    return None if started else NotImplemented


def sgd_step(param: Array, grad: Array, *settings: float) -> object:
    return _step("sgd_step", (param, grad), *settings)


def momentum_step(param: Array, grad: Array, velocity: Array, *settings: float) -> object:
    return _step("momentum_step", (param, grad, velocity), *settings)


def scaled_step(param: Array, grad: Array, square: Array, *settings: float) -> object:
    return _step("scaled_step", (param, grad, square), *settings)


def adam_step(param: Array, grad: Array, mean: Array, square: Array, peak: Array | None, *settings: float) -> object:
    lr, decay, shrink, beta1, beta2, eps = settings
    return _step("adam_step", (param, grad, mean, square, peak), lr, decay, shrink, 1 - beta1, beta2, 1 - beta2, eps)


def adagrad_rows_step(param: Array, rows: Array, grad: Array, squares: Array, lr: float, eps: float) -> object:
    sizes = math.prod(param.shape[1:]), grad.size
    started = alike(param, squares) and launch(
        "optim/updates.cu", "adagrad_rows_step", each(grad.size), param, rows, grad, squares, lr, eps, *sizes
    )
    return None if started else NotImplemented
