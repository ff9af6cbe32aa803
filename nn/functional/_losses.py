"""What the losses share: reducing many losses to one, and joining an elementwise kernel to the tape."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.basics import named
from minitorch.core.mode import mode
from minitorch.kernels.loss.losses import Slopes
from minitorch.kernels.reduction.sums import is_half
from minitorch.ops.fused import fused

OldFlag: TypeAlias = bool | None
"""`size_average` or `reduce`, which together were the older way to choose a reduction."""


def with_old_flags(size_average: OldFlag, reduce: OldFlag, reduction: str) -> str:
    """`reduction`, unless one of the older flags is given, which then decide."""
    if size_average is None and reduce is None:
        return reduction
    kept, averaged = reduce is not None and not reduce, size_average is None or size_average
    reduction = "none" if kept else "mean" if averaged else "sum"
    warnings.warn(f"size_average and reduce are deprecated. Write reduction='{reduction}' instead.", stacklevel=5)
    return reduction


def chosen(reduction: str, size_average: OldFlag = None, reduce: OldFlag = None) -> str:
    """The reduction that the arguments ask for: 'mean', 'sum' or 'none'."""
    reduction = with_old_flags(size_average, reduce, reduction)
    if reduction in ("mean", "sum", "none"):
        return reduction
    if reduction == "elementwise_mean":
        warnings.warn("reduction='elementwise_mean' is deprecated. Write reduction='mean' instead.", stacklevel=4)
        return "mean"
    raise ValueError(f"reduction must be 'mean', 'sum' or 'none', but got {reduction!r}.")


def reduced(losses: Tensor, reduction: str) -> Tensor:
    """The mean or the sum of the losses, or all of them."""
    return losses.mean() if reduction == "mean" else losses.sum() if reduction == "sum" else losses


def is_learned(tensor: object) -> bool:
    """Whether a gradient may be wanted for `tensor`."""
    return isinstance(tensor, Tensor) and tensor.requires_grad and mode.recording


class ElementwiseLoss:
    """A loss between tensors of one shape and dtype, from a kernel and a `formula(input, target, *options)`.

    The kernel gives the first derivative by the input. For any other, the formula is differentiated.
    """

    def __init__(self, name: str, kernel: Callable[..., tuple[Array, Slopes]], formula: Callable[..., Tensor]) -> None:
        self.formula = formula
        self.fused = fused(
            kernel.__name__,
            kernel,
            lambda grad, needs, residuals: [residuals.times(grad)],
            self.definition,
            grad_fn=name,
        )

    def definition(self, input: Tensor, target: Tensor, reduction: str, *options: Any) -> Tensor:
        return reduced(self.formula(input, target, *options), reduction)

    def __call__(self, input: Tensor, target: Tensor, reduction: str, *options: Any) -> Tensor:
        if is_half(input._array):
            return self.named(self(input.float(), target.float(), reduction, *options).to(input.dtype))
        if is_learned(target) or any(map(is_learned, options)):
            return self.named(self.definition(input, target, reduction, *options))
        return self.fused(input, target, reduction, *options)[0]

    def weighted(self, input: Tensor, target: Tensor, weight: Tensor | None, reduction: str, *options: Any) -> Tensor:
        """The same, with each element's loss multiplied by `weight` before they are reduced."""
        if weight is None:
            return self(input, target, reduction, *options)
        return self.named(reduced(self(input, target, "none", *options) * weight, reduction))

    def named(self, loss: Tensor) -> Tensor:
        return named(loss, self.fused.grad_fn)
