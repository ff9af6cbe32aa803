"""Averaged stochastic gradient descent."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.core.state import Value

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, scalar, update
from ._groups import Params, Rate, State, checked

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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        return counted(state), scalar(state, "eta", settings.lr), scalar(state, "mu", 1), buffer(state, "ax", param)

    @update("asgd")
    @staticmethod
    def _update(
        param: Value, grad: Value, step: float, eta: Value, mu: Value, average: Value, settings: Settings
    ) -> None:
        """Polyak and Juditsky (1992). `eta` is this step's rate, and `mu` its weight in the average."""
        param -= float(eta) * (grad + (settings.weight_decay + settings.lambd) * param)
        average[...] = (1 - float(mu)) * average + float(mu) * param
        eta[...] = settings.lr / (1 + settings.lambd * settings.lr * step) ** settings.alpha
        mu[...] = 1 / max(1, step - settings.t0)
