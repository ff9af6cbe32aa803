"""Rectified Adam."""

from __future__ import annotations

import numpy as np

from minitorch.backend.arrays import Array

from ._elementwise import ElementwiseOptimizer, count_step
from ._groups import Group, Params, Rate, State, checked
from .adam import update_means

__all__ = ["RAdam"]


class RAdam(ElementwiseOptimizer):
    """Adam that trusts the running mean of squares only as far as it has seen enough gradients."""

    _shaped_state = ("exp_avg", "exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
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
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            decoupled_weight_decay=decoupled_weight_decay,
            differentiable=differentiable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count, (beta1, beta2) = count_step(state), group["betas"]
        _, mean, square = update_means(param, grad, state, group, count)
        step = group["lr"] / (1 - beta1**count) * mean
        # The length of a plain moving average with the same centre of mass as `square`: in the end, and now.
        limit = 2 / (1 - beta2) - 1
        length = limit - 2 * count * beta2**count / (1 - beta2**count)
        if length > 5:
            trust = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
            step *= (trust * (1 - beta2**count)) ** 0.5 / (np.sqrt(square) + group["eps"])
        param -= step
