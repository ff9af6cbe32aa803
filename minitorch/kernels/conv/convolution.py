"""Convolution in any number of dimensions, as matrix products.

With the patches of an image as the columns of a matrix, and the filters as the rows of another:

    convolve           y       = filters  @ patches
    convolve_back      patches = filtersᵀ @ y, and each patch is added back into the image
    filter_gradient    filters = y        @ patchesᵀ

The patches are many times the size of the image, so they are made a piece at a time, and never kept.
With few filters, making them costs more than multiplying them. Then neighbouring rows of windows share theirs.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, contiguous, strided
from ...backend.devices import on_host
from ..dispatch import kernel
from ..linear.matmul import matmul
from ..precision import widening
from ..reduction.sums import total
from .im2col import Window, add_patches, blank_frame, copy_images, framed, packed, read_patches, scratch, zeroed

# A sample with fewer windows than this goes side by side with others, at the price of two transpositions.
_FEW_WINDOWS = 1000
_FEW_WINDOWS_OF_FEW_TAPS = 128  # where the patches are hardly larger than the result, that price is higher
_LANES = 16  # a cache line of float32
_COLUMNS = 4096  # to aim for, with samples side by side
_ROW_COLUMNS = 400  # in the product for one row of windows
_FEW_FILTERS = 64
_CACHED = 2**18  # elements of patches that stay in the cache between being copied and being multiplied
_MOST = 2**22  # elements of patches at once
_MOST_ON_GPU = 2**27


def _shares_rows(x: Array, y: Array, window: Window, groups: int) -> bool:
    """Whether to use `_row_matrices`."""
    overlap = len(window.size) > 1 and window.stride[0] < window.size[0] and window.dilation[0] == 1
    copying_counts = y.shape[1] <= _FEW_FILTERS and x.shape[1] * math.prod(window.size) > y.shape[1]
    return overlap and copying_counts and groups == 1 and on_host(x)


def _chunks(images: Array, y: Array, window: Window, by_rows: bool = False) -> Iterator[tuple[Array, Array]]:
    """Views of a few samples at a time of both arrays, as (blocks, channels, *lengths, lanes)."""
    samples, columns = len(images), math.prod(window.counts)
    height = images.shape[1] * math.prod(window.size)
    side_by_side = columns < (_FEW_WINDOWS if height > 2 * y.shape[1] else _FEW_WINDOWS_OF_FEW_TAPS)
    if by_rows:
        side_by_side, step = (
            True,
            1 << (_ROW_COLUMNS * window.stride[-1] * window.counts[0] // (columns + 1)).bit_length(),
        )
    elif not on_host(images):
        step = _MOST_ON_GPU // (height * columns)
    elif side_by_side:
        step = max(_COLUMNS // columns // _LANES, 1) * _LANES
    else:
        step = _CACHED // (height * columns)
    step = max(step, 1)
    for start in range(0, samples, step):
        pair = images[start : start + step, ..., None], y[start : start + step, ..., None]
        yield (pair[0].swapaxes(0, -1), pair[1].swapaxes(0, -1)) if side_by_side else pair


def _bands(frame: Array, window: Window, groups: int) -> Iterator[tuple[range, slice, Array]]:
    """Bands of rows of windows, which bound the memory: the rows, their columns, and room for their patches."""
    height = frame.shape[1] // groups * math.prod(window.size)
    width = math.prod(window.counts[1:]) * frame.shape[-1]
    most = _MOST_ON_GPU if not on_host(frame) else _MOST if groups < frame.shape[1] else _CACHED
    step = max(most // (len(frame) * groups * height * width), 1)
    for start in range(0, window.counts[0], step):
        rows = range(window.counts[0])[start : start + step]
        room = scratch((len(frame), groups, height, len(rows) * width), frame)
        yield rows, slice(start * width, rows.stop * width), room


def _patch_matrices(images: Array, y: Array, window: Window, groups: int) -> Iterator[tuple[Array, Array]]:
    """The matrices of patches, band by band, each with the part of `y` that it goes with."""
    if window.counts == window.framed_lengths == window.lengths:  # each window is one pixel
        yield _matrices(images, groups), _matrices(y, groups)
        return
    frame = framed(images, window)
    for rows, columns, patches in _bands(frame, window, groups):
        read_patches(frame, patches, window, rows)
        yield patches, _matrices(y, groups)[..., columns]


def _row_matrices(images: Array, y: Array, window: Window, groups: int) -> Iterator[tuple[Array, Array]]:
    """Like `_patch_matrices`, with a matrix for each row of windows, whose rows go by (first tap, channel, other taps).

    Each row of the image is unfolded once, on its own. A matrix is then a view of a few neighbouring rows.
    """
    lengths, lanes, rest = window.framed_lengths, images.shape[-1], Window(*(field[1:] for field in window))
    frame = zeroed((lengths[0], images.shape[1], *lengths[1:], lanes), images)
    frame.swapaxes(0, 1)[None][window.interior] = packed(images)
    height, width = images.shape[1] * math.prod(rest.size), math.prod(rest.counts) * lanes
    rows = scratch((lengths[0], height, width), images)
    read_patches(frame, rows, rest, range(rest.counts[0]))
    shape, size = (window.counts[0], groups, window.size[0] * height, width), rows.itemsize
    patches = strided(rows, shape, (window.stride[0] * height * width * size, 0, width * size, size))
    yield patches, y.reshape(groups, y.shape[1], -1, width).transpose(2, 0, 1, 3)


def _matrices(x: Array, groups: int) -> Array:
    """Images as (blocks, groups, channels, columns)."""
    return packed(x).reshape(len(x), groups, x.shape[1] // groups, -1)


def _filters(weight: Array, groups: int) -> Array:
    return contiguous(weight).reshape(groups, len(weight) // groups, -1)


def _blank(shape: tuple[int, ...], like: Array, bias: Array | None) -> Array:
    """The result when there is nothing to multiply."""
    out = np.zeros_like(like, shape=shape, order="C")
    _add_bias(out[..., None], bias)
    return out


def _add_bias(images: Array, bias: Array | None) -> None:
    if bias is not None:
        images += bias.reshape(len(bias), *[1] * (images.ndim - 2))


def _suits_direct(x: Array, filters: int, window: Window, groups: int) -> bool:
    """Whether this is real work, with filters too small for BLAS to make up for the patches."""
    weights = filters * x.shape[1] // groups * math.prod(window.size)
    large = len(x) * weights * math.prod(window.counts) >= 2**17
    return large and weights <= 2**18 and x.dtype.char == "f"


@kernel(
    numba=".convolution_numba",
    when=lambda x, weight, bias, window, groups: _suits_direct(x, len(weight), window, groups),
)
@widening
def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    """`y[n, o, i] = bias[o] + Σ weight[o, c, k] * x[n, c, position(i, k)]`, over the channels of `o`'s group."""
    shape = (len(x), len(weight), *window.counts)
    if not weight.size:
        return _blank(shape, x, bias)
    y = pool.empty(shape, x)
    by_rows = _shares_rows(x, y, window, groups)
    filters = _filters(weight.swapaxes(1, 2) if by_rows else weight, groups)
    for images, target in _chunks(x, y, window, by_rows):
        result = target if target.flags.c_contiguous else scratch(target.shape, x)
        for patches, part in (_row_matrices if by_rows else _patch_matrices)(images, result, window, groups):
            matmul(filters, patches, out=part)
        _add_bias(result, bias)
        if result is not target:
            copy_images(target, result)
    return y


def _suits_scattering(y: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> bool:
    """Whether this is real work, of which a convolution with mirrored filters would spend much on zeros."""
    is_sparse = max(window.stride) > 1 or 2 * math.prod(window.lengths) > 3 * math.prod(window.counts)
    return is_sparse and _suits_direct(y, weight.shape[1] * groups, window, groups)


@kernel(numba=".convolution_numba", when=_suits_scattering)
@widening
def convolve_back(y: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    """The transpose of `convolve`: `x[n, c, position(i, k)] += weight[o, c, k] * y[n, o, i]`."""
    shape = (len(y), weight.shape[1] * groups, *window.lengths)
    if not weight.size:
        return _blank(shape, y, bias)
    margins = tuple(
        (size - 1) * gap - margin for size, gap, margin in zip(window.size, window.dilation, window.padding)
    )
    if max(window.stride) == 1 and min(margins) >= 0 and y.shape[1] <= 6 * shape[1]:
        # Reading patches is quicker than adding them, and here the transpose is a convolution with mirrored filters.
        mirrored = window._replace(padding=margins, lengths=window.counts, counts=window.lengths)
        swapped = weight.reshape(groups, -1, weight.shape[1], math.prod(window.size)).swapaxes(1, 2)[..., ::-1]
        return convolve(y, contiguous(swapped).reshape(shape[1], -1, *window.size), bias, mirrored, groups)
    x, filters = pool.empty(shape, y), _filters(weight, groups).swapaxes(1, 2)
    multiply = np.multiply if filters.shape[2] == 1 else matmul  # NumPy's matmul is slow at outer products
    for target, source in _chunks(x, y, window):
        frame, matrices = blank_frame(target, window), _matrices(source, groups)
        for rows, columns, values in _bands(frame, window, groups):
            multiply(filters, matrices[..., columns], out=values)
            add_patches(frame, values, window, rows)
        _add_bias(frame, bias)
        copy_images(target, packed(frame[window.interior]))
    return x


@kernel(numba=".convolution_numba", when=lambda x, y, window, groups: _suits_direct(x, y.shape[1], window, groups))
@widening
def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> Array:
    """`weight[o, c, k] = Σ y[n, o, i] * x[n, c, position(i, k)]`, over the samples and the windows."""
    shape = (y.shape[1], x.shape[1] // groups, *window.size)
    if not (x.size and y.size):
        return _blank(shape, x, None)
    by_rows = _shares_rows(x, y, window, groups)
    sums = pool.empty((groups, shape[0] // groups, math.prod(shape[1:])), x)
    sums.fill(0)
    for images, source in _chunks(x, y, window, by_rows):
        for patches, part in (_row_matrices if by_rows else _patch_matrices)(images, packed(source), window, groups):
            terms = scratch((len(patches), *sums.shape), x)
            matmul(part, patches.swapaxes(2, 3), out=terms)
            sums += terms[0] if len(terms) == 1 else terms.sum(0)
    if by_rows:
        return sums.reshape(shape[0], shape[2], shape[1], *shape[3:]).swapaxes(1, 2).copy()
    return sums.reshape(shape)


@kernel(
    numba=".convolution_numba",
    when=lambda y: y.size >= 2**14 and 32 <= math.prod(y.shape[2:]) <= 2**14 and y.dtype.char == "f",
)
def channel_sums(y: Array) -> Array:
    """`bias[o] = Σ y[n, o, i]`, over the samples and the windows."""
    return total(y, (0, *range(2, y.ndim)), False)
