"""Losses that take the prediction as a distribution: Bernoulli, Poisson, Gaussian, or any over classes."""

from __future__ import annotations

import math
import warnings

import numpy as np

from minitorch import logaddexp, where, xlogy, zeros_like
from minitorch._tensor import Tensor
from minitorch.backend.devices import Array, on_host
from minitorch.core.primitive import Primitive, Trait
from minitorch.kernels.loss import losses as kernels
from minitorch.ops.api import op
from minitorch.ops.checks import broadcasts_to, require_all, require_inexact, require_same_dtype
from minitorch.ops.elementwise.compare import _where
from minitorch.ops.neural.losses import ElementwiseLoss, OldFlag, chosen, reduced, with_old_flags
from minitorch.ops.operands import as_dtype

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "gaussian_nll_loss", "kl_div", "poisson_nll_loss",
]  # fmt: skip

_bounded_log = Primitive(
    "bounded_log",
    lambda x: np.maximum(np.log(x), kernels.LOWEST_LOG),
    Trait.ELEMENTWISE,
    grad_fn="LogBackward0",
    x=lambda grad, x: grad / _where(x > kernels.LEAST_VARIANCE, x, kernels.LEAST_VARIANCE),
)


def _logistic_formula(input: Tensor, target: Tensor, pos_weight: Tensor | None) -> Tensor:
    zero = zeros_like(input)
    positive = target if pos_weight is None else target * pos_weight
    return (1 - target) * logaddexp(zero, input) + positive * logaddexp(zero, -input)


_binary = ElementwiseLoss(
    "BinaryCrossEntropyBackward0",
    kernels.binary_cross_entropy,
    lambda x, y: (y - 1) * _bounded_log(1 - x) - y * _bounded_log(x),
)
_logistic = ElementwiseLoss("BinaryCrossEntropyWithLogitsBackward0", kernels.logistic, _logistic_formula)


def _check_pair(function: str, input: Tensor, target: Tensor) -> None:
    if input._array.shape != target._array.shape:
        raise ValueError(
            f"{function}() needs a target of the input's shape, {input._array.shape}, but got "
            f"{target._array.shape}. Match them with squeeze() or unsqueeze()."
        )
    require_inexact(input, function)
    require_inexact(target, function)


def _fitted(name: str, weight: Tensor | None, input: Tensor) -> Tensor | None:
    if weight is None:
        return None
    if not broadcasts_to(weight._array.shape, input._array.shape):
        raise RuntimeError(f"{name} has shape {weight._array.shape}, which does not broadcast to {input._array.shape}.")
    return as_dtype(weight, input.dtype)


def _check_range(x: Array, name: str, remedy: str) -> None:
    """Only on the CPU: to look at values on a GPU would stall every step."""
    if x.size and on_host(x) and not (x.min() >= 0 and x.max() <= 1):
        raise RuntimeError(
            f"binary_cross_entropy() needs all elements of {name} to be between 0 and 1, but found "
            f"{x.max() if x.min() >= 0 else x.min()}. {remedy}"
        )


_require_probabilities = Primitive("require_probabilities", _check_range, Trait.CHECK | Trait.STACKS)


@op
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """`-target * log(input) - (1 - target) * log(1 - input)`, for probabilities. No log falls below -100."""
    reduction = chosen(reduction, size_average, reduce)
    _check_pair("binary_cross_entropy", input, target)
    require_same_dtype("binary_cross_entropy", input, target)
    _require_probabilities(input, "input", "For raw scores, use binary_cross_entropy_with_logits().")
    _require_probabilities(target, "target", "Label the two classes 0 and 1.")
    return _binary.weighted(input, target, _fitted("weight", weight, input), reduction)


@op
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`, accurate for any score. `pos_weight` scales the positives' term."""
    reduction = chosen(reduction, size_average, reduce)
    _check_pair("binary_cross_entropy_with_logits", input, target)
    input = as_dtype(input, target.dtype)
    weight, pos_weight = _fitted("weight", weight, input), _fitted("pos_weight", pos_weight, input)
    return _logistic.weighted(input, target, weight, reduction, pos_weight)


@op
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: OldFlag = None,
    reduce: OldFlag = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """`target * (log(target) - input)`, for log-probabilities `input`. With `log_target`, the target is logs too.

    The Kullback-Leibler divergence sums these over classes, which `reduction="batchmean"` does.
    """
    require_inexact(input, "kl_div")
    require_inexact(target, "kl_div")
    if reduction == "mean" and size_average is None and reduce is None:
        warnings.warn(
            "reduction='mean' divides kl_div() by the number of classes too. The divergence itself, averaged over "
            "the batch, is reduction='batchmean'.",
            stacklevel=3,
        )
    reduction = with_old_flags(size_average, reduce, reduction)
    losses = target.exp() * (target - input) if log_target else xlogy(target, target) - target * input
    if reduction == "batchmean":
        return losses.sum() / len(input) if input.ndim else losses.sum()
    return reduced(losses, chosen(reduction))


@op
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: OldFlag = None,
    eps: float = 1e-8,
    reduce: OldFlag = None,
    reduction: str = "mean",
) -> Tensor:
    """`rate - target * log(rate)`, where `input` is the rate's log, or without `log_input` the rate.

    `full` adds Stirling's approximation of `log(target!)`.
    """
    reduction = chosen(reduction, size_average, reduce)
    losses = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        counts = target.clamp(min=1)
        losses = losses + where(target > 1, counts * counts.log() - counts + (2 * math.pi * counts).log() / 2, 0)
    return reduced(losses, reduction)


@op
def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Tensor | float, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """`(log(var) + (input - target)² / var) / 2`, with `var` at least `eps`. `full` adds `log(2π) / 2`.

    `var` is a number, or has the input's shape, or that shape with one size 1, or without its last dimension.
    """
    var = var if isinstance(var, Tensor) else input.new_full(input.shape, var)
    require_all(~(var < 0), "gaussian_nll_loss() got a negative variance. Use softplus() or exp().", ValueError)
    if var.shape != input.shape and var.shape == input.shape[:-1]:
        var = var.unsqueeze(-1)
    if var.ndim != input.ndim or [ours for ours, theirs in zip(var.shape, input.shape) if ours != theirs] not in (
        [],
        [1],
    ):
        raise ValueError(f"A var of shape {tuple(var.shape)} does not suit an input of shape {tuple(input.shape)}.")
    var = var + (var.clamp(min=eps) - var).detach()  # a variance that is too small still gets a gradient
    losses = (var.log() + (input - target) ** 2 / var) * 0.5
    return reduced(losses + math.log(2 * math.pi) / 2 if full else losses, chosen(reduction))
