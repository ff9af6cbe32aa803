"""Max pooling in one pass."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from .compiling import compiled, plain


def window_maxima(rows: Array, table: Array) -> object:
    if not plain(rows) or not table.size or table.min() < 0 or table.max() >= rows.shape[1]:
        return NotImplemented
    shape = (len(rows), table.shape[1])
    values, places = pool.empty(shape, rows), pool.empty(shape, table)
    _maxima(rows, table, values, places)
    return values, places


@compiled
def _maxima(rows: Array, table: Array, values: Array, places: Array) -> None:
    """A tap of every window is copied out first, so that comparing is vectorised, with no branch to mispredict."""
    taps, windows = table.shape
    seen = np.empty(windows, rows.dtype)
    for row in range(len(rows)):
        for i in range(windows):
            values[row, i], places[row, i] = rows[row, np.uint64(table[0, i])], table[0, i]
        for tap in range(1, taps):
            for i in range(windows):
                seen[i] = rows[row, np.uint64(table[tap, i])]
            for i in range(windows):
                value, best, place = seen[i], values[row, i], places[row, i]
                wins = (value > best) | (value != value)
                values[row, i] = value if wins else best
                places[row, i] = place + (table[tap, i] - place) * wins


def add_to_places(values: Array, places: Array, length: int) -> object:
    if not plain(values) or values.shape != places.shape:
        return NotImplemented
    rows = pool.empty((len(values), length), values)
    return rows if _add(rows, values, places) else NotImplemented


@compiled
def _add(rows: Array, values: Array, places: Array) -> bool:
    """Whether every place was within its row."""
    for row in range(len(rows)):
        for i in range(rows.shape[1]):
            rows[row, i] = 0
        for i in range(values.shape[1]):
            place = np.uint64(places[row, i])
            if place >= np.uint64(rows.shape[1]):
                return False
            rows[row, place] += values[row, i]
    return True
