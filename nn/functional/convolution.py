"""Convolution and its transpose."""

from __future__ import annotations

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Shape
from minitorch.backend.errors import channels_last_hint
from minitorch.kernels.conv.im2col import Window
from minitorch.ops.api import op
from minitorch.ops.checks import Sizes, integer, require_same_dtype
from minitorch.ops.neural.convolution import convolve, convolve_back
from minitorch.ops.neural.windows import as_batch, image_lengths, per_dimension, slide

__all__ = ["conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"]


def check_filters(
    function: str, dims: int, input: Tensor, weight: Tensor, bias: Tensor | None, groups: int, transposed: bool
) -> int:
    """Check all but the input's shape, and give the number of channels that it must have."""
    sizes = weight._array.shape
    if len(sizes) != dims + 2 or 0 in sizes[2:]:
        raise RuntimeError(f"{function}() expects a {dims + 2}D weight with at least one tap, but got shape {sizes}.")
    if integer(groups, "groups") < 1 or sizes[0] % groups:
        raise RuntimeError(f"{function}() cannot divide a weight of shape {sizes} into {groups} groups.")
    inputs, outputs = (sizes[0], sizes[1] * groups) if transposed else (sizes[1] * groups, sizes[0])
    if bias is not None and bias._array.shape != (outputs,):
        raise RuntimeError(f"{function}() has {outputs} output channels, but its bias has shape {bias._array.shape}.")
    require_same_dtype(function, input, weight, bias)
    if input._array.dtype.kind in "bO":
        raise NotImplementedError(f"{function}() needs numbers, but got {input.dtype}. Convert it with .float().")
    return int(inputs)


def _check(
    function: str, dims: int, input: Tensor, weight: Tensor, bias: Tensor | None, groups: int, transposed: bool
) -> None:
    shape, inputs = input._array.shape, check_filters(function, dims, input, weight, bias, groups, transposed)
    if shape[-dims - 1] != inputs:
        remedy = channels_last_hint(shape, inputs, len(shape) - dims - 1)
        raise RuntimeError(
            f"{function}() expects {inputs} input channels, but got {shape[-dims - 1]} channels (input shape {shape}, "
            f"weight shape {weight._array.shape}, groups={groups}). "
            + (remedy or "Channels come straight after the batch: check the layer before.")
        )


def margins_for(padding: Sizes | str, size: Shape, stride: Shape, dilation: Shape) -> list[tuple[int, int]]:
    """The padding before and after each dimension. "same" keeps the length, and puts an odd one out after."""
    if not isinstance(padding, str):
        return [(margin, margin) for margin in per_dimension(padding, len(size), "padding", 0)]
    if padding == "valid":
        return [(0, 0)] * len(size)
    if padding != "same":
        raise RuntimeError(f"padding must be 'same', 'valid' or integers, but got {padding!r}.")
    if max(stride) > 1:
        raise RuntimeError(f"padding='same' needs a stride of 1, but got {stride}. Give the padding as a number.")
    totals = [(taps - 1) * gap for taps, gap in zip(size, dilation)]
    return [(total // 2, total - total // 2) for total in totals]


def _convolution(
    dims: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    groups: int,
) -> Tensor:
    function = f"conv{dims}d"
    lengths, size = image_lengths(function, input, dims), weight._array.shape[2:]
    _check(function, dims, input, weight, bias, groups, transposed=False)
    stride, dilation = per_dimension(stride, dims, "stride"), per_dimension(dilation, dims, "dilation")
    before, _ = zip(*margins_for(padding, size, stride, dilation))
    if isinstance(padding, str) and padding == "same":
        window = Window(size, stride, dilation, before, lengths, lengths)
    else:
        window = slide(function, lengths, size, stride, dilation, before)
    return as_batch(lambda batch: convolve(batch, weight, bias, window, groups), input, dims)


def transposed_lengths(counts: Shape, size: Shape, stride: Shape, dilation: Shape, padding: Shape) -> Shape:
    """The smallest image that holds `counts` windows."""
    return tuple(
        (count - 1) * step + (taps - 1) * gap + 1 - 2 * margin
        for count, taps, step, gap, margin in zip(counts, size, stride, dilation, padding)
    )


def check_output_padding(output_padding: Sizes, stride: Shape, dilation: Shape) -> Shape:
    extras = per_dimension(output_padding, len(stride), "output_padding", 0)
    if any(extra >= max(step, gap) for extra, step, gap in zip(extras, stride, dilation)):
        raise RuntimeError(
            f"output_padding must be smaller than the stride {stride} or the dilation {dilation}, but got {extras}."
        )
    return extras


def _transposed(
    dims: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    output_padding: Sizes,
    groups: int,
    dilation: Sizes,
) -> Tensor:
    function = f"conv_transpose{dims}d"
    counts, size = image_lengths(function, input, dims), weight._array.shape[2:]
    _check(function, dims, input, weight, bias, groups, transposed=True)
    stride, dilation = per_dimension(stride, dims, "stride"), per_dimension(dilation, dims, "dilation")
    padding = per_dimension(padding, dims, "padding", 0)
    extras = check_output_padding(output_padding, stride, dilation)
    lengths = tuple(map(sum, zip(transposed_lengths(counts, size, stride, dilation, padding), extras)))
    if min(lengths) < 1:
        raise RuntimeError(f"{function}() would give an output of size {lengths}. Use less padding than {padding}.")
    window = Window(size, stride, dilation, padding, lengths, counts)
    return as_batch(lambda batch: convolve_back(batch, weight, bias, window, groups), input, dims)


@op
def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters of (outputs, channels / groups, *size) over (batch, channels, length)."""
    return _convolution(1, input, weight, bias, stride, padding, dilation, groups)


@op
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters of (outputs, channels / groups, *size) over (batch, channels, height, width)."""
    return _convolution(2, input, weight, bias, stride, padding, dilation, groups)


@op
def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """Slide filters of (outputs, channels / groups, *size) over (batch, channels, depth, height, width)."""
    return _convolution(3, input, weight, bias, stride, padding, dilation, groups)


@op
def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The transpose of `conv1d`: each input stamps filters of (channels, outputs / groups, *size) on the output."""
    return _transposed(1, input, weight, bias, stride, padding, output_padding, groups, dilation)


@op
def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The transpose of `conv2d`: each input stamps filters of (channels, outputs / groups, *size) on the output."""
    return _transposed(2, input, weight, bias, stride, padding, output_padding, groups, dilation)


@op
def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """The transpose of `conv3d`: each input stamps filters of (channels, outputs / groups, *size) on the output."""
    return _transposed(3, input, weight, bias, stride, padding, output_padding, groups, dilation)
