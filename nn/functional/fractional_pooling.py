"""Max pooling that shrinks an image by any ratio, with windows at randomly uneven steps (Graham, 2014)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from minitorch._tensor import Tensor
from minitorch.ops.api import op
from minitorch.ops.checks import Sizes
from minitorch.ops.creation.ranges import arange
from minitorch.ops.neural.windows import image_lengths, per_dimension
from minitorch.ops.random.draws import rand

__all__ = ["fractional_max_pool2d", "fractional_max_pool3d"]

Ratios = float | Sequence[float]


def _counts(lengths: Sequence[int], output_size: Sizes | None, output_ratio: Ratios | None) -> Sequence[int]:
    if output_size is not None:
        return per_dimension(output_size, len(lengths), "output_size")
    if output_ratio is None:
        raise ValueError("Fractional max pooling needs an output_size or an output_ratio, but got neither.")
    ratios = output_ratio if isinstance(output_ratio, Sequence) else [output_ratio] * len(lengths)
    return [int(length * ratio) for length, ratio in zip(lengths, ratios, strict=True)]


def _taps(length: int, size: int, count: int, shift: Tensor) -> Tensor:
    """What each window reads along one dimension, as `(planes, count, size)`.

    Window i starts at `floor((i + shift) * step) - floor(shift * step)`, and the last one ends at the edge.
    """
    if count + size - 1 > length:
        raise RuntimeError(f"{count} windows of size {size} do not fit in a length of {length}. Ask for fewer.")
    step = (length - size) / max(count - 1, 1)
    starts = ((arange(count, device=shift.device) + shift[:, None]) * step).long()
    starts = starts - starts[:, :1]
    starts[:, -1] = length - size
    return starts[:, :, None] + arange(size, device=shift.device)


def _pool(
    dims: int,
    input: Tensor,
    kernel_size: Sizes,
    output_size: Sizes | None,
    output_ratio: Ratios | None,
    return_indices: bool,
    samples: Tensor | None,
) -> Any:
    lengths = image_lengths(f"fractional_max_pool{dims}d", input, dims)
    sizes, counts = per_dimension(kernel_size, dims, "kernel_size"), _counts(lengths, output_size, output_ratio)
    planes = math.prod(input.shape[:-dims])
    shifts = rand(planes, dims, dtype=input.dtype, device=input.device) if samples is None else samples
    shifts = shifts.reshape(planes, dims).flip(1) if dims == 2 else shifts.reshape(planes, dims)  # PyTorch's order
    table = shifts.new_zeros(planes, 1, 1).long()  # the flat positions of (planes, windows, taps)
    for length, size, count, shift in zip(lengths, sizes, counts, shifts.unbind(1)):
        table = table[:, :, None, :, None] * length + _taps(length, size, count, shift)[:, None, :, None, :]
        table = table.flatten(3).flatten(1, 2)
    values, winners = input.flatten(-dims).flatten(0, -2).gather(1, table.flatten(1)).view_as(table).max(2)
    shape = (*input.shape[:-dims], *counts)
    if return_indices:
        return values.reshape(shape), table.gather(2, winners[:, :, None]).reshape(shape)
    return values.reshape(shape)


@op
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    output_size: Sizes | None = None,
    output_ratio: Ratios | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """The maxima of `output_size` windows over (height, width), placed afresh for each channel of each sample."""
    return _pool(2, input, kernel_size, output_size, output_ratio, return_indices, _random_samples)


@op
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    output_size: Sizes | None = None,
    output_ratio: Ratios | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Any:
    """`fractional_max_pool2d` over (depth, height, width)."""
    return _pool(3, input, kernel_size, output_size, output_ratio, return_indices, _random_samples)
