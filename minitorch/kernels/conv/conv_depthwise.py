"""Depthwise convolution, in which each channel has one filter of its own. Neighbouring channels share the lanes.

One loop serves for all three of `y = Σ weight * x`, its transpose and its filter gradient, since each multiplies two of
the same three things.
"""

from __future__ import annotations

import math

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.gemm import copy
from ..machine.matrices import submatrix
from ..machine.parallel import forked, portion, room_for, shared
from ..machine.simd import NARROW, filled, load, multiply_add, store, whole_lanes
from .conv_padding import grouped, move_rows, parts_with_frames, plan_for
from .im2col import Window

_OUTPUT, _IMAGE, _FILTERS = range(3)  # which of the three to find
_MOST_WINDOWS = 2**16  # in one running total


def suits(channels: int, filters: int, window: Window, groups: int) -> bool:
    return channels == filters == groups >= NARROW and math.prod(window.counts) <= _MOST_WINDOWS


def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    y = pool.empty((len(x), groups, *window.counts), x)
    _run(_OUTPUT, x, y, _by_tap(weight, bias), window)
    return y


def convolve_back(y: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    x = pool.empty((len(y), groups, *window.lengths), y)
    _run(_IMAGE, x, y, _by_tap(weight, bias), window)
    return x


def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> Array:
    sums = np.zeros((len(x), math.prod(window.size), whole_lanes(groups)), np.float32)
    _run(_FILTERS, x, y, sums, window)
    by_tap: Array = sums.sum(0)[:, :groups]
    return by_tap.T.reshape(groups, 1, *window.size).copy()


def _by_tap(weight: Array, bias: Array | None) -> Array:
    """The filters as the columns of a stack of one matrix, with the bias below."""
    filters = np.zeros((1, weight[0].size + 1, whole_lanes(len(weight))), np.float32)
    filters[0, :-1, : len(weight)] = weight.reshape(len(weight), -1).T
    filters[0, -1, : len(weight)] = 0 if bias is None else bias
    return filters


def _run(wanted: int, x: Array, y: Array, filters: Array, window: Window) -> None:
    (area, *tables), images, outputs = plan_for(window, 1), grouped(x, 1), grouped(y, 1)
    parts = parts_with_frames(x.size + y.size, window, NARROW)
    rooms = (room_for(parts, (length, NARROW)) for length in (area, images.shape[2], outputs.shape[2]))
    _depthwise(parts, wanted, images, outputs, filters, *rooms, *(table * NARROW for table in tables))


@shared
def _depthwise(
    part: int,
    parts: int,
    wanted: int,
    images: Array,
    outputs: Array,
    filters: Array,
    frames: Array,
    all_pixels: Array,
    all_results: Array,
    rows: Array,
    starts: Array,
    taps: Array,
) -> None:
    if forked(part, parts):
        return
    (samples, channels, length), width, windows = images.shape, filters.shape[2], len(starts)
    frame, pixels = submatrix(frames, (part, 0, 0), 1, 0), submatrix(all_pixels, (part, 0, 0), 1, length * NARROW)
    for piece in portion(part, parts, samples * (width // NARROW)):
        sample, first = piece * NARROW // width, piece * NARROW % width
        count, corner = min(channels - first, NARROW), (sample, first, 0)
        image, by_pixel = submatrix(images, corner, count, length), submatrix(all_pixels, (part, 0, 0), length, count)
        output, results = (
            submatrix(outputs, corner, count, windows),
            submatrix(all_results, (part, 0, 0), windows, count),
        )
        weights = submatrix(filters, (sample if wanted == _FILTERS else 0, 0, first), len(taps), NARROW)
        if wanted != _IMAGE:
            copy(image.T, by_pixel)
            move_rows(pixels, frame, rows, True)
        if wanted != _OUTPUT:
            copy(output.T, results)
        if wanted == _OUTPUT:
            for window in range(windows):
                total = load(weights, len(taps) * width, NARROW)
                for tap in range(len(taps)):
                    seen = load(frame, starts[window] + taps[tap], NARROW)
                    total = multiply_add(seen, load(weights, tap * width, NARROW), total)
                store(results, window * NARROW, total)
            copy(results.T, output)
        elif wanted == _IMAGE:
            for pixel in range(frames.shape[1]):
                store(frame, pixel * NARROW, load(weights, len(taps) * width, NARROW))
            for tap in range(len(taps)):
                weight = load(weights, tap * width, NARROW)
                for window in range(windows):
                    at = starts[window] + taps[tap]
                    store(
                        frame, at, multiply_add(load(results, window * NARROW, NARROW), weight, load(frame, at, NARROW))
                    )
            move_rows(pixels, frame, rows, False)
            copy(by_pixel.T, image)
        else:
            for tap in range(len(taps)):
                total = filled(0, NARROW)
                for window in range(windows):
                    seen = load(frame, starts[window] + taps[tap], NARROW)
                    total = multiply_add(seen, load(results, window * NARROW, NARROW), total)
                store(weights, tap * width, total)
