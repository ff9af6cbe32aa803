"""A matrix product for use inside other kernels, where the matrices are small enough to stay in the cache."""

from __future__ import annotations

from numba import types

from ...backend.arrays import Array
from .compiling import for_any_layout
from .lanes import WIDTH, load, multiply_add, spread, store, zeros

READ, WRITTEN = (types.Array(types.float32, 2, "A", readonly=readonly) for readonly in (True, False))


def in_lanes(*arrays: Array) -> bool:
    """Whether the rows of these arrays are float32, contiguous, and a whole number of registers long.

    They must also be aligned, and so a whole number of elements apart. A field of NumPy's records may not be.
    """
    return all(
        x.dtype.char == "f" and x.strides[-1] == 4 and x.shape[-1] % WIDTH == 0 and x.flags.aligned for x in arrays
    )


@for_any_layout(READ, READ, WRITTEN, types.boolean)
def multiply(x: Array, y: Array, out: Array, adding: bool) -> None:
    """`out = x @ y`, or `+=` if `adding`. `y` and `out` are `in_lanes`.

    Four rows by sixteen columns are summed in registers. At the edges, the last row or lanes are just done again.
    """
    (rows, depth), width = x.shape, y.shape[1]
    down, across, step, line = x.strides[0] // 4, x.strides[1] // 4, y.strides[0] // 4, out.strides[0] // 4
    for left in range(0, width, 2 * WIDTH):
        right = min(left + WIDTH, width - WIDTH)
        for r0 in range(0, rows, 4):
            r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zeros()
            if adding:
                a0, b0 = load(out, r0 * line + left), load(out, r0 * line + right)
                a1, b1 = load(out, r1 * line + left), load(out, r1 * line + right)
                a2, b2 = load(out, r2 * line + left), load(out, r2 * line + right)
                a3, b3 = load(out, r3 * line + left), load(out, r3 * line + right)
            for k in range(depth):
                a, b = load(y, k * step + left), load(y, k * step + right)
                w0, w1 = spread(x, r0 * down + k * across), spread(x, r1 * down + k * across)
                w2, w3 = spread(x, r2 * down + k * across), spread(x, r3 * down + k * across)
                a0, b0 = multiply_add(w0, a, a0), multiply_add(w0, b, b0)
                a1, b1 = multiply_add(w1, a, a1), multiply_add(w1, b, b1)
                a2, b2 = multiply_add(w2, a, a2), multiply_add(w2, b, b2)
                a3, b3 = multiply_add(w3, a, a3), multiply_add(w3, b, b3)
            for row, a, b in ((r0, a0, b0), (r1, a1, b1), (r2, a2, b2), (r3, a3, b3)):
                store(out, row * line + left, a)
                store(out, row * line + right, b)
