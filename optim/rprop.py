"""Resilient backpropagation."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.core.state import Value

from ._elementwise import ElementwiseOptimizer, Settings, buffer, counted, update
from ._groups import Params, Rate, State, checked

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

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        return counted(state), buffer(state, "prev", param), buffer(state, "step_size", param, settings.lr)

    @update("rprop")
    @staticmethod
    def _update(param: Value, grad: Value, step: float, previous: Value, size: Value, settings: Settings) -> None:
        """Riedmiller and Braun (1993)."""
        shrink, grow = settings.etas
        agrees, flips = grad * previous > 0, grad * previous < 0
        size[...] = (size * grow * agrees + size * shrink * flips + size * ~(agrees | flips)).clip(*settings.step_sizes)
        previous[...] = grad
        previous[flips] = 0  # after a flip, rest for one step
        param -= size * (previous > 0) - size * (previous < 0)
