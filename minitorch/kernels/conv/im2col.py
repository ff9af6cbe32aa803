"""Windows that slide over the last dimensions of an image, and the patches that they see.

The routines here take images laid out as (blocks, channels, *lengths, lanes). The lanes are samples that lie
side by side in memory, so that each copy moves long runs even when the image is small.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Index, Shape, strided
from ..dispatch import kernel

ALL = slice(None)

_CROWDED = 2**11  # bytes. Lanes that are a multiple of this apart evict each other from the cache.
_CACHED = 2**13  # elements


class Window(NamedTuple):
    """Along each dimension, tap `k` of window `i` reads position `i * stride + k * dilation - padding`."""

    size: Shape
    stride: Shape
    dilation: Shape
    padding: Shape  # before the image. After it there is as much as the last window needs.
    lengths: Shape  # of the image
    counts: Shape  # of the windows

    @property
    def framed_lengths(self) -> Shape:
        """The lengths of the image with its padding."""
        return tuple(
            max(padding + length, (count - 1) * stride + (size - 1) * dilation + 1)
            for size, stride, dilation, padding, length, count in zip(*self)
        )

    @property
    def interior(self) -> Index:
        """Where the image lies within its padding."""
        return (ALL, ALL, *[slice(start, start + length) for start, length in zip(self.padding, self.lengths)])

    def positions(self, axis: int) -> Array:
        """The position that each tap of each window reads along one dimension, as (size, count)."""
        size, stride, dilation, padding, _, count = (field[axis] for field in self)
        return np.arange(size)[:, None] * dilation + np.arange(count) * stride - padding


def scratch(shape: Shape, like: Array) -> Array:
    """An unfilled temporary. Its memory comes in a few sizes only, so that layers share it while it is cached."""
    count = math.prod(shape)
    return pool.empty((1 << (count - 1).bit_length(),), like)[:count].reshape(shape)


@kernel(numba=".im2col_numba")
def copy_images(target: Array, source: Array) -> None:
    """`target[...] = source`, which is a transposition if only one of them has its lanes side by side."""
    lanes, size = target.shape[-1], math.prod(target.shape[1:-1])
    if lanes <= 8:
        for lane in range(lanes):  # NumPy's innermost loop would be as short as the lanes are few
            target[..., lane] = source[..., lane]
    elif source.strides[-1] % _CROWDED == 0 and len(source) == 1 and type(source) is np.ndarray:
        apart = scratch((lanes, size + 16), source)[:, :size].reshape(lanes, *source.shape[1:-1], 1).swapaxes(0, -1)
        apart[...] = source
        target[...] = apart
    elif target.strides[-1] > source.strides[-1] and type(source) is np.ndarray:
        step = max(_CACHED * target.shape[1] // max(size * lanes, 1), 1)
        for start in range(0, target.shape[1], step):  # each lane goes over all of the source, so take a little
            target[:, start : start + step] = source[:, start : start + step]
    else:
        target[...] = source


def packed(x: Array) -> Array:
    """`x`, or a temporary copy if it is not contiguous."""
    if x.flags.c_contiguous:
        return x
    copy = scratch(x.shape, x)
    copy_images(copy, x)
    return copy


def zeroed(shape: Shape, like: Array) -> Array:
    """A temporary of zeros."""
    array = scratch(shape, like)
    array.view(np.uint8).fill(0)  # as bytes, it is a memset
    return array


def blank_frame(images: Array, window: Window) -> Array:
    """Zeros with room for `images` and their padding."""
    return zeroed((*images.shape[:2], *window.framed_lengths, images.shape[-1]), images)


def framed(images: Array, window: Window) -> Array:
    """The images with their padding of zeros."""
    if window.framed_lengths == window.lengths:
        return packed(images)
    frame = blank_frame(images, window)
    frame[window.interior] = packed(images)
    return frame


def patches(frame: Array, window: Window, rows: range) -> Array:
    """A view of what some `rows` of windows see, as (blocks, channels, *size, *counts, lanes)."""
    steps = frame.strides[2:-1]
    between_taps = [step * dilation for step, dilation in zip(steps, window.dilation)]
    between_windows = [step * stride for step, stride in zip(steps, window.stride)]
    view = strided(
        frame,
        (*frame.shape[:2], *window.size, *window.counts, frame.shape[-1]),
        (*frame.strides[:2], *between_taps, *between_windows, frame.strides[-1]),
    )
    index: Index = (ALL, ALL, *[ALL] * len(steps), slice(rows.start, rows.stop))
    return view[index]


@kernel(numba=".im2col_numba")
def read_patches(frame: Array, values: Array, window: Window, rows: range) -> None:
    """Copy the patches into `values`, which is contiguous."""
    view = patches(frame, window, rows)
    values.reshape(view.shape)[...] = view


@kernel(numba=".im2col_numba")
def add_patches(frame: Array, values: Array, window: Window, rows: range) -> None:
    """Add `values` to the patches. Windows overlap, so this goes tap by tap."""
    view = patches(frame, window, rows)
    values = values.reshape(view.shape)
    for tap in itertools.product(*map(range, window.size)):
        index: Index = (ALL, ALL, *tap)
        part = view[index]
        part += values[index]


def unfold(x: Array, window: Window) -> Array:
    """(samples, channels, *lengths) to (samples, channels * taps, windows)."""
    out = pool.empty((len(x), x.shape[1] * math.prod(window.size), math.prod(window.counts)), x)
    read_patches(framed(x[..., None], window), out, window, range(window.counts[0]))
    return out


def fold(x: Array, window: Window) -> Array:
    """The transpose of `unfold`: each element is added to the place that it would be read from."""
    out = pool.empty((len(x), x.shape[1] // math.prod(window.size), *window.lengths), x)
    frame = blank_frame(out[..., None], window)
    add_patches(frame, x, window, range(window.counts[0]))
    out[..., None] = frame[window.interior]
    return out
