"""Segments walked by plain loops, with no arrays of positions in between.

Each function leaves indices that are out of range to its reference.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from .compiling import compiled, plain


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
    if rows is not None and len(rows) and not 0 <= rows.min() <= rows.max() < len(table):
        return NotImplemented
    if weights is not None and (weights.dtype, weights.shape) != (table.dtype, (count,)):
        return NotImplemented
    out, width = pool.empty((len(splits) - 1, *table.shape[1:]), table), table.size // len(table)
    _sum(table.reshape(-1, width), rows, splits, weights, out.reshape(-1, width))
    return out


@compiled
def _sum(table: Array, rows: Array | None, splits: Array, weights: Array | None, out: Array) -> None:
    for segment in range(len(out)):
        place, stop = splits[segment], splits[segment + 1]
        for column in range(out.shape[1]):
            out[segment, column] = 0
        while place + 4 <= stop:  # four at a time, so that the waits for their memory overlap
            if rows is None:
                a, b, c, d = place, place + 1, place + 2, place + 3
            else:
                a, b, c, d = rows[place], rows[place + 1], rows[place + 2], rows[place + 3]
            p, q = _weight(weights, place), _weight(weights, place + 1)
            r, s = _weight(weights, place + 2), _weight(weights, place + 3)
            for column in range(out.shape[1]):
                total = out[segment, column] + table[a, column] * p + table[b, column] * q
                out[segment, column] = total + table[c, column] * r + table[d, column] * s
            place += 4
        for rest in range(place, stop):
            row, weight = rest if rows is None else rows[rest], _weight(weights, rest)
            for column in range(out.shape[1]):
                out[segment, column] += table[row, column] * weight


@compiled
def _weight(weights: Array | None, place: int) -> Any:
    if weights is None:
        return np.float32(1)  # known when compiling, so it costs nothing
    return weights[place]


def group(ids: Array) -> object:
    """A counting sort, which pays while there are no more possible ids than a few for each one given."""
    if not _indices(ids) or not len(ids) or ids.min() < 0 or (largest := int(ids.max())) > 4 * len(ids):
        return NotImplemented
    ends, order = np.zeros(largest + 2, np.int64), pool.empty(ids.shape, ids)
    _sort_by_counting(ids, ends[1:], order)
    distinct = np.flatnonzero(ends[1:] > ends[:-1])
    return distinct, order, np.append(ends[distinct], len(ids))


@compiled
def _sort_by_counting(ids: Array, ends: Array, order: Array) -> None:
    for each in ids:
        ends[each] += 1
    start = 0
    for each in range(len(ends)):
        ends[each], start = start, start + ends[each]
    for place, each in enumerate(ids):
        order[ends[each]] = place
        ends[each] += 1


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
    _pad(table.ravel(), splits, table.size // len(table), table.dtype.type(filling), out.reshape(len(out), -1))
    return out


@compiled
def _pad(numbers: Array, splits: Array, row_size: int, filling: Any, out: Array) -> None:
    for segment in range(len(out)):
        source, target = numbers[splits[segment] * row_size : splits[segment + 1] * row_size], out[segment]
        target[:] = filling
        for place in range(len(source)):
            target[place] = source[place]
