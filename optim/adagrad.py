"""Adagrad."""

from __future__ import annotations

from minitorch.backend.arrays import Array
from minitorch.kernels.updates import adagrad_rows_step, adagrad_step

from .optimizer import Group, Optimizer, Params, State, buffer, count_step, downhill, require_not_negative

__all__ = ["Adagrad"]


class Adagrad(Optimizer):
    """Divides each element's step by the root of all its squared gradients so far, so rare features learn fast."""

    def __init__(
        self,
        params: Params,
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {
            "lr": lr,
            "lr_decay": lr_decay,
            "eps": eps,
            "weight_decay": weight_decay,
            "initial_accumulator_value": initial_accumulator_value,
        }
        require_not_negative(**settings)
        super().__init__(params, settings | {"maximize": maximize})

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        lr, squares = _advance(param, state, group)
        adagrad_step(param, downhill(param, grad, group), squares, lr, group["eps"])

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        if group["weight_decay"]:
            raise RuntimeError(
                "Adagrad cannot apply weight_decay to a sparse gradient. Leave it 0, or use sparse=False."
            )
        lr, squares = _advance(param, state, group)
        adagrad_rows_step(param, rows, downhill(param, grad, group), squares, lr, group["eps"])


def _advance(param: Array, state: State, group: Group) -> tuple[float, Array]:
    """This step's learning rate, and the sums of squares."""
    lr = group["lr"] / (1 + (count_step(state) - 1) * group["lr_decay"])
    return lr, buffer(state, "sum", param, group["initial_accumulator_value"])
