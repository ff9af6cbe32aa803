"""Segments walked by plain loops, with no arrays of positions in between.

Each function leaves indices that are out of range to its reference.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import compiled, plain
from ..machine.parallel import forked, parts_for, portion, shared
from .prefetch import AHEAD, all_below, prefetch_row

_DIGIT, _PLACE = 11, 31  # bits


def _indices(*vectors: Array) -> bool:
    return all(x.dtype == np.int64 and x.ndim == 1 for x in vectors)


@compiled
def _ascend(splits: Array, total: int) -> bool:
    """Whether the splits never fall, and stay from 0 to `total`."""
    falls = 0
    for i in range(len(splits) - 1):
        falls += splits[i + 1] < splits[i]
    return bool(len(splits) > 0 and falls == 0 and splits[0] >= 0 and splits[-1] <= total)


def sum_rows(table: Array, rows: Array | None, splits: Array, weights: Array | None = None) -> object:
    # NumPy adds single numbers pairwise, which is more exact than a loop, and quick already.
    if not plain(table) or table.size <= len(table) or not _indices(splits, splits if rows is None else rows):
        return NotImplemented
    if not _ascend(splits, count := len(table if rows is None else rows)):
        return NotImplemented
    if rows is not None and not all_below(rows, len(table)):
        return NotImplemented
    if weights is not None and (weights.dtype, weights.shape) != (table.dtype, (count,)):
        return NotImplemented
    out, width = pool.empty((len(splits) - 1, *table.shape[1:]), table), table.size // len(table)
    _sum(parts_for(count * width), table.reshape(-1, width), rows, splits, weights, out.reshape(-1, width))
    return out


@shared
def _sum(
    part: int, parts: int, table: Array, rows: Array | None, splits: Array, weights: Array | None, out: Array
) -> None:
    if forked(part, parts):
        return
    for segment in portion(part, parts, len(out)):
        total = out[segment]
        for column in range(len(total)):
            total[column] = 0
        for place in range(splits[segment], splits[segment + 1]):
            if rows is None:
                row = table[place]
            else:
                row = table[rows[place]]
                prefetch_row(table, rows[min(place + AHEAD, len(rows) - 1)])
            if weights is None:
                for column in range(len(total)):
                    total[column] += row[column]
            else:
                weight = weights[place]
                for column in range(len(total)):
                    total[column] += row[column] * weight


def first_extremes(table: Array, splits: Array, largest: bool) -> object:
    if not plain(table) or not table.size or not _indices(splits) or not _cover(splits, len(table)):
        return NotImplemented
    out, width = pool.empty((len(splits) - 1, *table.shape[1:]), splits), table.size // len(table)
    sign = table.dtype.type(1 if largest else -1)
    _first_maxima(table.reshape(-1, width), splits, sign, np.empty(width, table.dtype), out.reshape(-1, width))
    return out


@compiled
def _first_maxima(table: Array, splits: Array, sign: float, best: Array, out: Array) -> None:
    """Those of `sign * table`. A NaN beats any number."""
    for segment in range(len(out)):
        winners, start = out[segment], splits[segment]
        for column in range(len(best)):
            best[column], winners[column] = -np.inf, 0 if splits[segment + 1] > start else -1
        for place in range(start, splits[segment + 1]):
            row = table[place]
            for column in range(len(best)):
                x, leader = sign * row[column], best[column]
                wins = (x > leader) | ((x != x) & (leader == leader))
                best[column], winners[column] = x if wins else leader, place - start if wins else winners[column]


def group(ids: Array) -> object:
    if not _indices(ids) or not 0 < len(ids) < 2**_PLACE or not all_below(ids, 2**32):
        return NotImplemented
    order, other, distinct, splits = (pool.empty((len(ids) + extra,), ids) for extra in (0, 0, 0, 1))
    count = _group(ids, order, other, distinct, splits)
    return distinct[:count], order, splits[: count + 1]


@compiled
def _group(ids: Array, order: Array, other: Array, distinct: Array, splits: Array) -> int:
    """A radix sort: count by the lowest digit, then by the next, and so on. Returns the number of distinct ids.

    What is sorted is a key, which holds an id in its high bits and the id's place in its low ones.
    """
    highest, starts = 0, np.empty(2**_DIGIT, np.int64)
    for place in range(len(ids)):
        order[place], highest = (ids[place] << _PLACE) | place, max(highest, ids[place])
    source, target, shift = order, other, _PLACE
    while highest:
        starts[:] = 0
        for key in source:
            starts[(key >> shift) & (2**_DIGIT - 1)] += 1
        start = 0
        for digit in range(len(starts)):
            starts[digit], start = start, start + starts[digit]
        for key in source:
            digit = (key >> shift) & (2**_DIGIT - 1)
            target[np.uint64(starts[digit])] = key
            starts[digit] += 1
        source, target, shift, highest = target, source, shift + _DIGIT, highest >> _DIGIT
    count, previous = 0, -1
    for place in range(len(ids)):
        each, order[place] = source[place] >> _PLACE, source[place] & (2**_PLACE - 1)
        distinct[count], splits[count] = each, place  # to be overwritten unless the id is new, which spares a branch
        count, previous = count + (each != previous), each
    splits[count] = len(ids)
    return count


def walk(splits: Array, total: int, starts: Array, step: int = 1) -> object:
    if not _indices(splits, starts) or len(starts) != len(splits) - 1 or not _cover(splits, total):
        return NotImplemented
    positions = pool.empty((total,), splits)
    _walk(splits, starts, step, positions)
    return positions


def _cover(splits: Array, total: int) -> bool:
    return bool(_ascend(splits, total) and splits[0] == 0 and splits[-1] == total)


@compiled
def _walk(splits: Array, starts: Array, step: int, positions: Array) -> None:
    for segment in range(len(starts)):
        position = starts[segment]
        for place in range(splits[segment], splits[segment + 1]):
            positions[place] = position
            position += step


def repeat_rows(table: Array, splits: Array, total: int) -> object:
    if not plain(table) or not table.size or not _indices(splits) or len(table) != len(splits) - 1:
        return NotImplemented
    if not _cover(splits, total):
        return NotImplemented
    out, width = pool.empty((total, *table.shape[1:]), table), table.size // len(table)
    _repeat(table.reshape(-1, width), splits, out.reshape(-1, width))
    return out


@compiled
def _repeat(table: Array, splits: Array, out: Array) -> None:
    for segment in range(len(table)):
        for place in range(splits[segment], splits[segment + 1]):
            for column in range(table.shape[1]):
                out[place, column] = table[segment, column]


def pad_rows(table: Array, splits: Array, width: int, filling: Any) -> object:
    if table.dtype.char not in "fdilq" or not (table.size and table.flags.c_contiguous and _indices(splits)):
        return NotImplemented
    if not _cover(splits, len(table)) or np.diff(splits).max() > width:
        return NotImplemented
    out = pool.empty((len(splits) - 1, width, *table.shape[1:]), table)
    row_size, filling = table.size // len(table), table.dtype.type(filling)
    _pad(parts_for(out.size), table.ravel(), splits, row_size, filling, out.reshape(len(out), -1))
    return out


@shared
def _pad(part: int, parts: int, numbers: Array, splits: Array, row_size: int, filling: Any, out: Array) -> None:
    if forked(part, parts):
        return
    for segment in portion(part, parts, len(out)):
        source, target = numbers[splits[segment] * row_size : splits[segment + 1] * row_size], out[segment]
        target[:] = filling
        for place in range(len(source)):
            target[place] = source[place]
