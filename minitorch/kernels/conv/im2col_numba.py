"""Copying patches in runs that are too short for NumPy to be quick on.

The loops count in unsigned integers: with no negative index to wrap around, they are vectorised.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from ...backend.arrays import Array, Shape
from ...backend.caching import remembered
from ..machine.compiling import compiled, plain
from .im2col import Window


def copy_images(target: Array, source: Array) -> object:
    if target.shape != source.shape or not target.size:
        return NotImplemented
    lanes = target.shape[-1]
    if plain(target, apart := source.swapaxes(0, -1)) and len(target) == 1:
        _copy_lanes(target.reshape(-1, lanes).T, apart.reshape(lanes, -1))
    elif plain(source, apart := target.swapaxes(0, -1)) and len(target) == 1:
        _copy_lanes(apart.reshape(lanes, -1), source.reshape(-1, lanes).T)
    else:
        return NotImplemented
    return None


@compiled
def _copy_lanes(target: Array, source: Array) -> None:
    """Four lanes at a time, in tiles. Samples often lie a power of two apart, and more would evict each other."""
    rows, columns = target.shape
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for start in range(0, columns, 128):
        first, last = np.uint64(start), np.uint64(min(start + 128, columns))
        for quarter in range(rows // 4):
            i = np.uint64(4 * quarter)
            for j in range(first, last):
                target[i, j], target[i + one, j] = source[i, j], source[i + one, j]
                target[i + two, j], target[i + three, j] = source[i + two, j], source[i + three, j]
        for row in range(rows - rows % 4, rows):
            for j in range(first, last):
                target[row, j] = source[row, j]


@remembered(256, when=lambda window, rows, _: math.prod((*window.size, len(rows), *window.counts[1:-1])) <= 2**14)
def _runs(window: Window, rows: range, lengths: Shape) -> tuple[Array, int, int, int] | None:
    """Where each run of patch elements starts in a plane of the frame, their count, the step and the lanes.

    A run goes along the last dimension. There are none if one would leave the plane.
    """
    steps = [math.prod(lengths[axis + 1 :]) for axis in range(len(window.size))]
    windows = [rows, *map(range, window.counts[1:])]
    offsets = [np.arange(size) * dilation * step for size, dilation, step in zip(window.size, window.dilation, steps)]
    offsets += [np.array(along) * stride * step for along, stride, step in zip(windows, window.stride, steps)]
    starts = functools.reduce(np.add.outer, offsets[:-1]).ravel() + offsets[-1][0]
    count, lanes = len(windows[-1]), lengths[-1]
    step = window.stride[-1] * lanes
    if starts.min() < 0 or step < 1 or starts.max() + (count - 1) * step + lanes > math.prod(lengths):
        return None
    return (starts, count * lanes, 1, 1) if step == lanes else (starts, count, step, lanes)


def _over_runs(loop: Callable[..., None], frame: Array, values: Array, window: Window, rows: range) -> object:
    runs = _runs(window, rows, frame.shape[2:]) if plain(frame, values) and frame.size else None
    planes = frame.shape[0] * frame.shape[1]
    if runs is None or values.size != planes * len(runs[0]) * runs[1] * runs[3]:
        return NotImplemented
    loop(frame.reshape(planes, -1), values.reshape(planes, len(runs[0]), -1), runs[0], *map(np.uint64, runs[1:]))
    return None


def read_patches(frame: Array, values: Array, window: Window, rows: range) -> object:
    return _over_runs(_read, frame, values, window, rows)


def add_patches(frame: Array, values: Array, window: Window, rows: range) -> object:
    return _over_runs(_add, frame, values, window, rows)


@compiled
def _read(frame: Array, values: Array, starts: Array, count: int, step: int, lanes: int) -> None:
    for plane in range(len(frame)):
        for run in range(len(starts)):
            start = np.uint64(starts[run])
            if step == 1:
                for i in range(count):
                    values[plane, run, i] = frame[plane, start + i]
            elif lanes == 1:
                for i in range(count):
                    values[plane, run, i] = frame[plane, start + i * step]
            else:
                for i in range(count):
                    for lane in range(lanes):
                        values[plane, run, i * lanes + lane] = frame[plane, start + i * step + lane]


@compiled
def _add(frame: Array, values: Array, starts: Array, count: int, step: int, lanes: int) -> None:
    for plane in range(len(frame)):
        for run in range(len(starts)):
            start = np.uint64(starts[run])
            if step == 1:
                for i in range(count):
                    frame[plane, start + i] += values[plane, run, i]
            elif lanes == 1:
                for i in range(count):
                    frame[plane, start + i * step] += values[plane, run, i]
            else:
                for i in range(count):
                    for lane in range(lanes):
                        frame[plane, start + i * step + lane] += values[plane, run, i * lanes + lane]
