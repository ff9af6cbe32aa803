"""Convolution in any number of dimensions, as matrix products.

With the patches of an image as the columns of a matrix, and the filters as the rows of another:

    convolve           y       = filters  @ patches
    convolve_back      patches = filtersᵀ @ y, and each patch is added back into the image
    filter_gradient    filters = y        @ patchesᵀ

The patches are many times the size of the image, so they are made a piece at a time, and never kept.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..backend import pool
from ..backend.arrays import Array
from ..backend.devices import on_host
from .sums import is_half
from .windows import ALL, Window, add_patches, blank_frame, copy_images, framed, packed, read_patches, scratch

_WIDE = 512  # columns. With this many, one sample makes an efficient product on its own.
_LANES = 16
_COLUMNS = 4096  # to aim for, when smaller samples go side by side
_CACHED = 2**18  # elements of patches that stay in the cache between being copied and being multiplied
_MOST = 2**22  # elements of patches at once
_MOST_ON_GPU = 2**27


def _in_single_precision(kernel: Callable[..., Array]) -> Callable[..., Array]:
    """BLAS has no half precision, and sums in it would be poor."""

    @functools.wraps(kernel)
    def widened(first: Array, *rest: Any) -> Array:
        if not is_half(first):
            return kernel(first, *rest)
        wide = [arg.astype(np.float32) if hasattr(arg, "dtype") else arg for arg in (first, *rest)]
        return kernel(*wide).astype(first.dtype)

    return widened


def _chunks(images: Array, y: Array, window: Window) -> Iterator[tuple[Array, Array]]:
    """Views of a few samples at a time of both arrays, as (blocks, channels, *lengths, lanes)."""
    samples, columns = len(images), math.prod(window.counts)
    each = max(images.shape[1] * math.prod(window.size) * columns, 1)
    side_by_side = columns < _WIDE
    if not on_host(images):
        step = _MOST_ON_GPU // each
    elif side_by_side:
        step = max(_COLUMNS // columns // _LANES, 1) * _LANES
    else:
        step = _CACHED // each
    step = max(step, 1)
    for start in range(0, samples, step):
        pair = images[start : start + step, ..., None], y[start : start + step, ..., None]
        yield (pair[0].swapaxes(0, -1), pair[1].swapaxes(0, -1)) if side_by_side else pair


def _bands(frame: Array, window: Window, groups: int) -> Iterator[tuple[range, slice, Array]]:
    """Bands of rows of windows, which bound the memory: the rows, their columns, and room for their patches."""
    height = frame.shape[1] // groups * math.prod(window.size)
    width = math.prod(window.counts[1:]) * frame.shape[-1]
    step = max((_MOST if on_host(frame) else _MOST_ON_GPU) // (len(frame) * groups * height * width), 1)
    for start in range(0, window.counts[0], step):
        rows = range(window.counts[0])[start : start + step]
        room = scratch((len(frame), groups, height, len(rows) * width), frame)
        yield rows, slice(start * width, rows.stop * width), room


def _patch_matrices(images: Array, window: Window, groups: int) -> Iterator[tuple[slice, Array]]:
    """The matrices of patches, band by band, each with the columns that it holds."""
    if window.counts == window.framed_lengths == window.lengths:  # each window is one pixel
        yield ALL, _matrices(images, groups)
        return
    frame = framed(images, window)
    for rows, columns, values in _bands(frame, window, groups):
        read_patches(frame, values, window, rows)
        yield columns, values


def _matrices(x: Array, groups: int) -> Array:
    """Images as (blocks, groups, channels, columns)."""
    return packed(x).reshape(len(x), groups, x.shape[1] // groups, -1)


def _filters(weight: Array, groups: int) -> Array:
    return np.ascontiguousarray(weight).reshape(groups, len(weight) // groups, -1)


def _blank(shape: tuple[int, ...], like: Array, bias: Array | None) -> Array:
    """The result when there is nothing to multiply."""
    out = np.zeros_like(like, shape=shape, order="C")
    _add_bias(out[..., None], bias)
    return out


def _add_bias(images: Array, bias: Array | None) -> None:
    if bias is not None:
        with np.errstate():
            np.setbufsize(16)
            images += bias.reshape(len(bias), *[1] * (images.ndim - 2))


@_in_single_precision
def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    """`y[n, o, i] = bias[o] + Σ weight[o, c, k] * x[n, c, position(i, k)]`, over the channels of `o`'s group."""
    shape = (len(x), len(weight), *window.counts)
    if not weight.size:
        return _blank(shape, x, bias)
    y, filters = pool.empty(shape, x), _filters(weight, groups)
    for images, target in _chunks(x, y, window):
        result = target if target.flags.c_contiguous else scratch(target.shape, x)
        for columns, patches in _patch_matrices(images, window, groups):
            np.matmul(filters, patches, out=_matrices(result, groups)[..., columns])
        _add_bias(result, bias)
        if result is not target:
            copy_images(target, result)
    return y


@_in_single_precision
def convolve_back(y: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    """The transpose of `convolve`: `x[n, c, position(i, k)] += weight[o, c, k] * y[n, o, i]`."""
    shape = (len(y), weight.shape[1] * groups, *window.lengths)
    if not weight.size:
        return _blank(shape, y, bias)
    x, filters = pool.empty(shape, y), _filters(weight, groups).swapaxes(1, 2)
    multiply = np.multiply if filters.shape[2] == 1 else np.matmul  # NumPy's matmul is slow at outer products
    for target, source in _chunks(x, y, window):
        frame, matrices = blank_frame(target, window), _matrices(source, groups)
        for rows, columns, patches in _bands(frame, window, groups):
            multiply(filters, matrices[..., columns], out=patches)
            add_patches(frame, patches, window, rows)
        _add_bias(frame, bias)
        copy_images(target, packed(frame[window.interior]))
    return x


@_in_single_precision
def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> Array:
    """`weight[o, c, k] = Σ y[n, o, i] * x[n, c, position(i, k)]`, over the samples and the windows."""
    shape = (y.shape[1], x.shape[1] // groups, *window.size)
    if not (x.size and y.size):
        return _blank(shape, x, None)
    weight = pool.empty(shape, x)
    total, first = _filters(weight, groups), True
    for images, source in _chunks(x, y, window):
        matrices = _matrices(source, groups)
        for columns, patches in _patch_matrices(images, window, groups):
            terms = scratch((len(patches), *total.shape), x)
            np.matmul(matrices[..., columns], patches.swapaxes(2, 3), out=terms)
            np.add(0 if first else total, terms[0] if len(terms) == 1 else terms.sum(0), out=total)
            first = False
    return weight
