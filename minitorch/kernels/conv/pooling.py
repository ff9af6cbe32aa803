"""Max pooling, for windows of any shape.

An image is a row here: its positions are flat. A `table` of (taps, windows) lists the positions that each window
reads, in order. A window with fewer taps than the others repeats some.
"""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, add_at
from ...backend.devices import on_host
from ..dispatch import kernel

_CACHED = 2**17  # elements


def _flat(places: Array, length: int) -> Array:
    """Positions within each row, as positions in all the rows laid end to end."""
    flat: Array = places + np.arange(len(places), like=places)[:, None] * length
    return flat


@kernel(numba=".pooling_numba", cuda=".pooling_cuda")
def window_maxima(rows: Array, table: Array) -> tuple[Array, Array]:
    """The greatest value in each window of each row, and its position: the first of equals, or the last NaN."""
    shape, length = (len(rows), table.shape[1]), rows.shape[1]
    values, places = pool.empty(shape, rows), pool.empty(shape, table)
    # `argmax` over a few taps is slow. So a maximum bids `length - position`, a NaN bids `length + position`,
    # and the highest bid wins.
    positions = table.astype(np.min_scalar_type(-2 * length))[..., None]
    step = max((_CACHED if on_host(rows) else 2**27) // max(table.size, 1), 1)
    for start in range(0, len(rows), step):
        chunk = slice(start, start + step)
        seen = rows[chunk].T.take(table, axis=0)
        best = seen.max(0)
        bids = (seen == best) * (length - positions)
        if not on_host(best) or (best != best).any():
            bids += (seen != seen) * (length + positions)
        values[chunk], places[chunk] = best.T + 0, abs(bids.max(0) - length).T  # -0 + 0 is 0, whichever zero won
    return values, places


def take_places(rows: Array, places: Array) -> Array:
    """`rows[r, places[r, i]]`."""
    return rows.take(_flat(places, rows.shape[1]))


@kernel(numba=".pooling_numba")
def add_to_places(values: Array, places: Array, length: int) -> Array:
    """Rows of zeros with `rows[r, places[r, i]] += values[r, i]`."""
    rows = pool.empty((len(values), length), values)
    rows.fill(0)
    add_at(rows.ravel(), (_flat(places, length).ravel(),), values.ravel())
    return rows
