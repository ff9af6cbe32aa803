"""Keeping the greatest value of each window, and putting such values back."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array, Shape
from minitorch.backend.caching import remembered
from minitorch.backend.devices import device, move
from minitorch.core.primitive import Primitive, Trait
from minitorch.kernels.conv import pooling as kernels
from minitorch.kernels.conv.im2col import Window
from minitorch.ops.api import op
from minitorch.ops.checks import Sizes, checked_positions, integers
from minitorch.ops.neural.windows import adaptive_bounds, adaptive_counts, image_lengths, per_dimension, pooling_window

from .convolution import transposed_lengths

__all__ = [
    "adaptive_max_pool1d", "adaptive_max_pool1d_with_indices", "adaptive_max_pool2d",
    "adaptive_max_pool2d_with_indices", "adaptive_max_pool3d", "adaptive_max_pool3d_with_indices", "max_pool1d",
    "max_pool1d_with_indices", "max_pool2d", "max_pool2d_with_indices", "max_pool3d", "max_pool3d_with_indices",
    "max_unpool1d", "max_unpool2d", "max_unpool3d",
]  # fmt: skip


def _rows(x: Array, dims: int) -> Array:
    return x.reshape(math.prod(x.shape[:-dims]), math.prod(x.shape[-dims:]))


def _maxima(x: Array, table: Array, counts: Shape) -> tuple[Array, Array]:
    shape = (*x.shape[: -len(counts)], *counts)
    values, places = kernels.window_maxima(_rows(x, len(counts)), table)
    return values.reshape(shape), places.reshape(shape)


def _placed(x: Array, places: Array, shape: Shape, dims: int) -> Array:
    return kernels.add_to_places(_rows(x, dims), _rows(places, dims), math.prod(shape[-dims:])).reshape(shape)


_pool = Primitive(
    "max_pool",
    _maxima,
    Trait.STACKS,
    vjp=lambda grad, needs, out, counts, x_shape: [_place(grad[0], out[1], x_shape, len(counts))],
)
_place: Primitive = Primitive(
    "place_winners",
    _placed,
    Trait.LINEAR | Trait.STACKS,
    grad_fn="PlaceBackward0",
    x=lambda grad, places, dims: _take(grad, places, dims),
)
_take: Primitive = Primitive(
    "take_winners",
    lambda x, places, dims: kernels.take_places(_rows(x, dims), _rows(places, dims)).reshape(places.shape),
    Trait.LINEAR | Trait.STACKS,
    grad_fn="TakeBackward0",
    x=lambda grad, places, dims, x_shape: _place(grad, places, x_shape, dims),
)


def _table(positions: Sequence[Array], lengths: Shape, place: device) -> Array:
    """The flat positions of (taps, windows), from such a table for each dimension."""
    table = np.zeros((1, 1), np.int64)
    for along, length in zip(positions, lengths):
        table = (table[:, None, :, None] * length + along[:, None, :]).reshape(len(table) * len(along), -1)
    return move(table, place)


@remembered(32, when=lambda window, place: math.prod((*window.size, *window.counts)) <= 2**19)
def _sliding_table(window: Window, place: device) -> Array:
    """A tap that falls on the padding reads the nearest real tap of its window again."""
    positions = []
    for axis, (length, gap) in enumerate(zip(window.lengths, window.dilation)):
        along = window.positions(axis)
        first, last = along[0] % gap, length - 1 - (length - 1 - along[0]) % gap
        if ((along < 0) | (along >= length)).all(0).any():
            raise RuntimeError(f"With dilation {window.dilation}, a window sees only padding. Use less of either.")
        positions.append(along.clip(first, last))
    return _table(positions, window.lengths, place)


@remembered(32, when=lambda lengths, counts, place: math.prod(map(max, lengths, counts)) <= 2**17)
def _adaptive_table(lengths: Shape, counts: Shape, place: device) -> Array:
    positions = []
    for starts, ends in map(adaptive_bounds, lengths, counts):
        positions.append(np.minimum(starts + np.arange((ends - starts).max(initial=1))[:, None], ends - 1))
    return _table(positions, lengths, place)


def _pooled(input: Tensor, table: Array, counts: Shape, name: str, return_indices: bool) -> Any:
    if input._array.dtype.kind in "bcO":
        raise NotImplementedError(f"Max pooling needs real numbers, but got {input.dtype}. Convert it with .float().")
    values, indices = _pool.named(name).several(input, table, counts)
    return (values, indices) if return_indices else values


def _max_pool(
    dims: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    window = pooling_window(f"max_pool{dims}d", dims, input, kernel_size, stride, padding, dilation, ceil_mode)
    name = f"MaxPool{max(dims, 2)}DWithIndicesBackward0"
    return _pooled(input, _sliding_table(window, input.device), window.counts, name, return_indices)


def _adaptive_max_pool(dims: int, input: Tensor, output_size: int | Sequence[int | None], return_indices: bool) -> Any:
    lengths = image_lengths(f"adaptive_max_pool{dims}d", input, dims)
    counts, name = adaptive_counts(output_size, lengths), f"AdaptiveMaxPool{max(dims, 2)}DBackward0"
    return _pooled(input, _adaptive_table(lengths, counts, input.device), counts, name, return_indices)


def _unpooled(x: Array, places: Array, shape: Shape, dims: int) -> Array:
    out = np.zeros_like(x, shape=shape, order="C")
    np.put_along_axis(_rows(out, dims), _rows(places, dims), _rows(x, dims), 1)
    return out


_unpool = Primitive(
    "unpool",
    _unpooled,
    Trait.LINEAR | Trait.STACKS,
    grad_fn="MaxUnpool2DBackward0",
    x=lambda grad, places, dims: _take(grad, places, dims),
)


def _max_unpool(
    dims: int,
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    output_size: Sequence[int] | None,
) -> Tensor:
    function = f"max_unpool{dims}d"
    counts, size = image_lengths(function, input, dims), per_dimension(kernel_size, dims, "kernel_size")
    stride = size if stride is None else per_dimension(stride, dims, "stride")
    lengths = transposed_lengths(counts, size, stride, (1,) * dims, per_dimension(padding, dims, "padding", 0))
    if output_size is not None:
        asked = integers(output_size, "output_size")
        near = all(abs(new - usual) < step for new, usual, step in zip(asked[-dims:], lengths, stride))
        if len(asked) not in (dims, dims + 2) or not near:
            raise ValueError(f"output_size must be less than a stride {stride} from {lengths}, but got {asked}.")
        lengths = asked[-dims:]
    if indices.shape != input.shape or indices._array.dtype != np.int64:
        raise RuntimeError(
            f"{function}() expects int64 indices of the input's shape {input._array.shape}, but got {indices.dtype} "
            f"of shape {indices._array.shape}. Get them from max pooling with return_indices=True."
        )
    rest = f"for an output of size {lengths}. Pass output_size."
    checked_positions(indices, 0, math.prod(lengths), lambda n: RuntimeError(f"{function}() got the index {n} {rest}"))
    return _unpool(input, indices, (*input._array.shape[:-dims], *lengths), dims)


@op
def max_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window over (length), and its flat position if `return_indices`."""
    return _max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@op
def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window over (height, width), and its flat position if `return_indices`."""
    return _max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@op
def max_pool3d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The maximum of each window over (depth, height, width), and its flat position if `return_indices`."""
    return _max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@op
def adaptive_max_pool1d(input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False) -> Any:
    """`max_pool1d` with the windows that give `output_size`."""
    return _adaptive_max_pool(1, input, output_size, return_indices)


@op
def adaptive_max_pool2d(input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False) -> Any:
    """`max_pool2d` with the windows that give `output_size`."""
    return _adaptive_max_pool(2, input, output_size, return_indices)


@op
def adaptive_max_pool3d(input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False) -> Any:
    """`max_pool3d` with the windows that give `output_size`."""
    return _adaptive_max_pool(3, input, output_size, return_indices)


@op
def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each result of `max_pool1d` back where it was found."""
    return _max_unpool(1, input, indices, kernel_size, stride, padding, output_size)


@op
def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each result of `max_pool2d` back where it was found."""
    return _max_unpool(2, input, indices, kernel_size, stride, padding, output_size)


@op
def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Zeros, with each result of `max_pool3d` back where it was found."""
    return _max_unpool(3, input, indices, kernel_size, stride, padding, output_size)


max_pool1d_with_indices = functools.partial(max_pool1d, return_indices=True)
max_pool2d_with_indices = functools.partial(max_pool2d, return_indices=True)
max_pool3d_with_indices = functools.partial(max_pool3d, return_indices=True)
adaptive_max_pool1d_with_indices = functools.partial(adaptive_max_pool1d, return_indices=True)
adaptive_max_pool2d_with_indices = functools.partial(adaptive_max_pool2d, return_indices=True)
adaptive_max_pool3d_with_indices = functools.partial(adaptive_max_pool3d, return_indices=True)
