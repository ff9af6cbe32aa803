"""The product of two matrices, for use inside other kernels. Importing it compiles it, so it has a file to itself."""

from __future__ import annotations

from numba import types

from ...backend.arrays import Array
from .compiling import routine
from .gemm import multiplier
from .matrices import READ, WRITTEN, rows_of

_evenly_spaced = multiplier(types.intp)


@routine(types.none(READ, READ, READ, WRITTEN))
def multiply(x: Array, y: Array, start: Array, out: Array) -> None:
    """`out = start + x @ y`. All but `x` are `in_lanes`. `start` may be `out`, or have one row, or `NO_ROWS`."""
    _evenly_spaced(x, x.strides[0] // 4, x.strides[1] // 4, rows_of(y, 0, x.shape[1]), start, out)
