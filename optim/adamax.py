"""Adamax."""

from __future__ import annotations

import numpy as np

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import decayed

from ._elementwise import ElementwiseOptimizer, blend, buffer, count_step, tidy
from ._groups import Group, Params, Rate, State, checked

__all__ = ["Adamax"]


class Adamax(ElementwiseOptimizer):
    """Adam that divides by a fading maximum of the gradient's size: `peak = max(beta2 * peak, |grad| + eps)`."""

    _shaped_state = ("exp_avg", "exp_inf")

    def __init__(
        self,
        params: Params,
        lr: Rate = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = checked(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count, (beta1, beta2) = count_step(state), group["betas"]
        mean, peak = buffer(state, "exp_avg", param), buffer(state, "exp_inf", param)
        grad = decayed(param, grad, group["weight_decay"])
        blend(mean, grad, beta1)
        np.maximum(beta2 * peak, abs(grad) + group["eps"], out=peak)
        param -= group["lr"] / (1 - beta1**count) * mean / peak
        tidy(count, group["eps"], mean)
