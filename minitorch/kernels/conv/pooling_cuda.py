"""Max pooling, without a copy of what each window sees."""

from __future__ import annotations

from ...backend.arrays import Array
from ..machine.launching import blank, each, launch


def window_maxima(rows: Array, table: Array) -> object:
    values, places = (blank(like, len(rows), table.shape[1]) for like in (rows, table))
    sizes = rows.shape[1], *table.shape, values.size
    started = launch("conv/pooling.cu", "window_maxima", each(values.size), rows, table, values, places, *sizes)
    return (values, places) if started else NotImplemented
