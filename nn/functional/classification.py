"""Losses for choosing among classes."""

from __future__ import annotations

from minitorch import arange, log_softmax, ones, where
from minitorch._tensor import Tensor
from minitorch.kernels import cross_entropy as kernels
from minitorch.ops.api import op
from minitorch.ops.checks import outside, require_inexact
from minitorch.tape.fused import Fused

__all__ = ["cross_entropy"]


def _weighted(
    scores: Tensor,
    classes: Tensor,
    smoothing: float,
    weight: Tensor | None = None,
    ignored: int = -100,
    reduction: str = "mean",
) -> Tensor:
    """Cross-entropy with all its options, from ordinary operations."""
    surprise = -log_softmax(scores, 1)
    weight = ones(scores.shape[1], dtype=scores.dtype, device=scores.device) if weight is None else weight
    counted = classes != ignored
    classes = where(counted, classes, 0)
    losses = (1 - smoothing) * weight[classes] * surprise[arange(len(classes), device=scores.device), classes]
    if smoothing:
        losses = losses + smoothing * (weight * surprise).mean(1)
    losses = where(counted, losses, 0)
    if reduction == "none":
        return losses
    return losses.sum() if reduction == "sum" else losses.sum() / where(counted, weight[classes], 0).sum()


_plain_mean = Fused(
    "NllLossBackward0",
    kernels.cross_entropy,
    lambda grad, needs, work, classes, smoothing: [kernels.cross_entropy_gradient(grad, work, classes, smoothing)],
    definition=_weighted,
)


@op
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`-log(softmax(input)[target])` for each row of raw scores, averaged unless `reduction` says otherwise."""
    require_inexact(input, "cross_entropy")
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', but got {reduction!r}.")
    shape, classes = input._array.shape, target._array
    if len(shape) != 2 or classes.shape != shape[:1]:
        raise ValueError(f"cross_entropy() expects one class for each row of {shape}, but got {classes.shape}.")
    if classes.dtype != "int64":
        raise RuntimeError(f"cross_entropy() expects int64 classes, but got {target.dtype}. Convert them with .long().")
    all_count = not 0 <= ignore_index < shape[1] and outside(classes, 0, shape[1]) is None
    if all_count and weight is None and reduction == "mean" and classes.size:
        return _plain_mean(input, target, label_smoothing)
    if (stray := outside(classes[classes != ignore_index], 0, shape[1])) is not None:
        raise IndexError(f"Target {stray} is out of bounds: {shape[1]} scores a row allow classes 0 to {shape[1] - 1}.")
    return _weighted(input, target, label_smoothing, weight, ignore_index, reduction)
