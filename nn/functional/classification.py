"""Losses for choosing one class among several."""

from __future__ import annotations

from typing import Any

from minitorch import arange, log_softmax, where, zeros
from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.core.basics import named
from minitorch.core.primitive import Primitive
from minitorch.kernels.loss import cross_entropy as kernels
from minitorch.kernels.reduction.sums import is_half
from minitorch.ops.api import op
from minitorch.ops.checks import integer, outside, require_same_dtype
from minitorch.ops.fused import fused
from minitorch.ragged.tensor import applies_to_flat_values

from ._losses import OldFlag, chosen, is_learned

__all__ = ["cross_entropy", "nll_loss", "one_hot"]


def _surprise(
    logs: Tensor, classes: Tensor, weight: Tensor | None, ignored: int | None, reduction: str, smoothing: float = 0.0
) -> Tensor:
    """The loss of rows of log-probabilities, from ordinary operations."""
    weight = logs.new_ones(logs.shape[1]) if weight is None else weight
    counted = classes != (-1 if ignored is None else ignored)
    classes = where(counted, classes, 0)
    losses = -weight[classes] * logs[arange(len(classes), device=logs.device), classes]
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing * (weight * logs).mean(1)
    losses = where(counted, losses, 0)
    if reduction == "none":
        return losses
    return losses.sum() if reduction == "sum" else losses.sum() / where(counted, weight[classes], 0).sum()


_nll = fused(
    "nll",
    kernels.nll,
    lambda grad, needs, residuals, logs: [kernels.nll_gradient(grad, residuals, logs)],
    _surprise,
    grad_fn="NllLossBackward0",
)
_cross_entropy = fused(
    "cross_entropy",
    kernels.cross_entropy,
    lambda grad, needs, residuals, smoothing: [kernels.cross_entropy_gradient(grad, residuals, smoothing)],
    lambda scores, *others: _surprise(log_softmax(scores, 1), *others),
    grad_fn="NllLossBackward0",
)


def _check_shapes(function: str, input: Tensor, target: Tensor) -> None:
    shape, found = input._array.shape, target._array.shape
    if not shape:
        raise ValueError(f"{function}() needs a score for each class, but its input has no dimensions.")
    expected = (shape[0], *shape[2:]) if len(shape) > 1 else ()
    if found == expected or (not expected and found == (1,)):
        return
    if found == (*expected, 1):
        remedy = "Drop the last dimension with target.squeeze(-1)."
    elif found == shape[:-1]:
        remedy = "The classes go in dimension 1: pass input.transpose(1, -1), or flatten both."
    else:
        remedy = "Pass one class number for each row of scores."
    error = RuntimeError if found[:1] == expected[:1] else ValueError
    raise error(f"{function}() expects a target of shape {expected} for an input of {shape}, but got {found}. {remedy}")


def _check_weight(function: str, weight: Tensor, count: int) -> None:
    if weight._array.shape != (count,):
        raise RuntimeError(
            f"{function}() expects a weight for each of the {count} classes, but got shape {weight._array.shape}."
        )


def _by_class(
    loss: Primitive,
    function: str,
    input: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    *options: Any,
) -> Tensor:
    """Check the arguments of a loss against class numbers, and hand them to its kernel as rows."""
    scores, classes = input._array, target._array
    if scores.ndim != 2 or classes.shape != scores.shape[:1]:
        _check_shapes(function, input, target)
        rows = input[None] if scores.ndim == 1 else input.movedim(1, -1).flatten(0, -2)
        result = _by_class(loss, function, rows, target.flatten(), weight, ignore_index, reduction, *options)
        if reduction == "none":
            result = result.reshape(classes.shape if scores.ndim > 1 else ())
        return named(result, "NllLoss2DBackward0" if scores.ndim > 2 else loss.grad_fn)
    if scores.dtype.kind in "biucO":
        raise NotImplementedError(f"{function}() needs floating-point scores, but got {input.dtype}. Use .float().")
    if target.dtype is not dtypes.int64:
        if target.dtype is not dtypes.uint8:
            raise RuntimeError(
                f"{function}() expects int64 classes, but got {target.dtype}. Convert them with .long()."
            )
        target = target.long()
    count = scores.shape[1]
    if weight is not None:
        _check_weight(function, weight, count)
        require_same_dtype(function, input, weight)
        if is_learned(weight):
            raise RuntimeError(f"{function}() has no gradient for the classes' weights. Pass weight.detach().")
    ignored: int | None = ignore_index
    if outside(classes, 0, count) is None:
        ignored = ignore_index if 0 <= ignore_index < count else None
    elif (stray := outside(classes[target._array != ignore_index], 0, count)) is not None:
        raise IndexError(f"Target {stray} is out of bounds: {count} scores a row allow classes 0 to {count - 1}.")
    if is_half(scores):
        wide = loss(input.float(), target, None if weight is None else weight.float(), ignored, reduction, *options)[0]
        return named(wide.to(input.dtype), loss.grad_fn)
    return loss(input, target, weight, ignored, reduction, *options)[0]


def _soft_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, reduction: str, smoothing: float
) -> Tensor:
    if not target.is_floating_point():
        raise RuntimeError(
            f"cross_entropy() takes a target of the input's shape as probabilities, but got {target.dtype}. "
            "Convert it with .float(), or pass one class number for each row."
        )
    if ignore_index >= 0:
        raise RuntimeError("cross_entropy() has no class to ignore in a target of probabilities. Drop ignore_index.")
    dim = 1 if input.ndim > 1 else 0
    count = input.size(dim)
    if smoothing:
        target = (1 - smoothing) * target + smoothing / count
    if weight is not None:
        _check_weight("cross_entropy", weight, count)
        target = target * weight.reshape(count, *[1] * (input.ndim - 2))
    terms = log_softmax(input, dim) * target
    if reduction == "none":
        return -terms.sum(dim)
    return -terms.sum() if reduction == "sum" else named(terms.sum() / -(input.numel() // (count or 1)), "DivBackward1")


@op
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: OldFlag = None,
    ignore_index: int = -100,
    reduce: OldFlag = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`-log(softmax(input)[target])`, for raw scores of shape (classes,) or (batch, classes, ...).

    The target holds class numbers, or else probabilities in the shape of the input. `weight` scales each class's
    loss, targets equal to `ignore_index` do not count, and `label_smoothing` moves that much of each target evenly
    onto all the classes.
    """
    reduction, smoothing = chosen(reduction, size_average, reduce), float(label_smoothing)
    if not 0 <= smoothing <= 1:
        raise RuntimeError(f"label_smoothing must be between 0 and 1, but got {label_smoothing}.")
    if input._array.shape == target._array.shape:
        return _soft_cross_entropy(input, target, weight, ignore_index, reduction, smoothing)
    loss = _by_class(_cross_entropy, "cross_entropy", input, target, weight, ignore_index, reduction, smoothing)
    return named(loss, "AddBackward0") if smoothing else loss


@op
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: OldFlag = None,
    ignore_index: int = -100,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """`-input[target]`, for log-probabilities such as `log_softmax` gives. The options are `cross_entropy`'s."""
    return _by_class(_nll, "nll_loss", input, target, weight, ignore_index, chosen(reduction, size_average, reduce))


@op
def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    """A row of zeros for each class number, with a 1 at that class. By default the largest one sets the length."""
    if input.dtype is not dtypes.int64:
        raise RuntimeError(f"one_hot() expects int64 classes, but got {input.dtype}. Convert them with .long().")
    count = integer(num_classes, "num_classes")
    if count <= 0 and not input.numel():
        raise RuntimeError("one_hot() cannot tell the number of classes from an empty tensor. Pass num_classes.")
    if count == -1:
        count = int(input.max()) + 1
    if (stray := outside(input._array, 0, count)) is not None:
        raise RuntimeError(f"one_hot() got class {stray}, but classes must be at least 0 and below {count}.")
    rows = zeros(*input.shape, count, dtype=dtypes.int64, device=input.device)
    return rows.scatter_(-1, input.unsqueeze(-1), 1)


applies_to_flat_values(one_hot)
