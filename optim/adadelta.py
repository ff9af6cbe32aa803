"""Adadelta."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.core.state import Value

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, update
from ._groups import Params, Rate, State, checked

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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        return counted(state), buffer(state, "square_avg", param), buffer(state, "acc_delta", param)

    @update("adadelta", averages=("square", "delta_square"))
    @staticmethod
    def _update(param: Value, grad: Value, step: float, square: Value, delta_square: Value, settings: Settings) -> None:
        """Zeiler (2012)."""
        rho, eps = settings.rho, settings.eps
        grad = grad + settings.weight_decay * param
        square[...] = rho * square + (1 - rho) * grad**2
        delta = ((delta_square + eps) / (square + eps)) ** 0.5 * grad
        delta_square[...] = rho * delta_square + (1 - rho) * delta**2
        param -= settings.lr * delta
