"""Resilient backpropagation."""

from __future__ import annotations

import numpy as np

from minitorch.backend.arrays import Array

from ._elementwise import ElementwiseOptimizer, buffer, count_step
from ._groups import Group, Params, Rate, State, checked

__all__ = ["Rprop"]


class Rprop(ElementwiseOptimizer):
    """Follows only the gradient's sign, with steps that grow while the sign holds and shrink when it flips."""

    _shaped_state = ("prev", "step_size")

    def __init__(
        self,
        params: Params,
        lr: Rate = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"etas must be a factor between 0 and 1 and a factor above 1, but got {etas}.")
        defaults = checked(
            lr=lr,
            etas=etas,
            step_sizes=step_sizes,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )
        super().__init__(params, defaults)

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        count_step(state)
        previous, size = buffer(state, "prev", param), buffer(state, "step_size", param, group["lr"])
        agreement = grad * previous
        shrink, grow = group["etas"]
        resized = np.where(agreement > 0, size * grow, np.where(agreement < 0, size * shrink, size))
        size[...] = resized.clip(*group["step_sizes"])
        previous[...] = np.where(agreement < 0, 0, grad)  # after a flip, rest for one step
        param -= np.sign(previous) * size
