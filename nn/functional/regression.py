"""Losses on the difference between a prediction and its target."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from minitorch import broadcast_tensors, where
from minitorch._tensor import Tensor
from minitorch.kernels.loss import losses as kernels
from minitorch.ops.api import op
from minitorch.ops.neural.losses import ElementwiseLoss, OldFlag, chosen, reduced
from minitorch.ops.operands import promote

__all__ = ["huber_loss", "l1_loss", "mse_loss", "smooth_l1_loss"]


def _huber_formula(input: Tensor, target: Tensor, delta: float, scale: float) -> Tensor:
    error = input - target
    return scale * where(error.abs() < delta, error * error / 2, delta * (error.abs() - delta / 2))


_squared_error = ElementwiseLoss("MseLossBackward0", kernels.squared_error, lambda x, y: (x - y) ** 2)
_huber = ElementwiseLoss("HuberLossBackward0", kernels.huber, _huber_formula)
_smooth_l1 = _huber.under("SmoothL1LossBackward0")


def _paired(function: str, input: Tensor, target: Tensor, floats_only: bool = True) -> Sequence[Tensor]:
    """The two in one shape and dtype. Broadcasting is allowed, but is nearly always a mistake here."""
    if input._array.shape != target._array.shape:
        warnings.warn(
            f"Using a target size ({target.shape}) other than the input size ({input.shape}) in {function}(). They "
            "broadcast, so a prediction may be compared with every target. Match them with squeeze() or view().",
            stacklevel=4,
        )
        input, target = broadcast_tensors(input, target)
    if input._array.dtype != target._array.dtype:
        input, target = promote((input, target))
    if floats_only and input._array.dtype.kind in "biucO":
        raise NotImplementedError(f"{function}() needs floating-point tensors, but got {input.dtype}. Use .float().")
    return input, target


def _check_weight(function: str, weight: Tensor, input: Tensor) -> None:
    if weight.shape != input.shape:
        raise ValueError(
            f"{function}() expects a weight for each element of {tuple(input.shape)}, but got {tuple(weight.shape)}."
        )


def _weighted(function: str, losses: Tensor, weight: Tensor, reduction: str) -> Tensor:
    _check_weight(function, weight, losses)
    return (losses * weight).sum() / weight.sum() if reduction == "mean" else reduced(losses * weight, reduction)


@op
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """`(input - target)²`. With a `weight` for each element, the mean is a weighted one."""
    reduction = chosen(reduction, size_average, reduce)
    input, target = _paired("mse_loss", input, target)
    if weight is None:
        return _squared_error(input, target, reduction)
    return _weighted("mse_loss", _squared_error(input, target, "none"), weight, reduction)


@op
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """`|input - target|`. With a `weight` for each element, the mean is a weighted one."""
    reduction = chosen(reduction, size_average, reduce)
    input, target = _paired("l1_loss", input, target, floats_only=False)
    losses = (input - target).abs()
    return reduced(losses, reduction) if weight is None else _weighted("l1_loss", losses, weight, reduction)


@op
def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    """`e² / 2` for an error `e` within `delta`, and `delta * (|e| - delta / 2)` beyond, where outliers pull less."""
    if not delta > 0:
        raise RuntimeError(f"huber_loss() needs a delta above 0, but got {delta}.")
    if weight is not None:
        _check_weight("huber_loss", weight, input)
    input, target = _paired("huber_loss", input, target)
    return _huber.weighted(input, target, weight, chosen(reduction), float(delta), 1.0)


@op
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """`e² / (2 * beta)` for an error `e` within `beta`, and `|e| - beta / 2` beyond: Huber's loss over `beta`."""
    if not beta >= 0:
        raise RuntimeError(f"smooth_l1_loss() needs a beta of at least 0, but got {beta}.")
    reduction = chosen(reduction, size_average, reduce)
    input, target = _paired("smooth_l1_loss", input, target)
    if beta == 0:
        return l1_loss(input, target, reduction=reduction)
    return _smooth_l1(input, target, reduction, float(beta), 1 / float(beta))
