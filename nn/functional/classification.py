"""Losses for choosing one class among several."""

from __future__ import annotations

import dataclasses
from typing import Any

from minitorch import cat, log_softmax, zeros
from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.core.basics import named
from minitorch.core.primitive import Primitive
from minitorch.kernels.precision import widening
from minitorch.ops.api import op
from minitorch.ops.checks import checked_positions, integer, require_same_dtype
from minitorch.ops.neural.classification import cross_entropy_rows, nll_rows
from minitorch.ops.neural.losses import OldFlag, chosen, is_learned
from minitorch.ragged.tensor import applies_to_flat_values

from .affine import linear

__all__ = ["cross_entropy", "linear_cross_entropy", "nll_loss", "one_hot"]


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
    ignored: int,
    reduction: str,
    *options: Any,
) -> Tensor:
    """Check the arguments of a loss against class numbers, and hand them to its kernel as rows."""
    shape = input._array.shape
    if len(shape) != 2 or target._array.shape != shape[:1]:
        _check_shapes(function, input, target)
        rows = input[None] if len(shape) == 1 else input.movedim(1, -1).flatten(0, -2)
        result = _by_class(loss, function, rows, target.flatten(), weight, ignored, reduction, *options)
        if reduction == "none":
            result = result.reshape(target.shape if len(shape) > 1 else ())
        return named(result, "NllLoss2DBackward0" if len(shape) > 2 else loss.grad_fn)
    if not input.dtype.is_floating_point:
        raise NotImplementedError(f"{function}() needs floating-point scores, but got {input.dtype}. Use .float().")
    if target.dtype is not dtypes.int64:
        if target.dtype is not dtypes.uint8:
            raise RuntimeError(
                f"{function}() expects int64 classes, but got {target.dtype}. Convert them with .long()."
            )
        target = target.long()
    if weight is not None:
        _check_weight(function, weight, shape[1])
        require_same_dtype(function, input, weight)
        if is_learned(weight):
            raise RuntimeError(f"{function}() has no gradient for the classes' weights. Pass weight.detach().")
    return named(_loss_alone(input, loss, target, weight, ignored, reduction, *options), loss.grad_fn)


@widening
def _loss_alone(input: Tensor, loss: Primitive, *args: object) -> Tensor:
    return loss(input, *args)[0]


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
    """The loss for classifying, from raw scores. For each sample:

        loss = -log(softmax(input)[target])        for a class number
        loss = -sum(target * log(softmax(input)))  for probabilities

    Args:
        input: A score for each of C classes. Do not apply a softmax first.
        target: Class numbers from 0 to C - 1, or else probabilities in the shape of the input.
        weight: A factor for each class's loss. With class numbers, "mean" divides by the sum of the factors used.
        ignore_index: Targets equal to this do not count.
        reduction: "mean" or "sum" of the samples' losses, or "none" to keep each.
        label_smoothing: Moves this much of each target evenly onto all the classes.
        size_average, reduce: Deprecated forms of `reduction`.

    Shape:
        (N, C, ...) and class numbers of (N, ...) -> (), or (N, ...) with "none". One sample is (C,) and ().

    Example:
        >>> F.cross_entropy(torch.zeros(2, 4), torch.tensor([0, 3]))  # log(4), for an even guess
        tensor(1.3863)
    """
    reduction, smoothing = chosen(reduction, size_average, reduce), float(label_smoothing)
    if not 0 <= smoothing <= 1:
        raise RuntimeError(f"label_smoothing must be between 0 and 1, but got {label_smoothing}.")
    if input._array.shape == target._array.shape:
        return _soft_cross_entropy(input, target, weight, ignore_index, reduction, smoothing)
    loss = _by_class(cross_entropy_rows, "cross_entropy", input, target, weight, ignore_index, reduction, smoothing)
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
    return _by_class(nll_rows, "nll_loss", input, target, weight, ignore_index, chosen(reduction, size_average, reduce))


@dataclasses.dataclass
class LinearCrossEntropyOptions:
    """Makes `linear_cross_entropy` score `batch_chunk_size` rows at a time. Training still keeps all for backward."""

    batch_chunk_size: int | None = None


@op
def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: LinearCrossEntropyOptions | None = None,
) -> Tensor:
    """`cross_entropy(linear(input, linear_weight, linear_bias), target)`. The weight is (classes, ..., features)."""
    ignored = -100 if ignore_index is None else ignore_index

    def loss_of(rows: Tensor, targets: Tensor, reduction: str) -> Tensor:
        scores = linear(rows, linear_weight.flatten(0, -2), None if linear_bias is None else linear_bias.flatten())
        scores = scores.unflatten(-1, linear_weight.shape[:-1])
        return cross_entropy(scores, targets, weight, None, ignored, None, reduction, label_smoothing)

    if options is None or input.ndim < 2 or len(input) <= (size := options.batch_chunk_size or 1024):
        return loss_of(input, target, reduction)
    losses = cat([loss_of(*chunk, "none") for chunk in zip(input.split(size), target.split(size), strict=True)])
    if chosen(reduction, None, None) != "mean":
        return losses.sum() if reduction == "sum" else losses
    if target.is_floating_point():
        return losses.mean()
    counted = target[target != ignored]
    return losses.sum() / (len(counted) if weight is None else weight[counted].sum())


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

    def error(stray: int) -> Exception:
        return RuntimeError(f"one_hot() got class {stray}, but classes must be at least 0 and below {count}.")

    classes = checked_positions(input, 0, count, error).unsqueeze(-1)
    return zeros(*input.shape, count, dtype=dtypes.int64, device=input.device).scatter_(-1, classes, 1)


applies_to_flat_values(one_hot)
