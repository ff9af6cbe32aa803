"""The transpose of a convolution: one product gives a few windows' patches, and each is added into the image's frame.

This frame has its channels last. So the taps along a row of a window are one *run* of memory, whatever the stride.
"""

from __future__ import annotations

import math

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.gemm import NO_ROWS, add_run, copy
from ..machine.matrices import rows_of, submatrix
from ..machine.parallel import forked, portion, room_for, shared
from ..machine.simd import NARROW, whole_lanes
from .conv_padding import grouped, move_rows, multiply_patches, parts_with_frames, plan_for
from .im2col import Window

_BLOCK = 48  # windows at a time


def convolve_back(y: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    count, channels = len(weight) // groups, weight.shape[1]
    x, columns = pool.empty((len(y), groups * channels, *window.lengths), y), weight[0].size
    area, rows, starts, taps = plan_for(window, 1)
    together = window.size[-1] if window.dilation[-1] == 1 else 1  # taps in a run
    width = whole_lanes(columns)
    filters, by_tap = (
        room_for(groups, (count, width | 2 * NARROW)),
        weight.reshape(groups, count, channels, -1).swapaxes(2, 3),
    )
    filters[:, :count, :columns] = by_tap.reshape(groups, count, columns)
    biases = np.zeros((groups, _BLOCK, channels), np.float32)  # for a few pixels
    if bias is not None:
        biases[...] = bias.reshape(groups, 1, channels)
    parts = min(parts_with_frames(y.size * columns // NARROW, window, channels), len(y) * groups)
    shapes = (area + _BLOCK, channels), (math.prod(window.lengths), channels), (_BLOCK, count), (_BLOCK, width)
    rooms = (room_for(parts, shape, cleared=False) for shape in shapes)
    tables = (
        rows * channels,
        starts * channels,
        taps[::together] * channels,
        np.arange(_BLOCK) * count,
        np.arange(count),
    )
    _scatter(parts, grouped(y, groups), filters, biases, grouped(x, groups), *rooms, *tables, together * channels)
    return x


@shared
def _scatter(
    part: int,
    parts: int,
    grads: Array,
    filters: Array,
    biases: Array,
    images: Array,
    frames: Array,
    all_pixels: Array,
    blocks: Array,
    all_patches: Array,
    rows: Array,
    starts: Array,
    runs: Array,
    down: Array,
    across: Array,
    length: int,
) -> None:
    if forked(part, parts):
        return
    (groups, _, channels), count, width = biases.shape, grads.shape[1], all_patches.shape[2]
    frame, pixels = submatrix(frames, (part, 0, 0), 1, 0), images.shape[2]
    for image in portion(part, parts, len(images)):
        for pixel in range(0, frames.shape[1] - _BLOCK, _BLOCK):
            copy(
                submatrix(biases, (image % groups, 0, 0), 1, _BLOCK * channels),
                submatrix(frames, (part, pixel, 0), 1, 0),
            )
        weights = submatrix(filters, (image % groups, 0, 0), count, width)
        for first in range(0, len(starts), _BLOCK):
            windows = min(len(starts) - first, _BLOCK)
            block, patches = (
                submatrix(blocks, (part, 0, 0), windows, count),
                submatrix(all_patches, (part, 0, 0), windows, width),
            )
            copy(submatrix(grads, (image, 0, first), count, windows).T, block)
            multiply_patches(block, down, across, weights, rows_of(weights, 0, NO_ROWS), patches)
            for run in range(len(runs)):
                for window in range(windows):
                    add_run(frame, starts[first + window] + runs[run], patches, window * width + run * length, length)
        move_rows(submatrix(all_pixels, (part, 0, 0), 1, pixels * channels), frame, rows, False)
        copy(
            submatrix(all_pixels, (part, 0, 0), pixels, channels).T, submatrix(images, (image, 0, 0), channels, pixels)
        )
