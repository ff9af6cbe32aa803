"""Adam for sparse gradients."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import adam_step

from ._elementwise import ElementwiseOptimizer, buffer
from ._groups import Group, Params, Rate, State, checked

__all__ = ["SparseAdam"]


class SparseAdam(ElementwiseOptimizer):
    """Adam on only the rows that have a gradient. The other rows keep their values and their running means."""

    _shaped_state = ("exp_avg", "exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        maximize: bool = False,
    ) -> None:
        if not (lr > 0 and eps > 0):
            raise ValueError(f"lr and eps must be positive, but got {lr} and {eps}.")
        defaults = checked(lr=lr, betas=betas, eps=eps, maximize=maximize)
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        raise RuntimeError("SparseAdam takes only sparse gradients. Use Adam, or make the embedding with sparse=True.")

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        count = state["step"] = int(state.get("step", 0)) + 1
        beta1, beta2 = group["betas"]
        lr = group["lr"] * (1 - beta2**count) ** 0.5 / (1 - beta1**count)
        means, squares = buffer(state, "exp_avg", param), buffer(state, "exp_avg_sq", param)
        values, mean, square = param.take(rows, 0), means.take(rows, 0), squares.take(rows, 0)
        adam_step(values, grad, mean, square, None, lr, 0, 1, beta1, beta2, group["eps"])
        param[rows], means[rows], squares[rows] = values, mean, square
