"""Averaging over windows. A window is a box, so its sum is taken one dimension at a time."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array, Shape
from minitorch.backend.caching import remembered
from minitorch.backend.devices import move
from minitorch.core.basics import constant, named
from minitorch.kernels.conv.im2col import Window
from minitorch.kernels.conv.resampling import Resampling
from minitorch.kernels.precision import widening
from minitorch.ops.api import op
from minitorch.ops.checks import Sizes, require_inexact
from minitorch.ops.neural.resampling import resample
from minitorch.ops.neural.windows import (
    adaptive_bounds,
    adaptive_counts,
    image_lengths,
    pooling_settings,
    pooling_window,
)

from .max_pooling import max_pool1d, max_pool2d, max_pool3d

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d", "avg_pool1d", "avg_pool2d", "avg_pool3d",
    "lp_pool1d", "lp_pool2d", "lp_pool3d",
]  # fmt: skip

_Boxes = tuple[Sequence[Resampling], Array]
"""The matrix that sums along each dimension, and the number of elements that count in each window."""


@remembered(32, when=lambda window, _: math.prod(window.counts) <= 2**16 and max(window.lengths) <= 2**12)
def _sliding_boxes(window: Window, count_include_pad: bool) -> _Boxes:
    sums, sizes = [], []
    for axis, (length, padding) in enumerate(zip(window.lengths, window.padding)):
        positions, margin = window.positions(axis), padding if count_include_pad else 0
        sums.append(Resampling.from_taps(positions, 1, length))
        sizes.append(((positions >= -margin) & (positions < length + margin)).sum(0))
    return sums, functools.reduce(np.multiply.outer, sizes)


@remembered(32, when=lambda lengths, counts: math.prod(counts) <= 2**16 and max(lengths) <= 2**12)
def _adaptive_boxes(lengths: Shape, counts: Shape) -> _Boxes:
    sums, sizes = [], []
    for length, (starts, ends) in zip(lengths, map(adaptive_bounds, lengths, counts)):
        positions = starts + np.arange((ends - starts).max(initial=1))[:, None]
        sums.append(Resampling.from_taps(np.where(positions < ends, positions, -1), 1, length))
        sizes.append(ends - starts)
    return sums, functools.reduce(np.multiply.outer, sizes)


@widening
def _means(input: Tensor, sums: Sequence[Resampling], sizes: Array) -> Tensor:
    divisors = constant(move(sizes.astype(input._array.dtype), input.device))
    return resample(input, sums).div(divisors, rounding_mode=None if input.is_floating_point() else "trunc")


def _avg_pool(
    dims: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None = None,
) -> Tensor:
    function = f"avg_pool{dims}d"
    window = pooling_window(function, dims, input, kernel_size, stride, padding, 1, ceil_mode)
    if not input.is_floating_point() and input._array.dtype != np.int64:
        raise NotImplementedError(f"{function}() is not defined for {input.dtype}. Convert it with .float().")
    if divisor_override == 0:
        raise RuntimeError("divisor_override cannot be 0. Pass None to divide by the size of each window.")
    sums, sizes = _sliding_boxes(window, count_include_pad)
    means = _means(input, sums, sizes if divisor_override is None else np.array(divisor_override))
    return named(means, f"AvgPool{max(dims, 2)}DBackward0")


def _adaptive_avg_pool(dims: int, input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    function = f"adaptive_avg_pool{dims}d"
    lengths = image_lengths(function, input, dims)
    counts = adaptive_counts(output_size, lengths)
    require_inexact(input, function)
    if counts == (1,) * dims:
        return input.mean(tuple(range(-dims, 0)), keepdim=True)
    return named(_means(input, *_adaptive_boxes(lengths, counts)), f"AdaptiveAvgPool{max(dims, 2)}DBackward0")


def _lp_pool(
    dims: int, input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None, ceil_mode: bool
) -> Tensor:
    if norm_type == 0:
        raise ValueError("norm_type cannot be 0, since the result is a root of that degree.")
    if math.isinf(norm_type):
        sign = math.copysign(1, norm_type)
        max_pool = (max_pool1d, max_pool2d, max_pool3d)[dims - 1]
        extremes: Tensor = max_pool(sign * input.abs(), kernel_size, stride, ceil_mode=ceil_mode)
        return sign * extremes
    size, stride, _, _ = pooling_settings(f"lp_pool{dims}d", dims, kernel_size, stride, 0, 1)
    # A window that sticks out is scaled up to a whole one.
    sums = (avg_pool1d, avg_pool2d, avg_pool3d)[dims - 1](input**norm_type, size, stride, 0, ceil_mode) * math.prod(
        size
    )
    # The root is infinitely steep at 0, where the gradient is taken to be 0.
    return sums.masked_fill(sums == 0, 0) ** (1 / norm_type)


@op
def avg_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window along the last dimension."""
    return _avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad)


@op
def avg_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window over (height, width), or its sum divided by `divisor_override`."""
    return _avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@op
def avg_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window over (depth, height, width), or its sum divided by `divisor_override`."""
    return _avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


@op
def adaptive_avg_pool1d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """`avg_pool1d` with the windows that give `output_size`."""
    return _adaptive_avg_pool(1, input, output_size)


@op
def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """`avg_pool2d` with the windows that give `output_size`."""
    return _adaptive_avg_pool(2, input, output_size)


@op
def adaptive_avg_pool3d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """`avg_pool3d` with the windows that give `output_size`."""
    return _adaptive_avg_pool(3, input, output_size)


@op
def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """`(Σ xᵖ) ** (1 / p)` for each window over (length), where `p` is `norm_type`."""
    return _lp_pool(1, input, norm_type, kernel_size, stride, ceil_mode)


@op
def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """`(Σ xᵖ) ** (1 / p)` for each window over (height, width), where `p` is `norm_type`."""
    return _lp_pool(2, input, norm_type, kernel_size, stride, ceil_mode)


@op
def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
) -> Tensor:
    """`(Σ xᵖ) ** (1 / p)` for each window over (depth, height, width), where `p` is `norm_type`."""
    return _lp_pool(3, input, norm_type, kernel_size, stride, ceil_mode)
