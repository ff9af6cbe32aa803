"""Adam for sparse gradients."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.indexed import SparseRows
from minitorch.core.state import Value
from minitorch.kernels.optim.updates import adam_step

from ._elementwise import ElementwiseOptimizer, Settings, buffer, update
from ._groups import Params, Rate, State, checked

__all__ = ["SparseAdam"]


def _fused(
    param: Array, rows: Array, grad: Array, step: float, means: Array, squares: Array, settings: Settings
) -> None:
    """`SparseAdam._update` by a kernel."""
    beta1, beta2 = settings.betas
    lr = settings.lr * (1 - beta2**step) ** 0.5 / (1 - beta1**step)
    values, mean, square = param.take(rows, 0), means.take(rows, 0), squares.take(rows, 0)
    adam_step(values, grad, mean, square, None, lr, 0, 1, beta1, beta2, settings.eps)
    param[rows], means[rows], squares[rows] = values, mean, square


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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        raise RuntimeError("SparseAdam takes only sparse gradients. Use Adam, or make the embedding with sparse=True.")

    def _step_rows(self, param: Tensor, grad: SparseRows, settings: Settings) -> None:
        state = self.state[param]
        state["step"] = int(state.get("step", 0)) + 1
        self._update(
            param,
            *grad.coalesced(),
            np.float64(state["step"]),
            buffer(state, "exp_avg", param),
            buffer(state, "exp_avg_sq", param),
            settings,
        )

    @update("sparse_adam", fused=_fused)
    @staticmethod
    def _update(
        param: Value, rows: Value, grad: Value, step: float, means: Value, squares: Value, settings: Settings
    ) -> None:
        """Adam on some distinct rows, with the bias of the means corrected in the rate."""
        beta1, beta2 = settings.betas
        means[rows] = mean = beta1 * means[rows] + (1 - beta1) * grad
        squares[rows] = square = beta2 * squares[rows] + (1 - beta2) * grad**2
        lr = settings.lr * (1 - beta2**step) ** 0.5 / (1 - beta1**step)
        param[rows] -= lr * mean / (square**0.5 + settings.eps)
