"""Rectified Adam."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.core.state import Value

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, update
from ._groups import Params, Rate, State, checked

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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        return counted(state), buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)

    @update("radam", averages=("mean", "square"))
    @staticmethod
    def _update(param: Value, grad: Value, step: float, mean: Value, square: Value, settings: Settings) -> None:
        """Liu and others (2020)."""
        beta1, beta2 = settings.betas
        if settings.decoupled_weight_decay:
            param *= 1 - settings.lr * settings.weight_decay
        else:
            grad = grad + settings.weight_decay * param
        mean[...] = beta1 * mean + (1 - beta1) * grad
        square[...] = beta2 * square + (1 - beta2) * grad**2
        direction = mean / (1 - beta1**step)
        # The length of a plain moving average with the same centre of mass as `square`: in the end, and now.
        limit = 2 / (1 - beta2) - 1
        length = limit - 2 * step * beta2**step / (1 - beta2**step)
        if length > 5:
            trust = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
            direction *= (trust * (1 - beta2**step)) ** 0.5 / (square**0.5 + settings.eps)
        param -= settings.lr * direction
