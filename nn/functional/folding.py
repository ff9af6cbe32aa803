"""Cutting an image into patches, and adding patches up into an image."""

from __future__ import annotations

import math

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Shape
from minitorch.kernels.conv.im2col import Window
from minitorch.ops.api import op
from minitorch.ops.checks import Sizes
from minitorch.ops.neural.convolution import col2im, im2col
from minitorch.ops.neural.windows import as_batch, image_lengths, per_dimension, slide

__all__ = ["fold", "unfold"]


def _window(
    function: str, lengths: Shape, kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes
) -> Window:
    size, stride = per_dimension(kernel_size, 2, "kernel_size"), per_dimension(stride, 2, "stride")
    dilation, padding = per_dimension(dilation, 2, "dilation"), per_dimension(padding, 2, "padding", 0)
    return slide(function, lengths, size, stride, dilation, padding)


@op
def unfold(input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1) -> Tensor:
    """The patches that a convolution sees, as the columns of (batch, channels * taps, windows)."""
    window = _window("unfold", image_lengths("unfold", input, 2), kernel_size, dilation, padding, stride)
    return as_batch(lambda batch: im2col(batch, window), input, 2)


@op
def fold(
    input: Tensor, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """Put the columns of `unfold` back into an image. Where patches overlap, they add up."""
    window = _window("fold", per_dimension(output_size, 2, "output_size"), kernel_size, dilation, padding, stride)
    shape, taps, windows = input._array.shape, math.prod(window.size), math.prod(window.counts)
    if len(shape) not in (2, 3) or shape[-2] % taps or shape[-1] != windows:
        raise RuntimeError(
            f"fold() expects (batch, channels * {taps}, {windows}) for {window.counts} windows of size {window.size}, "
            f"but got shape {shape}. Use the settings that were given to unfold()."
        )
    return as_batch(lambda batch: col2im(batch, window), input, 1)
