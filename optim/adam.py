"""Adam."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.updates import adam_step

from .optimizer import Group, Optimizer, Params, State, buffer, count_step, downhill, require_not_negative

__all__ = ["Adam"]


class Adam(Optimizer):
    """Steps along the running mean of the gradient, divided by the root of the running mean of its square."""

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        require_not_negative(lr=lr, eps=eps, weight_decay=weight_decay)
        if not all(0 <= beta < 1 for beta in betas):
            raise ValueError(f"Both betas must be at least 0 and below 1, but got {betas}.")
        settings = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        super().__init__(params, settings | {"amsgrad": amsgrad, "maximize": maximize})

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count = count_step(state)
        mean, square = buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)
        peak = buffer(state, "max_exp_avg_sq", param) if group["amsgrad"] else None
        beta1, beta2 = group["betas"]
        adam_step(
            param, downhill(param, grad, group), mean, square, peak, group["lr"], beta1, beta2, group["eps"], count
        )
