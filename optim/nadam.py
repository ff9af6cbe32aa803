"""Adam with Nesterov momentum."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.core.state import Value

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, scalar, update
from ._groups import Params, Rate, State, checked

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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        step, product = counted(state), scalar(state, "mu_product", 1)
        return step, product, buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)

    @update("nadam", averages=("mean", "square"))
    @staticmethod
    def _update(
        param: Value, grad: Value, step: float, product: Value, mean: Value, square: Value, settings: Settings
    ) -> None:
        """Dozat (2016). `product` is that of all the momenta so far."""
        beta1, beta2 = settings.betas
        if settings.decoupled_weight_decay:
            param *= 1 - settings.lr * settings.weight_decay
        else:
            grad = grad + settings.weight_decay * param
        mean[...] = beta1 * mean + (1 - beta1) * grad
        square[...] = beta2 * square + (1 - beta2) * grad**2
        momentum, upcoming = (beta1 * (1 - 0.96 ** (t * settings.momentum_decay) / 2) for t in (step, step + 1))
        product *= momentum
        direction = (1 - momentum) / (1 - float(product)) * grad + upcoming / (1 - float(product) * upcoming) * mean
        param -= settings.lr * direction / ((square / (1 - beta2**step)) ** 0.5 + settings.eps)
