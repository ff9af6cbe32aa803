"""Adding rows to the rows that they name, with no sorting."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array, Shape, contiguous
from ..machine.compiling import plain
from ..machine.parallel import forked, parts_for, shared
from .prefetch import all_below


def add_in_order(total: Array, rows: Array, values: Array) -> object:
    values = contiguous(values)
    if not (total.ndim > 1 and total.size and values.shape == (len(rows), *total.shape[1:]) and plain(total, values)):
        return NotImplemented
    if not (rows.dtype == np.int64 and rows.ndim == 1 and len(rows) and all_below(rows, len(total))):
        return NotImplemented
    _add(parts_for(values.size // 2), total.reshape(len(total), -1), rows, values.reshape(len(rows), -1))
    return None


def row_totals(values: Array, rows: Array, shape: Shape) -> object:
    total = np.zeros(shape, values.dtype)
    return NotImplemented if add_in_order(total, rows, values) is NotImplemented else total


@shared
def _add(part: int, parts: int, total: Array, rows: Array, values: Array) -> None:
    """Each part looks through all the `rows`, for those in its own stretch of `total`."""
    if forked(part, parts):
        return
    first, end = len(total) * part // parts, len(total) * (part + 1) // parts
    for place in range(len(rows)):
        if first <= rows[place] < end:
            row = np.uint64(rows[place])
            for column in range(total.shape[1]):
                total[row, column] += values[place, column]
