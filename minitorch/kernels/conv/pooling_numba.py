"""Max pooling of several rows at once. They are transposed, so that each has a lane, whatever the windows are."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, extremes
from ..machine.compiling import plain
from ..machine.gemm import copy
from ..machine.matrices import submatrix
from ..machine.parallel import forked, parts_for, portion, room_for, shared
from ..machine.simd import NARROW, filled, load, store, where


def window_maxima(rows: Array, table: Array) -> object:
    if not (plain(rows) and rows.dtype.char == "f" and rows.size and table.size):
        return NotImplemented
    least, greatest = extremes(table)
    if least < 0 or greatest >= min(rows.shape[1], 2**24):  # up to which float32 holds each whole number
        return NotImplemented
    (count, length), windows, parts = rows.shape, table.shape[1], parts_for(rows.size)
    values, places = pool.empty((count, windows), rows), pool.empty((count, windows), table)
    room = room_for(parts, (length + 3 * windows, NARROW), cleared=False)
    _maxima(parts, rows, table, table.astype(np.float32), values, places, room)
    return values, places


@shared
def _maxima(
    part: int, parts: int, rows: Array, table: Array, numbers: Array, values: Array, places: Array, room: Array
) -> None:
    """`numbers` is the table in float32."""
    if forked(part, parts):
        return
    length, (taps, windows) = rows.shape[1], table.shape
    pixels, maxima = submatrix(room, (part, 0, 0), length, NARROW), submatrix(room, (part, length, 0), windows, NARROW)
    winners = submatrix(room, (part, length + windows, 0), windows, NARROW)
    by_row = room[part, length + 2 * windows : length + 3 * windows].reshape(NARROW, windows)
    for block in portion(part, parts, (len(rows) - 1) // NARROW + 1):
        top = block * NARROW
        count = min(len(rows) - top, NARROW)
        copy(submatrix(rows, (top, 0), count, length).T, pixels)
        for window in range(windows):
            best, winner = load(pixels, table[0, window] * NARROW, NARROW), filled(numbers[0, window], NARROW)
            for tap in range(1, taps):
                seen = load(pixels, table[tap, window] * NARROW, NARROW)
                wins = where(seen > best, 1, seen != seen)
                best, winner = where(wins, seen, best), where(wins, numbers[tap, window], winner)
            store(maxima, window * NARROW, best + 0)
            store(winners, window * NARROW, winner)
        copy(submatrix(maxima, (0, 0), windows, count).T, submatrix(values, (top, 0), count, windows))
        copy(winners.T, by_row)
        for row in range(count):
            for window in range(windows):
                places[top + row, window] = np.int32(by_row[row, window])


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
