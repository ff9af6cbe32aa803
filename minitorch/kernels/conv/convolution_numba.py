"""Convolution without patches: the matrix products read their operand straight from the image's frame.

Two tables, of the windows' starts and of the taps' offsets, stand for the matrix of patches. Swapped, they stand for
its transpose. The filters lie side by side in the lanes.
"""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import as_written
from ..machine.gemm import copy
from ..machine.matrices import submatrix
from ..machine.parallel import forked, parts_for, portion, room_for, shared, shared_sum
from ..machine.simd import NARROW, whole_lanes
from . import conv_depthwise, conv_few_filters, conv_transposed
from .conv_padding import grouped, move_rows, multiply_patches, parts_with_frames, plan_for
from .im2col import Window

_BLOCK = 256  # windows at a time
_TOTALS = 8  # of the filters' gradient, if there is work enough, so that threads can share them
_TERMS = 1024  # the most blocks that go into one total


def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> object:
    if x.shape[1:] != (groups * weight.shape[1], *window.lengths) or weight.shape[2:] != window.size:
        return NotImplemented
    if conv_depthwise.suits(x.shape[1], len(weight), window, groups):
        return conv_depthwise.convolve(x, weight, bias, window, groups)
    if conv_few_filters.suits(len(weight), window, groups):
        return conv_few_filters.convolve(x, weight, bias, window, groups)
    y, count = pool.empty((len(x), len(weight), *window.counts), x), len(weight) // groups
    area, rows, starts, taps = plan_for(window, weight.shape[1])
    filters = room_for(groups, (1 + len(taps), whole_lanes(count)))  # a column each, with the bias on top
    if bias is not None:
        filters[:, 0, :count] = bias.reshape(groups, count)
    filters[:, 1 : 1 + len(taps), :count] = weight.reshape(groups, count, -1).swapaxes(1, 2)
    parts = parts_with_frames(y.size * len(taps) // NARROW, window, weight.shape[1])
    frames, blocks = (
        room_for(parts, (weight.shape[1], area)),
        room_for(parts, (_BLOCK, filters.shape[2]), cleared=False),
    )
    _convolve(parts, grouped(x, groups), filters, grouped(y, groups), frames, blocks, rows, starts, taps)
    return y


def convolve_back(y: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> object:
    if y.shape[1:] != (len(weight), *window.counts) or weight.shape[2:] != window.size:
        return NotImplemented
    if conv_depthwise.suits(groups * weight.shape[1], len(weight), window, groups):
        return conv_depthwise.convolve_back(y, weight, bias, window, groups)
    return conv_transposed.convolve_back(y, weight, bias, window, groups)


def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> object:
    if x.shape[2:] != window.lengths or y.shape[2:] != window.counts or len(x) != len(y) or x.dtype != y.dtype:
        return NotImplemented
    if conv_depthwise.suits(x.shape[1], y.shape[1], window, groups):
        return conv_depthwise.filter_gradient(x, y, window, groups)
    if conv_few_filters.suits(y.shape[1], window, groups):
        return conv_few_filters.filter_gradient(x, y, window, groups)
    channels, count = x.shape[1] // groups, y.shape[1] // groups
    area, rows, starts, taps = plan_for(window, channels)
    for_threads = min(max(len(x) * len(starts) // (4 * _BLOCK), 2), _TOTALS)
    for_accuracy = len(x) * -(-len(starts) // _BLOCK) // _TERMS
    batches = for_threads + for_accuracy
    parts = min(parts_with_frames(y.size * len(taps) // NARROW, window, channels), batches)
    totals = room_for(batches * groups, (len(taps), whole_lanes(count)))
    frames, blocks = room_for(parts, (channels, area)), room_for(parts, (_BLOCK, totals.shape[2]))
    totals = totals.reshape(batches, groups, *totals.shape[1:])
    _correlate(parts, grouped(x, groups), grouped(y, groups), totals, frames, blocks, rows, starts, taps)
    return totals.sum(0)[:, : len(taps), :count].swapaxes(1, 2).copy().reshape(y.shape[1], channels, *window.size)


def channel_sums(y: Array) -> object:
    rows, sums = grouped(y, 1).reshape(len(y) * y.shape[1], -1), np.empty(y.shape[:2])
    _sum_rows(parts_for(y.size), rows, sums.ravel())
    return sums.sum(0).astype(y.dtype)


@shared_sum
def _sum_rows(part: int, parts: int, rows: Array, sums: Array) -> None:
    if forked(part, parts):
        return
    for row in portion(part, parts, len(rows)):
        total = np.float32(0)
        for i in range(rows.shape[1]):
            total += rows[row, i]
        sums[row] = total


@shared
def _convolve(
    part: int,
    parts: int,
    images: Array,
    filters: Array,
    outputs: Array,
    frames: Array,
    blocks: Array,
    rows: Array,
    starts: Array,
    taps: Array,
) -> None:
    as_written()
    if forked(part, parts):
        return
    (_, channels, pixels), count, framed = images.shape, (len(starts) - 1) // _BLOCK + 1, -1
    frame, width = submatrix(frames, (part, 0, 0), channels, frames.shape[2]), blocks.shape[2]
    for piece in portion(part, parts, len(images) * count):
        image, first = piece // count, piece % count * _BLOCK
        if image != framed:
            move_rows(submatrix(images, (image, 0, 0), channels, pixels), frame, rows, True)
            framed = image
        windows, group = starts[first : first + _BLOCK], image % len(filters)
        columns, bias = submatrix(filters, (group, 1, 0), len(taps), width), submatrix(filters, (group, 0, 0), 1, width)
        multiply_patches(frame, windows, taps, columns, bias, submatrix(blocks, (part, 0, 0), len(windows), width))
        found = submatrix(blocks, (part, 0, 0), len(windows), outputs.shape[1])
        copy(found.T, submatrix(outputs, (image, 0, first), outputs.shape[1], len(windows)))


@shared
def _correlate(
    part: int,
    parts: int,
    images: Array,
    grads: Array,
    totals: Array,
    frames: Array,
    blocks: Array,
    rows: Array,
    starts: Array,
    taps: Array,
) -> None:
    """Add to each batch's totals, (groups, taps, filters), the gradient from its blocks of windows."""
    as_written()
    if forked(part, parts):
        return
    (_, channels, pixels), count, framed = images.shape, (len(starts) - 1) // _BLOCK + 1, -1
    frame, (batches, groups, _, width) = submatrix(frames, (part, 0, 0), channels, frames.shape[2]), totals.shape
    for batch in portion(part, parts, batches):
        for piece in portion(batch, batches, len(images) * count):
            image, first = piece // count, piece % count * _BLOCK
            if image != framed:
                move_rows(submatrix(images, (image, 0, 0), channels, pixels), frame, rows, True)
                framed = image
            windows, total = (
                starts[first : first + _BLOCK],
                submatrix(totals, (batch, image % groups, 0, 0), len(taps), width),
            )
            block = submatrix(blocks, (part, 0, 0), len(windows), width)
            copy(submatrix(grads, (image, 0, first), grads.shape[1], len(windows)).T, block)
            multiply_patches(frame, taps, windows, block, total, total)
