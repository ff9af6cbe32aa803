"""Drawing dropout's mask, and applying it."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ...backend.devices import device_of, move
from ...backend.stream import Stream
from ..dispatch import kernel


@kernel(numba=".dropout_numba")
def flip_coins(flips: Array, stream: Stream, p: float) -> None:
    """Fill a vector with the stream's next draws, each true with probability `p`."""
    flips[:] = move(stream.bernoulli(len(flips), p), device_of(flips))


@kernel(numba=".dropout_numba")
def keep(x: Array, kept: Array, scale: float) -> Array:
    """`x * kept * scale`. The mask broadcasts to the shape of `x`."""
    out: Array = np.multiply(x, kept, out=pool.empty(x.shape, x) if x.ndim and x.flags.c_contiguous else None)
    out *= scale
    return out
