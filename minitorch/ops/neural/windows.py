"""Reading the arguments that convolution, pooling and unfolding share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ...backend.arrays import Array, Shape
from ...kernels.conv.im2col import Window
from ..checks import Sizes, integers

if TYPE_CHECKING:
    from ..._tensor import Tensor

_Lengths = TypeVar("_Lengths", int, Array)
_LENGTHS = {1: "length", 2: "height, width", 3: "depth, height, width"}


def per_dimension(value: Sizes, dims: int, name: str, least: int = 1) -> Shape:
    """An integer for each dimension, from one for all or a sequence."""
    if type(value) is int and value >= least:
        return (value,) * dims
    given = tuple(value) if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0 else (value,)
    values = integers(given, name)
    if len(values) not in (1, dims):
        raise RuntimeError(f"{name} must be one integer or {dims} of them, but got {value}.")
    if min(values) < least:
        raise RuntimeError(f"{name} must be at least {least}, but got {value}.")
    return values if len(values) == dims else values * dims


def image_lengths(function: str, input: Tensor, dims: int, error: type[Exception] = RuntimeError) -> Shape:
    """The lengths of an image, or of each in a batch."""
    shape = input._array.shape
    if len(shape) - dims not in (1, 2):
        raise error(
            f"{function}() expects a {dims + 2}D input (batch, channels, {_LENGTHS[dims]}), or a {dims + 1}D one "
            f"without the batch, but got shape {shape}. Add a missing dimension with unsqueeze()."
        )
    if 0 in shape[-dims:]:
        raise RuntimeError(f"{function}() can take an empty batch, but not empty images: got shape {shape}.")
    return shape[-dims:]


def as_batch(compute: Callable[[Tensor], Tensor], input: Tensor, dims: int) -> Tensor:
    """`compute(input)`, where a lone image goes in as a batch of one."""
    return compute(input) if input._array.ndim == dims + 2 else compute(input.unsqueeze(0)).squeeze(0)


def window_count(
    length: _Lengths, size: int, stride: int, dilation: int, padding: int, ceil_mode: bool = False
) -> _Lengths:
    """How many windows fit into a padded line, or into each of several: `(length + 2 * padding - span) // stride + 1`.

    With `ceil_mode` the last may stick out, provided that it starts before the line ends.
    """
    room = length + 2 * padding - (size - 1) * dilation - 1
    last = (room + stride - 1 if ceil_mode else room) // stride
    count: _Lengths = last + (last * stride < length + padding if ceil_mode else 1)
    return count


def slide(
    function: str,
    lengths: Shape,
    size: Shape,
    stride: Shape,
    dilation: Shape,
    padding: Shape,
    ceil_mode: bool = False,
) -> Window:
    """The windows that fit into a padded image."""
    counts = [window_count(*each, ceil_mode) for each in zip(lengths, size, stride, dilation, padding)]
    if min(counts) < 1:
        spread = f" and dilation {dilation}" if max(dilation) > 1 else ""
        raise RuntimeError(
            f"{function}() cannot fit a kernel of size {size}{spread} into an input of size {lengths} with padding "
            f"{padding}: the output would be too small. Use more padding, a larger input or fewer layers that shrink."
        )
    return Window(size, stride, dilation, padding, lengths, tuple(counts))


def pooling_settings(
    function: str, dims: int, kernel_size: Sizes, stride: Sizes | None, padding: Sizes, dilation: Sizes
) -> tuple[Shape, Shape, Shape, Shape]:
    """The four settings, each for every dimension. Without a stride the windows lie side by side."""
    size = per_dimension(kernel_size, dims, "kernel_size")
    stride = size if stride is None or stride in ((), []) else per_dimension(stride, dims, "stride")
    padding, dilation = per_dimension(padding, dims, "padding", 0), per_dimension(dilation, dims, "dilation")
    if any(2 * margin > taps for margin, taps in zip(padding, size)):
        raise RuntimeError(f"{function}() allows padding of at most half the kernel size {size}, but got {padding}.")
    return size, stride, padding, dilation


def pooling_window(
    function: str,
    dims: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
) -> Window:
    """The windows of a pooling."""
    lengths = image_lengths(function, input, dims)
    size, stride, padding, dilation = pooling_settings(function, dims, kernel_size, stride, padding, dilation)
    return slide(function, lengths, size, stride, dilation, padding, ceil_mode)


def adaptive_counts(output_size: int | Sequence[int | None], lengths: Shape) -> Shape:
    """The size of an adaptive pooling's output. None keeps a dimension's length."""
    if not isinstance(output_size, Sequence):
        return per_dimension(output_size, len(lengths), "output_size", 0)
    if len(output_size) != len(lengths):
        raise RuntimeError(f"output_size must be one integer or {len(lengths)} of them, but got {output_size}.")
    counts = [length if count is None else count for count, length in zip(output_size, lengths)]
    return per_dimension(counts, len(lengths), "output_size", 0)


def adaptive_bounds(length: int, count: int) -> tuple[Array, Array]:
    """Window `i` of `count` runs from `floor(i * length / count)` up to `ceil((i + 1) * length / count)`."""
    edges = np.arange(count + 1) * length
    return edges[:-1] // count, -(-edges[1:] // count)
