"""The differentiable operations under the normalization layers. Their kernels explain what a block is."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array, Shape
from ...core.basics import named
from ...core.mode import GradMode
from ...core.primitive import Primitive
from ...kernels.norm import normalization as kernels
from ...kernels.norm.normalization import Plan, Residuals
from ...kernels.precision import is_half, widening
from ..fused import fused

if TYPE_CHECKING:
    from ..._tensor import Tensor


class Running(NamedTuple):
    """Moving averages of each channel's mean and variance."""

    mean: Tensor
    variance: Tensor
    momentum: float | Tensor


def _move_averages(mean: Array, variance: Array, momentum: float, residuals: Residuals, count: int) -> None:
    for average, found in ((mean, residuals.mean), (variance, residuals.variance * (count / (count - 1)))):
        assert found is not None
        if found.size > average.size:  # instance norm has a row of them for each sample
            found = found.reshape(-1, average.size).mean(0)
        average[...] = average * (1 - float(momentum)) + found * float(momentum)


def _increment(count: Array) -> None:
    count += 1


_update_running = Primitive("update_running", _move_averages, writes=["mean", "variance"])
count_batch = Primitive("count_batch", _increment, writes=["count"])


def _decomposition(x: Tensor, weight: Tensor | None, bias: Tensor | None, plan: Plan) -> Tensor:
    outer, groups, inner = plan.block
    block = x.reshape(outer, groups // plan.pooled, inner * plan.pooled)
    if plan.centre:
        block = block - block.mean((0, 2), keepdim=True)
    block = (block * ((block * block).mean((0, 2), keepdim=True) + plan.eps).rsqrt()).reshape(plan.block)
    sizes = (groups, 1) if plan.per_group else (inner,)
    if weight is not None:
        block = block * weight.reshape(sizes)
    if bias is not None:
        block = block + bias.reshape(sizes)
    return block.reshape(x.shape)


def _forward(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> tuple[Array, Residuals]:
    out, residuals = kernels.normalize(x.ravel().reshape(plan.block), weight, bias, plan)
    return out.reshape(x.shape), residuals


def _backward(
    grad: Array, needs: list[bool], residuals: Residuals, weight: Array | None, plan: Plan, x: Array
) -> list[Array | None]:
    found = kernels.normalize_gradients(grad.ravel().reshape(plan.block), residuals, weight, plan, needs[0])
    if not x.size:  # the statistics of nothing are NaN, but nothing depends on them
        found = found[0], np.zeros_like(found[1]), np.zeros_like(found[2])
    return [None if found[0] is None else found[0].reshape(x.shape), *found[1:]]


_standardize = fused("standardize", _forward, _backward, _decomposition, grad_fn="NativeBatchNormBackward0")


def _rescale_forward(x: Array, scale: Array, shift: Array, block: Shape) -> tuple[Array, None]:
    return kernels.rescale(x.reshape(block), scale, shift, None, None).reshape(x.shape), None


def _rescale_backward(grad: Array, needs: list[bool], x: Array, scale: Array, block: Shape) -> list[Array | None]:
    grad = grad.reshape(block)
    return [
        kernels.rescale(grad, scale, None, None, None).reshape(x.shape) if needs[0] else None,
        kernels.group_dots(grad, x.reshape(block)) if needs[1] else None,
        kernels.group_sums(grad) if needs[2] else None,
    ]


rescale = fused(
    "rescale",
    _rescale_forward,
    _rescale_backward,
    lambda x, scale, shift, block: (x.reshape(block) * scale[:, None] + shift[:, None]).reshape(x.shape),
    grad_fn="NativeBatchNormBackward0",
)
"""`x * scale + shift`, with a scale and a shift for each group of the block."""


def require_precision(function: str, input: Tensor, *others: Tensor | None) -> None:
    """The input has floats, and the others have its dtype. Half precision may come with float32 parameters."""
    kind = input.dtype
    if not kind.is_floating_point:
        raise NotImplementedError(f"{function}() needs a floating-point input, but got {kind}. Use .float().")
    for other in others:
        if other is not None and other.dtype is not kind and not (other.dtype is dtypes.float32 and is_half(input)):
            raise RuntimeError(
                f"{function}() got a {kind} input, but its parameters or statistics are {other.dtype}. "
                "Convert one with .float() or .to(dtype). Data from NumPy is often float64."
            )


def standardize(
    name: str, input: Tensor, weight: Tensor | None, bias: Tensor | None, plan: Plan, running: Running | None = None
) -> Tensor:
    """`(input - mean) / sqrt(variance + eps) * weight + bias`, with `name` as its `grad_fn`."""
    return named(_standardized(input, weight, bias, plan, running, name), name)


@widening
def _standardized(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, plan: Plan, running: Running | None, name: str
) -> Tensor:
    weight, bias = [each if each is None or each._array.ndim == 1 else each.flatten() for each in (weight, bias)]
    out, residuals = _standardize.named(name)(x, weight, bias, plan)
    if running is not None and x._array.size and residuals is None:
        _update_running_plainly(running, x.detach().reshape(plan.block))
    elif running is not None and x._array.size:
        _update_running(*running, residuals, plan.block[0] * plan.block[2])
    return out


def _update_running_plainly(running: Running, block: Tensor) -> None:
    """Where the decomposition ran, no kernel has found the statistics."""
    with GradMode(False):
        for average, found in ((running.mean, block.mean((0, 2))), (running.variance, block.var((0, 2)))):
            average.copy_(average + running.momentum * (found.reshape(-1, len(average)).mean(0) - average))
