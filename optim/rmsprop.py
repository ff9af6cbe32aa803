"""RMSprop."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.state import Value
from minitorch.kernels.optim.updates import scaled_step

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, update
from ._groups import Params, Rate, State, checked

__all__ = ["RMSprop"]


def _fused(
    param: Array,
    grad: Array,
    step: float,
    square: Array,
    velocity: Array | None,
    mean: Array | None,
    settings: Settings,
) -> None:
    """`RMSprop._update` by a kernel, which only the plain form has."""
    if velocity is None and mean is None:
        alpha = settings.alpha
        scaled_step(param, grad, square, settings.lr, settings.weight_decay, alpha, 1 - alpha, settings.eps)
    elif formula := RMSprop._update.decomposition:
        formula(param, grad, step, square, velocity, mean, settings)


class RMSprop(ElementwiseOptimizer):
    """Divides the gradient by the root of the running mean of its square, or if `centered` of its variance."""

    _shaped_state = ("square_avg", "momentum_buffer", "grad_avg")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not alpha >= 0:
            raise ValueError(f"alpha must not be negative, but got {alpha}.")
        defaults = checked(
            lr=lr,
            momentum=momentum,
            alpha=alpha,
            eps=eps,
            centered=centered,
            weight_decay=weight_decay,
            capturable=capturable,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
        )
        super().__init__(params, defaults)

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        step, square = counted(state), buffer(state, "square_avg", param)
        velocity = buffer(state, "momentum_buffer", param) if settings.momentum else None
        return step, square, velocity, buffer(state, "grad_avg", param) if settings.centered else None

    @update("rmsprop", fused=_fused, averages=("square", "velocity", "mean"))
    @staticmethod
    def _update(
        param: Value,
        grad: Value,
        step: float,
        square: Value,
        velocity: Value | None,
        mean: Value | None,
        settings: Settings,
    ) -> None:
        """Tieleman and Hinton (2012), and with `mean` the centred form of Graves (2013)."""
        alpha = settings.alpha
        grad = grad + settings.weight_decay * param
        square[...] = alpha * square + (1 - alpha) * grad**2
        if mean is not None:
            mean[...] = alpha * mean + (1 - alpha) * grad
            square = square - mean**2
        direction = grad / (square**0.5 + settings.eps)
        if velocity is not None:
            velocity[...] = direction = settings.momentum * velocity + direction
        param -= settings.lr * direction
