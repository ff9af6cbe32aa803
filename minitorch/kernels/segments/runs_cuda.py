"""Sums and extremes of segments, without a copy of the rows that they gather."""

from __future__ import annotations

import math

import numpy as np

from ...backend.arrays import Array
from ..machine.launching import C_TYPES, blank, each, launch

_LONGEST = 2**10  # mean length of a segment. Beyond it, the reference's thread for each element does better.


def _reduced(
    name: str, length: int, splits: Array, inputs: tuple[Array, *tuple[Array | None, ...]], *settings: float
) -> object:
    table, count = inputs[0], len(splits) - 1
    if length > _LONGEST * count:
        return NotImplemented
    out, width = blank(table, count, *table.shape[1:]), math.prod(table.shape[1:])
    started = launch("segments/runs.cu", name, each(out.size), *inputs, out, *settings, width, out.size)
    return out if started else NotImplemented


def sum_rows(table: Array, rows: Array | None, splits: Array, weights: Array | None = None) -> object:
    return _reduced("sum_rows", len(table if rows is None else rows), splits, (table, rows, splits, weights))


def extreme_rows(table: Array, splits: Array, largest: bool) -> object:
    if table.dtype.char not in C_TYPES:
        return NotImplemented
    sign = 1 if largest else -1
    return _reduced("extreme_rows", len(table), splits, (table, splits), sign, -sign * np.finfo(table.dtype).max)
