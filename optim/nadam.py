"""Adam with Nesterov momentum."""

from __future__ import annotations

import numpy as np

from minitorch.backend.arrays import Array

from ._elementwise import ElementwiseOptimizer, count_step, scalar
from ._groups import Group, Params, Rate, State, checked
from .adam import update_means

__all__ = ["NAdam"]


class NAdam(ElementwiseOptimizer):
    """Adam that steps along a mix of this gradient and the next step's mean, with a momentum that warms up."""

    _shaped_state = ("exp_avg", "exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: Rate = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = checked(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            momentum_decay=momentum_decay,
            decoupled_weight_decay=decoupled_weight_decay,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count, (beta1, beta2) = count_step(state), group["betas"]
        momentum, upcoming = (beta1 * (1 - 0.96 ** (t * group["momentum_decay"]) / 2) for t in (count, count + 1))
        product = scalar(state, "mu_product", 1)  # of all the momenta so far
        product *= momentum
        grad, mean, square = update_means(param, grad, state, group, count)
        direction = (1 - momentum) / (1 - product.item()) * grad + upcoming / (1 - product.item() * upcoming) * mean
        param -= group["lr"] * direction / (np.sqrt(square / (1 - beta2**count)) + group["eps"])
