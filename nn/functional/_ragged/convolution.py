"""Convolution along the rows: gather each window's values into a patch, and multiply the patches by the filters."""

from __future__ import annotations

import numpy as np

from minitorch import cat
from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.indexed import Rows
from minitorch.ops.checks import Sizes
from minitorch.ops.indexing.segments import take_rows
from minitorch.ops.neural.windows import per_dimension, window_count
from minitorch.ragged import RaggedTensor
from minitorch.ragged.state import ragged

from ..affine import linear
from ..convolution import check_filters, check_output_padding, conv1d, conv_transpose1d, margins_for
from .rows import Windows, with_channels


def _check(
    function: str, input: RaggedTensor, weight: Tensor, bias: Tensor | None, groups: int, transposed: bool
) -> None:
    channels = check_filters(function, 1, input.flat_values, weight, bias, groups, transposed)
    if input.shape[-1] != channels:
        raise RuntimeError(
            f"{function}() expects {channels} input channels, but got {input.shape[-1]}. A ragged input is "
            f"(batch, None, channels), and this one is {input.shape}."
        )


def _filtered(
    input: RaggedTensor, windows: Windows, offsets: Array, filters: Tensor, bias: Tensor | None
) -> RaggedTensor:
    """Apply filters of (groups, outputs, taps, channels) to the values at `offsets`, with zeros outside the rows."""
    values, (groups, _, taps, channels) = input.flat_values, filters.shape
    places = np.where(windows.inside(offsets), windows.starts + offsets, len(values))
    patches = take_rows(cat([values, values.new_zeros(1, groups * channels)]), places, Rows)
    if groups == 1:
        out = linear(patches.flatten(1), filters[0].flatten(1), bias)
    else:
        by_group = patches.view(len(patches), taps, groups, channels).permute(2, 0, 1, 3).flatten(2)
        out = (by_group @ filters.flatten(2).mT).transpose(0, 1).flatten(1)
        out = out if bias is None else out + bias
    return ragged([*input._partitions[:-1], windows.rows], out)


@with_channels(conv1d)
def _conv1d(
    input: RaggedTensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> RaggedTensor:
    _check("conv1d", input, weight, bias, groups, transposed=False)
    rows, size = input._partitions[-1], weight.shape[2]
    (step,), (gap,) = per_dimension(stride, 1, "stride"), per_dimension(dilation, 1, "dilation")
    ((before, after),) = margins_for(padding, (size,), (step,), (gap,))
    windows = Windows.fitting(rows, window_count(rows.lengths + before + after, size, step, gap, 0))
    filters = weight.unflatten(0, (groups, len(weight) // groups)).mT
    return _filtered(input, windows, windows.taps(size, step, before, gap), filters, bias)


@with_channels(conv_transpose1d)
def _conv_transpose1d(
    input: RaggedTensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> RaggedTensor:
    """Output `t` gets tap `k` of the input at `(t + padding - k * dilation) / stride`, if that is a whole number."""
    _check("conv_transpose1d", input, weight, bias, groups, transposed=True)
    rows, size = input._partitions[-1], weight.shape[2]
    (step,), (gap,) = per_dimension(stride, 1, "stride"), per_dimension(dilation, 1, "dilation")
    (margin,), (extra,) = per_dimension(padding, 1, "padding", 0), check_output_padding(output_padding, (step,), (gap,))
    windows = Windows.fitting(rows, (rows.lengths - 1) * step + (size - 1) * gap + 1 - 2 * margin + extra)
    spread = windows.taps(size, 1, -margin, -gap)
    filters = weight.unflatten(0, (groups, len(weight) // groups)).permute(0, 2, 3, 1)
    return _filtered(input, windows, np.where(spread % step == 0, spread // step, -1), filters, bias)
