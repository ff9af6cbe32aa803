"""Convolution with too few filters to fill the lanes, as in the last layer of a decoder.

With a stride of 1, neighbouring windows read neighbouring pixels, so the lanes hold windows instead. They run on from
row to row of the frame, and the false windows that straddle two rows are dropped.
"""

from __future__ import annotations

import math

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.parallel import forked, parts_for, portion, room_for, shared
from ..machine.simd import load, multiply_add, spread, store
from .conv_padding import grouped, move_rows, plan_for
from .im2col import Window

_RUN = 64  # windows at a time
_FEWEST_TOTALS = 8  # of a filter's gradient, so that threads can share them
_TERMS = 2**13  # the most that go into one total, to within a sample's
_MOST_SUMS = 2**22  # in all the lanes of all the totals


def suits(filters: int, window: Window, groups: int) -> bool:
    return filters <= 4 * groups and max(window.stride) == 1


def _rooms(parts: int, window: Window, channels: int, count: int) -> tuple[Array, ...]:
    """Each part's frames for an image and for its outputs, and the tables that go with them."""
    area, rows, starts, taps = plan_for(window, channels)
    frames = room_for(parts, (channels + -(-_RUN // area), area))  # the last run may reach past the last channel
    lines = room_for(parts, (count, (int(starts[-1]) // _RUN + 1) * _RUN))
    return frames, lines, rows, starts[:: window.counts[-1]].copy(), taps


def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Array:
    y, count = pool.empty((len(x), len(weight), *window.counts), x), len(weight) // groups
    filters = np.zeros((len(weight), 1 + weight[0].size), np.float32)  # a row each, with the bias first
    filters[:, 0], filters[:, 1:] = 0 if bias is None else bias, weight.reshape(len(weight), -1)
    parts = min(parts_for(y.size * weight[0].size // 4), len(x) * groups)
    _convolve(parts, grouped(x, groups), filters, grouped(y, groups), *_rooms(parts, window, weight.shape[1], count))
    return y


def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> object:
    images, grads = grouped(x, groups), grouped(y, groups)
    taps, windows = images.shape[1] * math.prod(window.size), grads.shape[2]
    for_accuracy, for_threads = len(x) * windows // (_RUN * _TERMS), max(_FEWEST_TOTALS // groups, 2)
    batches = min(max(for_accuracy, for_threads), len(x))
    if windows > _RUN * _TERMS or batches * y.shape[1] * taps * _RUN > _MOST_SUMS:
        return NotImplemented
    parts, totals = min(parts_for(y.size * taps // 4), batches), np.zeros((batches, y.shape[1], taps, _RUN), np.float32)
    _correlate(parts, images, grads, totals, *_rooms(parts, window, images.shape[1], grads.shape[1]))
    found = np.einsum("bftl->ft", totals).reshape(y.shape[1], images.shape[1], *window.size)
    return found if np.isfinite(found).all() else NotImplemented  # a false window's 0 may have met an infinity


@shared
def _convolve(
    part: int,
    parts: int,
    images: Array,
    filters: Array,
    outputs: Array,
    frames: Array,
    all_lines: Array,
    rows: Array,
    output_rows: Array,
    taps: Array,
) -> None:
    if forked(part, parts):
        return
    frame, lines, count = frames[part], all_lines[part], outputs.shape[1]
    for image in portion(part, parts, len(images)):
        move_rows(images[image], frame, rows, True)
        for each in range(count):
            weights = filters[(image * count + each) % len(filters)]
            for start in range(0, lines.shape[1], _RUN):
                total = spread(weights, 0, _RUN)
                for tap in range(len(taps)):
                    total = multiply_add(spread(weights, 1 + tap, _RUN), load(frame, start + taps[tap], _RUN), total)
                store(lines[each], start, total)
        move_rows(outputs[image], lines, output_rows, False)


@shared
def _correlate(
    part: int,
    parts: int,
    images: Array,
    grads: Array,
    totals: Array,
    frames: Array,
    all_lines: Array,
    rows: Array,
    output_rows: Array,
    taps: Array,
) -> None:
    """Add to `totals`, (batches, filters, taps, lanes). Each lane keeps a total of its own."""
    if forked(part, parts):
        return
    frame, lines, count = frames[part], all_lines[part], grads.shape[1]
    for batch in portion(part, parts, len(totals)):
        for image in portion(batch, len(totals), len(images)):
            move_rows(images[image], frame, rows, True)
            move_rows(grads[image], lines, output_rows, True)
            for each in range(count):
                sums, line = totals[batch, (image * count + each) % totals.shape[1]], lines[each]
                for tap in range(len(taps)):
                    total = load(sums, tap * _RUN, _RUN)
                    for start in range(0, len(line), _RUN):
                        total = multiply_add(load(line, start, _RUN), load(frame, start + taps[tap], _RUN), total)
                    store(sums, tap * _RUN, total)
