"""Adadelta."""

from __future__ import annotations

import numpy as np

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import decayed

from ._elementwise import ElementwiseOptimizer, blend, buffer, count_step, tidy
from ._groups import Group, Params, Rate, State, checked

__all__ = ["Adadelta"]


class Adadelta(ElementwiseOptimizer):
    """Scales the gradient by the typical size of recent steps over the typical size of recent gradients."""

    _shaped_state = ("square_avg", "acc_delta")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 <= rho <= 1:
            raise ValueError(f"rho must lie between 0 and 1, but got {rho}.")
        defaults = checked(
            lr=lr,
            rho=rho,
            eps=eps,
            weight_decay=weight_decay,
            maximize=maximize,
            capturable=capturable,
            foreach=foreach,
            differentiable=differentiable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count, rho, eps = count_step(state), group["rho"], group["eps"]
        square, step_square = buffer(state, "square_avg", param), buffer(state, "acc_delta", param)
        grad = decayed(param, grad, group["weight_decay"])
        blend(square, grad * grad, rho)
        step = np.sqrt((step_square + eps) / (square + eps)) * grad
        blend(step_square, step * step, rho)
        param -= group["lr"] * step
        tidy(count, eps, square, step_square)
