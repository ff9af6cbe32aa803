"""Adamax."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.core.state import Value

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, update
from ._groups import Params, Rate, State, checked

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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        return counted(state), buffer(state, "exp_avg", param), buffer(state, "exp_inf", param)

    @update("adamax", averages=("mean",))
    @staticmethod
    def _update(param: Value, grad: Value, step: float, mean: Value, peak: Value, settings: Settings) -> None:
        """Kingma and Ba (2015), section 7."""
        beta1, beta2 = settings.betas
        grad = grad + settings.weight_decay * param
        mean[...] = beta1 * mean + (1 - beta1) * grad
        peak[...] = (beta2 * peak).clip(abs(grad) + settings.eps, None)
        param -= settings.lr / (1 - beta1**step) * mean / peak
