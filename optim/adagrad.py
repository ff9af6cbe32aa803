"""Adagrad."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.optim.updates import adagrad_rows_step, scaled_step

from ._elementwise import ElementwiseOptimizer, buffer, count_step, scalar
from ._groups import Group, Params, Rate, State, checked

__all__ = ["Adagrad"]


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
                buffer(self.state[param], "sum", param._array, initial_accumulator_value)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        lr, squares = _advance(param, state, group)
        scaled_step(param, grad, squares, lr, group["weight_decay"], 1, 1, group["eps"])

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        if group["weight_decay"]:
            raise RuntimeError(
                "Adagrad cannot apply weight_decay to a sparse gradient. Leave it 0, or use sparse=False."
            )
        lr, squares = _advance(param, state, group)
        adagrad_rows_step(param, rows, grad, squares, lr, group["eps"])


def _advance(param: Array, state: State, group: Group) -> tuple[float, Array]:
    """This step's learning rate, and the sums of squares."""
    lr = group["lr"] / (1 + (count_step(state) - 1) * group["lr_decay"])
    return lr, buffer(state, "sum", param, group["initial_accumulator_value"])
