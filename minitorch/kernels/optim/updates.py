"""The arithmetic of optimizer steps. Each routine changes the parameter and its state in place, but not `grad`.

`decay` is weight decay: `decay * param` is added to the gradient.
"""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..dispatch import kernel
from ..precision import number_like

SPECK = 1e-24
FLUSH_PERIOD = 64  # steps
LEAST_FLUSHED_EPS = 1e-10  # with a smaller `eps`, an average's last specks could matter


def flush(average: Array) -> None:
    """Round a running average to multiples of about 1e-31. Elements above 1e-16 stay as they are in float32.

    Where the gradient stays zero, as it does behind a dead ReLU, an average shrinks until it is subnormal and
    sticks there. Processors take up to a hundred times longer to multiply such numbers.
    """
    speck = number_like(SPECK, average)
    average += speck
    average -= speck


def decayed(param: Array, grad: Array, decay: float) -> Array:
    """`grad + decay * param`, which is `grad` itself if there is no decay."""
    if not decay:
        return grad
    total: Array = np.multiply(param, decay, out=pool.empty(param.shape, param))
    total += grad
    return total


@kernel(numba=".updates_numba", cuda=".updates_cuda")
def sgd_step(param: Array, grad: Array, lr: float, decay: float) -> None:
    """`param -= lr * grad`."""
    param -= np.multiply(decayed(param, grad, decay), number_like(lr, param), out=pool.empty(param.shape, param))


@kernel(numba=".updates_numba", cuda=".updates_cuda")
def momentum_step(
    param: Array, grad: Array, velocity: Array, lr: float, decay: float, momentum: float, gain: float, nesterov: bool
) -> None:
    """`velocity = momentum * velocity + gain * grad`, and a step down it, or down where it is heading."""
    grad, step = decayed(param, grad, decay), pool.empty(param.shape, param)
    velocity *= number_like(momentum, param)
    velocity += grad if gain == 1 else np.multiply(grad, gain, out=step)
    flush(velocity)
    if nesterov:
        np.multiply(velocity, momentum, out=step)
        step += grad
    param -= np.multiply(step if nesterov else velocity, number_like(lr, param), out=step)


@kernel(numba=".updates_numba", cuda=".updates_cuda")
def scaled_step(
    param: Array, grad: Array, square: Array, lr: float, decay: float, keep: float, gain: float, eps: float
) -> None:
    """`square = keep * square + gain * grad²`, and a step of `lr * grad / (sqrt(square) + eps)`.

    This is Adagrad if `keep` and `gain` are both 1, and RMSprop if they add up to 1.
    """
    grad = decayed(param, grad, decay)
    step = np.multiply(grad, grad, out=pool.empty(param.shape, param))
    if keep != 1 or gain != 1:
        step *= number_like(gain, param)
        square *= number_like(keep, param)
    square += step
    _descend(param, grad, np.sqrt(square, out=step), lr, eps)


@kernel(numba=".updates_numba", cuda=".updates_cuda")
def adagrad_rows_step(param: Array, rows: Array, grad: Array, squares: Array, lr: float, eps: float) -> None:
    """Adagrad on some distinct rows, a cache's worth at a time. The other rows are never touched."""
    size = max(2**15 // max(grad[:1].size, 1), 1) if isinstance(grad, np.ndarray) else max(len(rows), 1)
    for start in range(0, len(rows), size):
        chunk = rows[start : start + size]
        values, totals = param.take(chunk, 0), squares.take(chunk, 0)
        scaled_step.reference(values, grad[start : start + size], totals, lr, 0, 1, 1, eps)
        param[chunk], squares[chunk] = values, totals


@kernel(numba=".updates_numba", cuda=".updates_cuda")
def adam_step(
    param: Array,
    grad: Array,
    mean: Array,
    square: Array,
    peak: Array | None,
    lr: float,
    decay: float,
    shrink: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    """Update the running means of `grad` and `grad²`, and step by `lr * mean / (sqrt(square) + eps)`.

    AdamW first multiplies the parameter by `shrink`. With AMSGrad, `peak` is the largest `square` so far, and
    stands in for it.
    """
    grad = decayed(param, grad, decay)
    if shrink != 1:
        param *= shrink
    step = np.subtract(grad, mean, out=pool.empty(param.shape, param))
    step *= number_like(1 - beta1, param)
    mean += step
    np.multiply(grad, grad, out=step)
    step *= number_like(1 - beta2, param)
    square *= number_like(beta2, param)
    square += step
    np.sqrt(square if peak is None else np.maximum(peak, square, out=peak), out=step)
    _descend(param, mean, step, lr, eps)


def _descend(param: Array, direction: Array, scale: Array, lr: float, eps: float) -> None:
    """`param -= lr * direction / (scale + eps)`, worked out in the memory of `scale`."""
    scale += number_like(eps, param)
    np.divide(direction, scale, out=scale)
    scale *= number_like(lr, param)
    param -= scale
