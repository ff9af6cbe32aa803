"""RMSprop."""

from __future__ import annotations

import numpy as np

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import decayed, momentum_step, scaled_step

from ._elementwise import ElementwiseOptimizer, blend, buffer, count_step, tidy
from ._groups import Group, Params, Rate, State, checked

__all__ = ["RMSprop"]


class RMSprop(ElementwiseOptimizer):
    """Divides the gradient by the root of the running mean of its square, or if `centered` of its variance."""

    _shaped_state = ("square_avg", "momentum_buffer", "grad_avg")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not alpha >= 0:
            raise ValueError(f"alpha must not be negative, but got {alpha}.")
        defaults = checked(
            lr=lr,
            momentum=momentum,
            alpha=alpha,
            eps=eps,
            centered=centered,
            weight_decay=weight_decay,
            capturable=capturable,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        lr, decay, alpha, eps = group["lr"], group["weight_decay"], group["alpha"], group["eps"]
        count, square = count_step(state), buffer(state, "square_avg", param)
        tidy(count, eps, square)
        if not (group["momentum"] or group["centered"]):
            scaled_step(param, grad, square, lr, decay, alpha, 1 - alpha, eps)
            return
        velocity = buffer(state, "momentum_buffer", param) if group["momentum"] else None
        grad = decayed(param, grad, decay)
        blend(square, grad * grad, alpha)
        if group["centered"]:
            mean = buffer(state, "grad_avg", param)
            blend(mean, grad, alpha)
            tidy(count, eps, mean)
            square = square - mean * mean
        step = grad / (np.sqrt(square) + eps)
        if velocity is None:
            param -= lr * step
        else:
            momentum_step(param, step, velocity, lr, 0, group["momentum"], 1, False)
