"""A *frame* is a copy of one sample with its padding. Each thread has its own, and a small one stays in the cache.

What a tap of a window reads lies at the window's start plus the tap's offset, whatever the stride and the dilation.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import types

from ...backend.arrays import Array, Shape
from ...backend.caching import remembered
from ..machine.compiling import as_written, routine
from ..machine.gemm import multiplier
from ..machine.matrices import WRITTEN
from ..machine.parallel import parts_for
from ..machine.simd import NARROW, load, store
from .im2col import Window

TABLE = types.intp[::1]

multiply_patches = multiplier(TABLE)

_MOST = 2**24  # elements in all the frames but the first


class Plan(NamedTuple):
    area: int  # of one channel's frame
    rows: Array  # where each row of the image starts in it
    starts: Array  # of each window
    taps: Array  # the offset of each tap of each channel


@remembered(64, when=lambda window, channels: math.prod(window.counts) <= 2**16)
def plan_for(window: Window, channels: int) -> Plan:
    """Only small plans are remembered, since one has an entry for each window."""
    lengths = window.framed_lengths
    area = math.prod(lengths) | 16  # never a multiple of 32, or the channels would crowd into a part of the cache

    def grid(counts: Shape, steps: Shape, firsts: Shape) -> Array:
        places = np.zeros(1, np.intp)
        for length, count, step, first in zip(lengths, counts, steps, firsts):
            places = np.add.outer(places * length, np.arange(count) * step + first).ravel()
        return places

    origin = (0,) * len(lengths)
    return Plan(
        area,
        grid((*window.lengths[:-1], 1), (1,) * len(lengths), window.padding),
        grid(window.counts, window.stride, origin),
        np.add.outer(np.arange(channels) * area, grid(window.size, window.dilation, origin)).ravel(),
    )


def parts_with_frames(size: int, window: Window, channels: int) -> int:
    """`parts_for(size)`, or fewer where their frames would take too much memory."""
    return min(parts_for(size), _MOST // (channels * math.prod(window.framed_lengths)) + 1)


def grouped(images: Array, groups: int) -> Array:
    """As (samples * groups, channels, pixels)."""
    whole = images if images.flags.carray else images.copy()
    return whole.reshape(len(images) * groups, images.shape[1] // groups, -1)


@routine(types.none(WRITTEN, WRITTEN, TABLE, types.boolean))
def move_rows(image: Array, frame: Array, rows: Array, inward: bool) -> None:
    """Copy each channel of an image into its frame, or else out of it."""
    as_written()
    length = image.shape[1] // len(rows)
    source, target = (image, frame) if inward else (frame, image)
    for channel in range(len(image)):
        for row in range(len(rows)):
            packed, framed = channel * image.shape[1] + row * length, channel * frame.shape[1] + rows[row]
            at, to = (packed, framed) if inward else (framed, packed)
            if length >= NARROW:
                for i in range(0, length - NARROW, NARROW):
                    store(target, to + i, load(source, at + i, NARROW))
                store(target, to + length - NARROW, load(source, at + length - NARROW, NARROW))
            else:
                for i in range(length):
                    store(target, to + i, load(source, at + i, 1))
