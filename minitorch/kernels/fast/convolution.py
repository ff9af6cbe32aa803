"""Convolution without patches: each output is summed in a register, straight from the image.

One sample at a time is copied into a *frame*, which has the padding and stays in the cache. The outputs are cut into
*strips* of eight neighbours in a row. What a tap reads for a strip then lies side by side in the frame, at the strip's
start plus the tap's offset. To keep that true with a stride `s`, a row of the frame has every `s`th pixel together.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape
from ..windows import Window
from .compiling import inner
from .lanes import WIDTH, load, multiply_add, spread, store, zeros
from .threads import forked, parts_for, portion, room_for, shared

_TERMS = 2**13  # the most that go into one running total, to within a sample's
_LARGEST = 4 * _TERMS  # strips in a sample. The rounding of longer totals shows in the fourth digit.
_BATCHES = 8  # at least this many totals are kept, if there are samples enough, so that threads can share them


class _Plan(NamedTuple):
    area: int  # of one channel's frame
    rows: Array  # where each row of the image starts in it
    columns: Array  # where in its row each pixel goes
    taps: Array  # the offset of each tap of each channel
    starts: Array  # of each strip in the frame
    targets: Array  # of each strip in the output. A row's last strip overlaps the one before, so as to be whole.
    fresh: Array  # for each strip's outputs, 0 where they repeat those of the one before, and otherwise 1


@functools.lru_cache(256)
def _plan(window: Window, channels: int) -> _Plan:
    *outer, length = window.framed_lengths
    stride, count = window.stride[-1], window.counts[-1]
    phase = -(-length // stride)

    def in_row(columns: Array) -> Array:
        return np.asarray(columns % stride * phase + columns // stride)

    def row_starts(sizes: Shape, steps: Shape, firsts: Shape) -> Array:
        starts = np.zeros(1, np.int64)
        for length, size, step, first in zip(outer, sizes, steps, firsts):
            starts = np.add.outer(starts * length, np.arange(size) * step + first).ravel()
        return starts * phase * stride

    area, origin = math.prod(outer) * phase * stride, (0,) * len(outer)
    in_window = in_row(np.arange(window.size[-1]) * window.dilation[-1])
    taps = np.add.outer(row_starts(window.size, window.dilation, origin), in_window)
    wanted = np.arange(0, count, WIDTH)
    strips, rows = np.minimum(wanted, count - WIDTH), row_starts(window.counts, window.stride, origin)
    return _Plan(
        area,
        row_starts(window.lengths, (1,) * len(outer), window.padding),
        in_row(np.arange(window.lengths[-1]) + window.padding[-1]),
        np.add.outer(np.arange(channels) * area, taps).ravel(),
        np.add.outer(rows, strips).ravel(),
        np.add.outer(np.arange(len(rows)) * count, strips).ravel(),
        np.tile(np.arange(WIDTH) >= (wanted - strips)[:, None], (len(rows), 1)).astype(np.float32),
    )


def _grouped(images: Array, groups: int) -> Array:
    """As (samples, groups, channels, pixels)."""
    return np.require(images, requirements=["C", "W"]).reshape(len(images), groups, images.shape[1] // groups, -1)


def convolve(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> object:
    if x.shape[1:] != (groups * weight.shape[1], *window.lengths) or weight.shape[2:] != window.size:
        return NotImplemented
    y = pool.empty((len(x), len(weight), *window.counts), x)
    plan, images, outputs = _plan(window, weight.shape[1]), _grouped(x, groups), _grouped(y, groups)
    # A filter's bias comes first. Four filters are worked on at once, so their weights are interleaved.
    filters = np.zeros((groups, -(-outputs.shape[2] // 4) * 4, 1 + len(plan.taps)), np.float32)
    filters[:, : outputs.shape[2], 0] = 0 if bias is None else bias.reshape(groups, -1)
    filters[:, : outputs.shape[2], 1:] = weight.reshape(groups, outputs.shape[2], -1)
    filters = filters.reshape(groups, -1, 4, filters.shape[2]).swapaxes(2, 3).copy()
    parts = parts_for(y.size * len(plan.taps) // WIDTH)
    _convolve(parts, images, filters, outputs, room_for(parts, (images.shape[2], plan.area)), *plan[1:6])
    return y


def filter_gradient(x: Array, y: Array, window: Window, groups: int) -> object:
    if x.shape[2:] != window.lengths or y.shape[2:] != window.counts or len(x) != len(y) or x.dtype != y.dtype:
        return NotImplemented
    if math.prod(window.counts) > _LARGEST * WIDTH:
        return NotImplemented
    images, grads = _grouped(x, groups), _grouped(y, groups)
    plan = _plan(window, images.shape[2])
    batches, padded = min(max(len(x) * len(plan.starts) // _TERMS, _BATCHES), len(x)), -(-grads.shape[2] // 4) * 4
    parts = min(parts_for(y.size * len(plan.taps) // WIDTH), batches)
    terms = np.empty((batches, y.shape[1], len(plan.taps)), np.float32)
    shapes = (images.shape[2], plan.area), (padded, len(plan.starts) * WIDTH), (groups * padded * len(plan.taps), WIDTH)
    _correlate(parts, images, grads, terms, *(room_for(parts, shape) for shape in shapes), *plan[1:])
    return terms.sum(0).reshape(y.shape[1], images.shape[2], *window.size)


@inner
def _fill(frame: Array, image: Array, rows: Array, columns: Array) -> None:
    """Copy each channel of an image into its frame."""
    length = len(columns)
    in_order = length >= WIDTH and columns[length - 1] - columns[0] == length - 1 and columns[1] == columns[0] + 1
    for channel in range(len(image)):
        for row in range(len(rows)):
            source, target = row * length, rows[row]
            if in_order:
                source += channel * image.shape[1]
                target += channel * frame.shape[1] + columns[0]
                for at in range(0, length - WIDTH, WIDTH):
                    store(frame, target + at, load(image, source + at))
                store(frame, target + length - WIDTH, load(image, source + length - WIDTH))
            else:
                for at in range(length):
                    frame[channel, np.uint64(target + columns[at])] = image[channel, np.uint64(source + at)]


@shared
def _convolve(
    part: int,
    parts: int,
    images: Array,
    filters: Array,
    outputs: Array,
    frames: Array,
    rows: Array,
    columns: Array,
    taps: Array,
    starts: Array,
    targets: Array,
) -> None:
    """Two strips by four filters at a time: eight sums, for six loads a tap."""
    if forked(part, parts):
        return
    samples, groups, count, pixels = outputs.shape
    frame = frames[part]
    for image in portion(part, parts, samples * groups):
        _fill(frame, images[image // groups, image % groups], rows, columns)
        for first in range(0, count, 4):
            weights = (image % groups * filters.shape[1] + first // 4) * filters.shape[2] * 4
            for strip in range(0, len(starts), 2):
                other = min(strip + 1, len(starts) - 1)
                left, right = starts[strip], starts[other]
                a0 = b0 = spread(filters, weights)
                a1 = b1 = spread(filters, weights + 1)
                a2 = b2 = spread(filters, weights + 2)
                a3 = b3 = spread(filters, weights + 3)
                for tap in range(len(taps)):
                    a, b, at = load(frame, left + taps[tap]), load(frame, right + taps[tap]), weights + 4 * tap + 4
                    w0, w1 = spread(filters, at), spread(filters, at + 1)
                    w2, w3 = spread(filters, at + 2), spread(filters, at + 3)
                    a0, b0 = multiply_add(w0, a, a0), multiply_add(w0, b, b0)
                    a1, b1 = multiply_add(w1, a, a1), multiply_add(w1, b, b1)
                    a2, b2 = multiply_add(w2, a, a2), multiply_add(w2, b, b2)
                    a3, b3 = multiply_add(w3, a, a3), multiply_add(w3, b, b3)
                # Filters past the last are stored in its place, and then overwritten by it.
                for offset, a, b in ((3, a3, b3), (2, a2, b2), (1, a1, b1), (0, a0, b0)):
                    at = (image * count + min(first + offset, count - 1)) * pixels
                    store(outputs, at + targets[strip], a)
                    store(outputs, at + targets[other], b)


@shared
def _correlate(
    part: int,
    parts: int,
    images: Array,
    grads: Array,
    terms: Array,
    frames: Array,
    all_strips: Array,
    all_totals: Array,
    rows: Array,
    columns: Array,
    taps: Array,
    starts: Array,
    targets: Array,
    fresh: Array,
) -> None:
    """Fill in the gradient from each batch of samples. Each lane keeps a total of its own until the batch ends."""
    if forked(part, parts):
        return
    samples, groups, count, pixels = grads.shape
    frame, strips, totals, padded = frames[part], all_strips[part], all_totals[part], (count + 3) // 4 * 4
    for batch in portion(part, parts, len(terms)):
        for image in range(samples * batch // len(terms) * groups, samples * (batch + 1) // len(terms) * groups):
            _fill(frame, images[image // groups, image % groups], rows, columns)
            for each in range(count):
                for strip in range(len(starts)):
                    found = load(grads, (image * count + each) * pixels + targets[strip])
                    at = ((each // 4 * len(starts) + strip) * 4 + each % 4) * WIDTH
                    store(strips, at, multiply_add(found, load(fresh, strip * WIDTH), zeros()))
            _add_products(totals[image % groups * padded * len(taps) :], frame, strips, count, taps, starts)
        for each in range(groups * count):
            for tap in range(len(taps)):
                row, total = (each // count * padded + each % count) * len(taps) + tap, np.float32(0)
                for lane in range(WIDTH):
                    total += totals[row, lane]
                terms[batch, each, tap] = total
                store(totals, row * WIDTH, zeros())


@inner
def _add_products(totals: Array, frame: Array, strips: Array, filters: int, taps: Array, starts: Array) -> None:
    """Two taps by four filters at a time."""
    step = len(taps) * WIDTH  # from one filter's totals to the next's
    for first in range(0, filters, 4):
        for tap in range(0, len(taps), 2):
            other = min(tap + 1, len(taps) - 1)
            left, right, p, q = taps[tap], taps[other], first * step + tap * WIDTH, first * step + other * WIDTH
            a0, b0 = load(totals, p), load(totals, q)
            a1, b1 = load(totals, p + step), load(totals, q + step)
            a2, b2 = load(totals, p + 2 * step), load(totals, q + 2 * step)
            a3, b3 = load(totals, p + 3 * step), load(totals, q + 3 * step)
            for strip in range(len(starts)):
                a, b = load(frame, left + starts[strip]), load(frame, right + starts[strip])
                at = (first * len(starts) + 4 * strip) * WIDTH
                g0, g1 = load(strips, at), load(strips, at + WIDTH)
                g2, g3 = load(strips, at + 2 * WIDTH), load(strips, at + 3 * WIDTH)
                a0, b0 = multiply_add(g0, a, a0), multiply_add(g0, b, b0)
                a1, b1 = multiply_add(g1, a, a1), multiply_add(g1, b, b1)
                a2, b2 = multiply_add(g2, a, a2), multiply_add(g2, b, b2)
                a3, b3 = multiply_add(g3, a, a3), multiply_add(g3, b, b3)
            for offset, a, b in ((0, a0, b0), (1, a1, b1), (2, a2, b2), (3, a3, b3)):
                store(totals, p + offset * step, a)
                store(totals, q + offset * step, b)
