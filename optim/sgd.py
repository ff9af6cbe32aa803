"""Stochastic gradient descent."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.updates import momentum_step
from minitorch.tape.compact import Rows

from .optimizer import Group, Optimizer, Params, State, buffer, downhill, require_not_negative

__all__ = ["SGD"]


class SGD(Optimizer):
    """`param -= lr * grad`, or with `momentum` a step along a running sum of the gradients."""

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        require_not_negative(lr=lr, momentum=momentum, weight_decay=weight_decay)
        if nesterov and (not momentum or dampening):
            raise ValueError("nesterov=True needs a momentum, and no dampening.")
        settings = {"lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay}
        super().__init__(params, settings | {"nesterov": nesterov, "maximize": maximize})

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        grad = downhill(param, grad, group)
        if not group["momentum"]:
            param -= group["lr"] * grad
            return
        dampening = group["dampening"] if state else 0  # the first gradient counts in full
        velocity = buffer(state, "momentum_buffer", param)
        momentum_step(param, grad, velocity, group["lr"], group["momentum"], dampening, group["nesterov"])

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        if group["momentum"] or group["weight_decay"]:  # either moves every row
            self._update(param, Rows(grad, rows, param.shape, distinct=True).dense(), state, group)
        else:
            param[rows] -= group["lr"] * downhill(param, grad, group)
