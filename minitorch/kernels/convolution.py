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
from ..backend.arrays import Array, Index
from ..backend.devices import on_host
from .sums import is_half
from .windows import ALL, Window, add_patches, blank_frame, framed, packed, patches, scratch

_WIDE = 512  # columns. With this many, one sample makes an efficient product on its own.
_COLUMNS = 2048  # to aim for, when smaller samples go side by side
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
        step = max(_COLUMNS // columns, _CACHED // each)
    else:
        step = _CACHED // each
    step = max(step, 1)
    for start in range(0, samples, step):
        pair = images[start : start + step, ..., None], y[start : start + step, ..., None]
        yield (pair[0].swapaxes(0, -1), pair[1].swapaxes(0, -1)) if side_by_side else pair


def _bands(view: Array, window: Window) -> Iterator[tuple[Array, Index]]:
    """The patches in bands of rows that bound the memory, each with its place among the matrix's columns."""
    axis, rows = 2 + len(window.size), window.counts[0]
    width = math.prod(view.shape[axis + 1 :])
    step = max(rows * (_MOST if on_host(view) else _MOST_ON_GPU) // max(view.size, 1), 1)
    for start in range(0, rows, step):
        yield view[(*[ALL] * axis, slice(start, start + step))], (..., slice(start * width, (start + step) * width))


def _matrices(x: Array, groups: int, rows: int) -> Array:
    """`x` as (blocks, groups, rows, columns), where `rows` counts those of all the groups."""
    return packed(x).reshape(len(x), groups, rows // groups, -1)


def _filters(weight: Array, groups: int) -> Array:
    return packed(weight).reshape(groups, len(weight) // groups, -1)


def _blank(shape: tuple[int, ...], like: Array, bias: Array | None) -> Array:
    """The result when there is nothing to multiply."""
    out = np.zeros_like(like, shape=shape, order="C")
    _add_bias(out[..., None], bias)
    return out


def _add_bias(images: Array, bias: Array | None) -> None:
    if bias is not None:
        images += bias.reshape(len(bias), *[1] * (images.ndim - 2))


@_in_single_precision
def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    """`y[n, o, i] = bias[o] + Σ weight[o, c, k] * x[n, c, position(i, k)]`, over the channels of `o`'s group."""
    shape = (len(x), len(weight), *window.counts)
    if not weight.size:
        return _blank(shape, x, bias)
    y, filters, rows = pool.empty(shape, x), _filters(weight, groups), x.shape[1] * math.prod(window.size)
    for images, target in _chunks(x, y, window):
        result = target if target.flags.c_contiguous else scratch(target.shape, x)
        products = _matrices(result, groups, len(weight))
        for band, columns in _bands(patches(framed(images, window), window), window):
            np.matmul(filters, _matrices(band, groups, rows), out=products[columns])
        _add_bias(result, bias)
        if result is not target:
            target[...] = result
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
        frame, matrices = blank_frame(target, window), _matrices(source, groups, len(weight))
        for band, columns in _bands(patches(frame, window), window):
            values = scratch(band.shape, y)
            multiply(filters, matrices[columns], out=values.reshape(len(band), *filters.shape[:2], -1))
            add_patches(band, values, window)
        _add_bias(frame, bias)
        target[...] = frame[window.interior]
    return x


@_in_single_precision
def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> Array:
    """`weight[o, c, k] = Σ y[n, o, i] * x[n, c, position(i, k)]`, over the samples and the windows."""
    weight = np.zeros_like(x, shape=(y.shape[1], x.shape[1] // groups, *window.size), order="C")
    if not weight.size:
        return weight
    total, rows = _filters(weight, groups), x.shape[1] * math.prod(window.size)
    for images, source in _chunks(x, y, window):
        matrices = _matrices(source, groups, len(weight))
        for band, columns in _bands(patches(framed(images, window), window), window):
            terms = scratch((len(band), *total.shape), x)
            np.matmul(matrices[columns], _matrices(band, groups, rows).swapaxes(2, 3), out=terms)
            total += terms[0] if len(terms) == 1 else terms.sum(0)
    return weight
