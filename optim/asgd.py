"""Averaged stochastic gradient descent."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import sgd_step

from ._elementwise import ElementwiseOptimizer, blend, buffer, count_step, scalar
from ._groups import Group, Params, Rate, State, checked

__all__ = ["ASGD"]


class ASGD(ElementwiseOptimizer):
    """SGD with a fading rate, which also keeps the average of the parameter since step `t0` in `state[param]['ax']`."""

    _shaped_state = ("ax",)

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = checked(
            lr=lr,
            lambd=lambd,
            alpha=alpha,
            t0=t0,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count, lr = count_step(state), group["lr"]
        rate, share = scalar(state, "eta", lr), scalar(state, "mu", 1)
        sgd_step(param, grad, rate.item(), group["weight_decay"] + group["lambd"])
        blend(buffer(state, "ax", param), param, 1 - share.item())
        rate[()] = lr / (1 + group["lambd"] * lr * count) ** group["alpha"]
        share[()] = 1 / max(1, count - group["t0"])
