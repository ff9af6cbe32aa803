"""The product of two matrices of any size and layout, for use inside other kernels. Importing it compiles it."""

from __future__ import annotations

from numba import types

from ...backend.arrays import Array
from .compiling import routine
from .gemm import WIDE, copy
from .matrices import READ, WRITTEN, on_stack, submatrix
from .simd import NARROW
from .small_gemm import multiply

_DEPTH = 256  # of a panel: the piece of one band of the right-hand matrix that a thread copies, to have it close


@routine(types.none(READ, READ, READ, WRITTEN))
def product_by_panels(x: Array, y: Array, start: Array, out: Array) -> None:
    """`out = start + x @ y`, on one thread."""
    panel, left, (rows, width) = on_stack(_DEPTH, WIDE), 0, out.shape
    while left < width:
        left = min(left, width - NARROW)  # the last few columns are done along with some that are done already
        columns = min((width - left) // NARROW * NARROW, WIDE)
        sums, shifts = submatrix(out, (0, left), rows, columns), submatrix(start, (0, left), len(start), columns)
        for top in range(0, len(y), _DEPTH):
            depth = min(len(y) - top, _DEPTH)
            copy(submatrix(y, (top, left), depth, columns), panel)
            multiply(submatrix(x, (0, top), rows, depth), panel, sums if top else shifts, sums)
        left += columns
