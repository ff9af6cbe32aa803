"""Losses that ask one score to beat another, or one distance to exceed another, by a margin."""

from __future__ import annotations

from collections.abc import Callable

from minitorch import arange, logaddexp, minimum, where, zeros_like
from minitorch._tensor import Tensor
from minitorch.core.basics import named
from minitorch.ops.api import op
from minitorch.ops.checks import checked_positions
from minitorch.ops.neural.losses import OldFlag, chosen, reduced

from .classification import one_hot
from .distances import pairwise_distance
from .likelihoods import _logistic_formula

__all__ = [
    "cosine_embedding_loss", "hinge_embedding_loss", "margin_ranking_loss", "multi_margin_loss",
    "multilabel_margin_loss", "multilabel_soft_margin_loss", "soft_margin_loss", "triplet_margin_loss",
    "triplet_margin_with_distance_loss",
]  # fmt: skip


def _require_same_rank(function: str, *tensors: Tensor) -> None:
    if len({tensor.ndim for tensor in tensors}) > 1:
        shapes = ", ".join(str(tuple(tensor.shape)) for tensor in tensors)
        raise RuntimeError(f"{function}() needs tensors with the same number of dimensions, but got {shapes}.")


@op
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, margin - target * (input1 - input2))`: a target of 1 ranks `input1` higher, and -1 `input2`."""
    _require_same_rank("margin_ranking_loss", input1, input2, target)
    return reduced((margin - target * (input1 - input2)).clamp_min(0), chosen(reduction, size_average, reduce))


@op
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """The distance `input` where the target is 1, and `max(0, margin - input)` where it is -1."""
    losses = where(target != 1, (margin - input).clamp_min(0), 0) + where(target != -1, input, 0)
    return reduced(losses, chosen(reduction, size_average, reduce))


@op
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """For the cosine between two vectors, `1 - cos` where the target is 1 and `max(0, cos - margin)` where it is -1."""
    if target.ndim > 1 or not input1.ndim == input2.ndim == target.ndim + 1:
        raise RuntimeError(
            "cosine_embedding_loss() takes two matrices and a target for each row, or two vectors and a 0-d target, "
            f"but got shapes {tuple(input1.shape)}, {tuple(input2.shape)} and {tuple(target.shape)}."
        )
    first, second = ((x * x).sum(-1) + 1e-12 for x in (input1, input2))
    cosine = (input1 * input2).sum(-1) / (first * second).sqrt()
    losses = where(target == 1, 1 - cosine, 0) + where(target == -1, (cosine - margin).clamp_min(0), 0)
    return reduced(losses, chosen(reduction, size_average, reduce))


@op
def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: OldFlag = None, reduce: OldFlag = None, reduction: str = "mean"
) -> Tensor:
    """`log(1 + exp(-target * input))`: logistic regression with targets of 1 and -1."""
    losses = logaddexp(zeros_like(input), -target.to(input.dtype).expand_as(input) * input)
    return named(reduced(losses, chosen(reduction, size_average, reduce)), "SoftMarginLossBackward0")


@op
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """The binary cross-entropy of raw scores, averaged over the classes in the last dimension."""
    losses = _logistic_formula(input, target, None)
    losses = losses if weight is None else losses * weight
    return reduced(losses.sum(-1) / input.shape[-1], chosen(reduction, size_average, reduce))


@op
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """The hinge loss `max(0, margin - input[target] + input[i])^p / classes`, summed over wrong `i`."""
    if p not in (1, 2):
        raise ValueError(f"multi_margin_loss() takes p=1 or p=2, but got {p}.")
    if weight is not None and weight.ndim != 1:
        raise ValueError(f"multi_margin_loss() expects a vector of weights, but got shape {tuple(weight.shape)}.")
    input = input if input.ndim else input[None]
    if input.ndim > 2 or target.ndim > 1 or target.numel() != input.shape[:-1].numel():
        raise RuntimeError(
            "multi_margin_loss() takes a vector or a matrix of scores and a class for each row, but got shapes "
            f"{tuple(input.shape)} and {tuple(target.shape)}."
        )
    count = input.shape[-1]
    if weight is not None and len(weight) != count:
        raise RuntimeError(f"multi_margin_loss() expects a weight for each of {count} classes, but got {len(weight)}.")
    is_right = one_hot(target, count).bool()
    shortfall = (margin - where(is_right, input, 0).sum(-1, keepdim=True) + input).relu() ** p
    losses = where(is_right, 0, shortfall).sum(-1) / count
    losses = losses if weight is None else losses * weight[target]
    return named(reduced(losses, chosen(reduction, size_average, reduce)), "MultiMarginLossBackward0")


@op
def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: OldFlag = None, reduce: OldFlag = None, reduction: str = "mean"
) -> Tensor:
    """`max(0, 1 - input[j] + input[i]) / classes`, summed over each right class `j` and wrong class `i`.

    A row of the target lists the right classes, and ends at its first -1.
    """
    if not input.ndim or not target.ndim:  # a number counts as a vector of one
        input, target = (x if x.ndim else x[None] for x in (input, target))
    if input.ndim > 2 or target.shape != input.shape:
        raise RuntimeError(
            "multilabel_margin_loss() takes a vector or a matrix of scores and a target of the same shape, but got "
            f"{tuple(input.shape)} and {tuple(target.shape)}."
        )
    count = input.shape[-1]
    remedy = f"list classes 0 to {count - 1}, and fill up with -1."
    checked_positions(target, -1, count, lambda stray: RuntimeError(f"Target {stray} is out of bounds: {remedy}"))
    listed = ((target < 0).cumsum(-1) == 0).unsqueeze(-1)
    is_right = (listed & (target.unsqueeze(-1) == arange(count, device=input.device))).any(-2, keepdim=True)
    shortfall = (1 - input.gather(-1, target.clamp_min(0)).unsqueeze(-1) + input.unsqueeze(-2)).relu()
    losses = where(listed & ~is_right, shortfall, 0).sum((-2, -1)) / count
    return named(reduced(losses, chosen(reduction, size_average, reduce)), "MultilabelMarginLossBackward0")


def check_margin(margin: float) -> float:
    """A triplet loss's margin, without which mapping everything to one point would be a perfect answer."""
    if margin <= 0:
        raise ValueError(f"A triplet loss needs a margin above 0, but got {margin}.")
    return margin


@op
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, margin + d(anchor, positive) - d(anchor, negative))`, for the Euclidean distance `d` or another.

    With `swap`, the positive stands in for the anchor where it is nearer to the negative.
    """
    check_margin(margin)
    _require_same_rank("triplet_margin_loss", anchor, positive, negative)
    distance = pairwise_distance if distance_function is None else distance_function
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = minimum(far, distance(positive, negative))
    return reduced((margin + near - far).clamp_min(0), chosen(reduction))


@op
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_with_distance_loss` under the `p`-norm."""
    return triplet_margin_with_distance_loss(
        anchor,
        positive,
        negative,
        distance_function=lambda x, y: pairwise_distance(x, y, p, eps),
        margin=margin,
        swap=swap,
        reduction=chosen(reduction, size_average, reduce),
    )
