"""What the losses share: reducing many losses to one, and making a primitive of an elementwise kernel."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from ...backend.arrays import Array
from ...core.basics import named
from ...core.mode import mode
from ...core.state import is_tensor
from ...kernels.loss.losses import Slopes
from ...kernels.precision import is_half, widening
from ..fused import fused

if TYPE_CHECKING:
    from ..._tensor import Tensor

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
    return is_tensor(tensor) and tensor.requires_grad and mode.recording


def _times_slopes(grad: Array, needs: list[bool], residuals: Slopes) -> list[Array]:
    return [residuals.times(grad)]


class ElementwiseLoss:
    """A loss between tensors of one shape and dtype, from a kernel and its `losses(input, target, *options)`.

    The kernel gives the first derivative by the input. For any other, `losses` is differentiated.
    """

    def __init__(self, name: str, kernel: Callable[..., tuple[Array, Slopes]], losses: Callable[..., Tensor]) -> None:
        self.losses = losses
        self.fused = fused(kernel.__name__, kernel, _times_slopes, self.decomposition, grad_fn=name)

    def under(self, name: str) -> ElementwiseLoss:
        """The same loss, with another name for its `grad_fn`."""
        variant = copy.copy(self)
        variant.fused = self.fused.named(name)
        return variant

    def decomposition(self, input: Tensor, target: Tensor, reduction: str, *options: Any) -> Tensor:
        return reduced(self.losses(input, target, *options), reduction)

    def __call__(self, input: Tensor, target: Tensor, reduction: str, *options: Any) -> Tensor:
        if is_half(input):
            return self.named(widening(self)(input, target, reduction, *options))
        if is_learned(target) or any(map(is_learned, options)):
            return self.named(self.decomposition(input, target, reduction, *options))
        return self.fused(input, target, reduction, *options)[0]

    def weighted(self, input: Tensor, target: Tensor, weight: Tensor | None, reduction: str, *options: Any) -> Tensor:
        """The same, with each element's loss multiplied by `weight` before they are reduced."""
        if weight is None:
            return self(input, target, reduction, *options)
        return self.named(reduced(self(input, target, "none", *options) * weight, reduction))

    def named(self, loss: Tensor) -> Tensor:
        return named(loss, self.fused.grad_fn)
