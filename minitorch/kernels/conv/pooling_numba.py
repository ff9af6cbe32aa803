"""Max pooling in one pass."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import plain
from ..machine.parallel import forked, parts_for, portion, room_for, shared


def window_maxima(rows: Array, table: Array) -> object:
    if not plain(rows) or not table.size or table.min() < 0 or table.max() >= min(rows.shape[1], 2**32):
        return NotImplemented
    shape = (len(rows), table.shape[1])
    values, places = pool.empty(shape, rows), pool.empty(shape, table)
    parts = parts_for(rows.size)
    room = room_for(parts, (2, shape[1]), rows.dtype), room_for(parts, shape[1:], np.uint32)
    _maxima(parts, rows, table.astype(np.uint32), values, places, *room)
    return values, places


@shared
def _maxima(
    part: int, parts: int, rows: Array, table: Array, values: Array, places: Array, numbers: Array, indices: Array
) -> None:
    """A tap of every window is copied out first, so that comparing is vectorised, with no branch to mispredict."""
    if forked(part, parts):
        return
    taps, windows = table.shape
    seen, best, winners = numbers[part, 0], numbers[part, 1], indices[part]
    for row in portion(part, parts, len(rows)):
        for i in range(windows):
            best[i], winners[i] = rows[row, table[0, i]], table[0, i]
        for tap in range(1, taps):
            for i in range(windows):
                seen[i] = rows[row, table[tap, i]]
            for i in range(windows):
                wins = (seen[i] > best[i]) | (seen[i] != seen[i])
                value, place, old_value, old_place = seen[i], table[tap, i], best[i], winners[i]
                best[i], winners[i] = value if wins else old_value, place if wins else old_place
        for i in range(windows):
            values[row, i], places[row, i] = best[i] + np.float32(0), winners[i]


def add_to_places(values: Array, places: Array, length: int) -> object:
    if not plain(values) or values.shape != places.shape:
        return NotImplemented
    rows, strayed = pool.empty((len(values), length), values), np.zeros(1, bool)
    _add(parts_for(rows.size), rows, values, places, strayed)
    return NotImplemented if strayed[0] else rows


@shared
def _add(part: int, parts: int, rows: Array, values: Array, places: Array, strayed: Array) -> None:
    if forked(part, parts):
        return
    for row in portion(part, parts, len(rows)):
        for i in range(rows.shape[1]):
            rows[row, i] = 0
        for i in range(values.shape[1]):
            place = np.uint64(places[row, i])
            if place >= np.uint64(rows.shape[1]):
                strayed[0] = True
                return
            rows[row, place] += values[row, i]
