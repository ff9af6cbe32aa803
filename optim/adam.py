"""Adam."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import adam_step, decayed

from ._elementwise import ElementwiseOptimizer, blend, buffer, count_step, tidy
from ._groups import Group, Params, Rate, State, checked

__all__ = ["Adam"]


class Adam(ElementwiseOptimizer):
    """Steps along the running mean of the gradient, divided by the root of the running mean of its square."""

    _shaped_state = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        defaults = checked(
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=decoupled_weight_decay,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count = count_step(state)
        mean, square = buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)
        peak = buffer(state, "max_exp_avg_sq", param) if group["amsgrad"] else None
        beta1, beta2 = group["betas"]
        decay, shrink = split_decay(group)
        # Both means start at zero, so each must be divided by `1 - beta ** count`. Scaling `lr` and `eps` instead
        # saves two passes over the arrays.
        correction = (1 - beta2**count) ** 0.5
        lr = group["lr"] * correction / (1 - beta1**count)
        adam_step(param, grad, mean, square, peak, lr, decay, shrink, beta1, beta2, group["eps"] * correction)
        tidy(count, group["eps"], mean, square)


def split_decay(group: Group) -> tuple[float, float]:
    """Weight decay as the share of the parameter to add to its gradient, and the factor to shrink it by."""
    decay = group["weight_decay"]
    return (0, 1 - group["lr"] * decay) if group["decoupled_weight_decay"] else (decay, 1)


def update_means(param: Array, grad: Array, state: State, group: Group, count: float) -> tuple[Array, Array, Array]:
    """For Adam's variants: apply weight decay, and return the gradient and the new means of it and its square."""
    decay, shrink = split_decay(group)
    grad = decayed(param, grad, decay)
    param *= shrink
    mean, square = buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)
    blend(mean, grad, group["betas"][0])
    blend(square, grad * grad, group["betas"][1])
    tidy(count, group["eps"], mean, square)
    return grad, mean, square
