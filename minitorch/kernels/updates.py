"""The arithmetic of optimizer steps. Each routine changes the parameter and its state in place, but not `grad`."""

from __future__ import annotations

import numpy as np

from ..backend import pool
from ..backend.arrays import Array
from .dispatch import Kernel


def momentum_step(
    param: Array, grad: Array, velocity: Array, lr: float, momentum: float, dampening: float, nesterov: bool
) -> None:
    """`velocity = momentum * velocity + (1 - dampening) * grad`, and a step down it."""
    velocity *= momentum
    velocity += (1 - dampening) * grad if dampening else grad
    param -= lr * (grad + momentum * velocity if nesterov else velocity)


def adagrad_step(param: Array, grad: Array, squares: Array, lr: float, eps: float) -> None:
    """`squares += grad²`, and a step of `lr * grad / (sqrt(squares) + eps)`."""
    step = np.multiply(grad, grad, out=np.empty_like(grad))
    squares += step
    np.sqrt(squares, out=step)
    step += eps
    np.divide(grad, step, out=step)
    step *= lr
    param -= step


def adagrad_rows_step(param: Array, rows: Array, grad: Array, squares: Array, lr: float, eps: float) -> None:
    """`adagrad_step` on some distinct rows, a cache's worth at a time. The other rows are never touched."""
    size = max(2**15 // max(grad[:1].size, 1), 1) if isinstance(grad, np.ndarray) else max(len(rows), 1)
    for start in range(0, len(rows), size):
        chunk = rows[start : start + size]
        values, totals = param.take(chunk, 0), squares.take(chunk, 0)
        adagrad_step(values, grad[start : start + size], totals, lr, eps)
        param[chunk], squares[chunk] = values, totals


def adam_scales(lr: float, beta1: float, beta2: float, eps: float, count: float) -> tuple[float, float]:
    """`lr` and `eps` with Adam's two corrections folded in, which saves two passes over the arrays."""
    correction = (1 - beta2**count) ** 0.5
    return float(lr * correction / (1 - beta1**count)), float(eps * correction)


@Kernel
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
) -> None:
    """Update the running means of `grad` and `grad²`, and step by `lr * mean / (sqrt(square) + eps)`.

    Both means start at zero, so after `count` steps each is divided by `1 - beta ** count`. With AMSGrad, `peak`
    is the largest `square` so far, and stands in for it.
    """
    lr, eps = adam_scales(lr, beta1, beta2, eps, count)
    step = np.subtract(grad, mean, out=pool.empty(grad.shape, grad))
    step *= 1 - beta1
    mean += step
    np.multiply(grad, grad, out=step)
    step *= 1 - beta2
    square *= beta2
    square += step
    np.sqrt(square if peak is None else np.maximum(peak, square, out=peak), out=step)
    step += eps
    np.divide(mean, step, out=step)
    step *= lr
    param -= step
