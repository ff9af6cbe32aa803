"""The losses of rows of scores against class numbers. They refuse a class that is out of range."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...backend.arrays import Array
from ...core.primitive import Trait
from ...kernels.loss import cross_entropy as kernels
from ..checks import checked_positions, outside
from ..creation.ranges import arange
from ..elementwise.compare import where
from ..fused import fused
from .softmax import log_softmax

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _checked(classes: Array, count: int, ignored: int) -> int | None:
    """Refuse a class that is neither below `count` nor `ignored`. The result is `ignored`, unless no row can be."""
    if outside(classes, 0, count) is None:
        return ignored if 0 <= ignored < count else None
    if (stray := outside(classes[classes != ignored], 0, count)) is not None:
        raise _out_of_bounds(stray, count)
    return ignored


def _out_of_bounds(stray: int, count: int) -> IndexError:
    return IndexError(f"Target {stray} is out of bounds: {count} scores a row allow classes 0 to {count - 1}.")


def _negative_log_likelihood(
    logs: Tensor, classes: Tensor, weight: Tensor | None, ignored: int, reduction: str, smoothing: float = 0.0
) -> Tensor:
    """The loss of rows of log-probabilities, from ordinary operations."""
    count = logs.shape[1]
    weight = logs.new_ones(count) if weight is None else weight.detach()
    counted = classes != ignored
    classes = checked_positions(where(counted, classes, 0), 0, count, lambda stray: _out_of_bounds(stray, count))
    losses = -weight[classes] * logs[arange(len(classes), device=logs.device), classes]
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing * (weight * logs).mean(1)
    losses = where(counted, losses, 0)
    if reduction == "none":
        return losses
    return losses.sum() if reduction == "sum" else losses.sum() / where(counted, weight[classes], 0).sum()


nll_rows = fused(
    "nll",
    lambda logs, classes, weight, ignored, reduction: kernels.nll(
        logs, classes, weight, _checked(classes, logs.shape[1], ignored), reduction
    ),
    lambda grad, needs, residuals, logs: [kernels.nll_gradient(grad, residuals, logs)],
    _negative_log_likelihood,
    Trait.CHECK,
    grad_fn="NllLossBackward0",
)
cross_entropy_rows = fused(
    "cross_entropy",
    lambda scores, classes, weight, ignored, reduction, smoothing: kernels.cross_entropy(
        scores, classes, weight, _checked(classes, scores.shape[1], ignored), reduction, smoothing
    ),
    lambda grad, needs, residuals, smoothing: [kernels.cross_entropy_gradient(grad, residuals, smoothing)],
    lambda scores, *others: _negative_log_likelihood(log_softmax(scores, 1), *others),
    Trait.CHECK,
    grad_fn="NllLossBackward0",
)
