"""Stochastic gradient descent."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.core.indexed import Rows
from minitorch.kernels.optim.updates import momentum_step, sgd_step

from ._elementwise import ElementwiseOptimizer, buffer
from ._groups import Group, Params, Rate, State, checked

__all__ = ["SGD"]


class SGD(ElementwiseOptimizer):
    """`param -= lr * grad`, or with `momentum` a step along a running sum of the gradients."""

    _shaped_state = ("momentum_buffer",)

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (not momentum or dampening):
            raise ValueError("nesterov=True needs a momentum, and no dampening.")
        defaults = checked(
            lr=lr,
            momentum=momentum,
            dampening=dampening,
            weight_decay=weight_decay,
            nesterov=nesterov,
            maximize=maximize,
            foreach=foreach,
            differentiable=differentiable,
            fused=fused,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        lr, decay, momentum = group["lr"], group["weight_decay"], group["momentum"]
        if not momentum:
            sgd_step(param, grad, lr, decay)
            return
        gain = 1 if state.get("momentum_buffer") is None else 1 - group["dampening"]  # the first counts in full
        momentum_step(
            param, grad, buffer(state, "momentum_buffer", param), lr, decay, momentum, gain, group["nesterov"]
        )

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        if group["momentum"] or group["weight_decay"]:  # either moves every row
            self._update(param, Rows(grad, rows, param.shape, distinct=True).dense(), state, group)
        else:
            param[rows] -= group["lr"] * grad
