"""Adagrad."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.indexed import SparseRows, rows_to_update
from minitorch.core.state import Value
from minitorch.kernels.optim.updates import adagrad_rows_step, scaled_step

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, scalar, state_of, update
from ._groups import Params, Rate, State, checked

__all__ = ["Adagrad"]


def _rate(step: float, settings: Settings) -> float:
    return float(settings.lr / (1 + (step - 1) * settings.lr_decay))


def _fused(param: Array, grad: Array, step: float, squares: Array, settings: Settings) -> None:
    scaled_step(param, grad, squares, _rate(step, settings), settings.weight_decay, 1, 1, settings.eps)


@update("adagrad_rows")
def _update_rows(param: Array, rows: Array, grad: Array, step: float, squares: Array, settings: Settings) -> None:
    adagrad_rows_step(param, rows, grad, squares, _rate(step, settings), settings.eps)


class Adagrad(ElementwiseOptimizer):
    """Divides each element's step by the root of all its squared gradients so far, so rare features learn fast."""

    _shaped_state = ("sum",)

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        defaults = checked(
            lr=lr,
            lr_decay=lr_decay,
            eps=eps,
            weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            fused=fused,
        )
        super().__init__(params, defaults)
        for group in self.param_groups:
            for param in group["params"]:
                scalar(self.state[param], "step", 0)
                buffer(self.state[param], "sum", param, initial_accumulator_value)

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        return counted(state), buffer(state, "sum", param, settings.initial_accumulator_value)

    @update("adagrad", fused=_fused)
    @staticmethod
    def _update(param: Value, grad: Value, step: float, squares: Value, settings: Settings) -> None:
        """Duchi, Hazan and Singer (2011)."""
        grad = grad + settings.weight_decay * param
        squares += grad**2
        param -= _rate(step, settings) * grad / (squares**0.5 + settings.eps)

    def _step_rows(self, param: Tensor, grad: SparseRows, settings: Settings) -> None:
        if settings.weight_decay:
            raise RuntimeError(
                "Adagrad cannot apply weight_decay to a sparse gradient. Leave it 0, or use sparse=False."
            )
        _update_rows(param, *rows_to_update(grad), *state_of(self, param, settings), settings)
