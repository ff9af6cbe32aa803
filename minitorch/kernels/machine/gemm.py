"""Matrix products and copies for use inside other kernels, where the matrices are small enough to stay in the cache.

A product is made a *tile* at a time: a few rows of a *band* of columns, as many sums as the registers can spare.
Each sum takes its terms in order, so the result does not depend on the size of the registers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from ...backend.arrays import Array
from .compiling import Typed, as_written, inner, instruction, routine
from .matrices import READ, WRITTEN, on_stack
from .simd import NARROW, REGISTER, filled, load, multiply_add, spread, store, store_turned

NO_ROWS = 0  # a `start` cut to this length stands for zeros

_SUMS = 256 if REGISTER == 16 else 64  # in a tile
_MEDIUM = 2 * NARROW  # columns in a band
WIDE = 64 if REGISTER == 16 else _MEDIUM


def multiplier(spacing: types.Type) -> Callable[..., None]:
    """A function for `out = start + x @ y`, which finds `x[row, k]` by `down` and `across`.

    Those two have the type `spacing`: both are distances, or both are tables of positions.
    """
    narrow, medium = _band(NARROW, spacing), _band(_MEDIUM, spacing)
    wide = _band(WIDE, spacing) if WIDE > _MEDIUM else medium

    @inner
    def spaced(x: Array, down: int | Array, across: int | Array, y: Array, start: Array, out: Array) -> None:
        left, width = 0, out.shape[1]
        while width - left >= WIDE:
            left += wide(x, down, across, y, start, out, left)
        while width - left >= _MEDIUM:
            left += medium(x, down, across, y, start, out, left)
        if width - left >= NARROW:
            narrow(x, down, across, y, start, out, left)

    return spaced


@instruction
def _place(typing: object, spacing: types.Type, number: types.Integer) -> Typed:
    """`spacing * number` for a distance, and `spacing[number]` for a table."""

    def emit(context: Any, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        if isinstance(spacing, types.Integer):
            return builder.mul(*args)
        return builder.load(builder.gep(context.make_array(spacing)(context, builder, args[0]).data, [args[1]]))

    return types.intp(spacing, types.intp), emit


def _band(width: int, spacing: types.Type) -> Callable[..., int]:
    """A function that fills in `width` columns from `left` on, and returns how many that is.

    A tile that reaches past the last row repeats that row, and drops the repeats. A `start` of one row serves every
    row, and one of no rows stands for zeros.
    """
    height = min(_SUMS // width, 8)

    def band(x: Array, down: int | Array, across: int | Array, y: Array, start: Array, out: Array, left: int) -> int:
        sums, last = on_stack(height, width), len(out) - 1  # the compiler keeps these sums in registers
        step, line, skip = y.strides[0] // 4, out.strides[0] // 4, start.strides[0] // 4 * (len(start) > 1)
        for top in range(0, len(out), height):
            for row in range(height):
                store(sums, row * width, filled(0, width))
            for k in range(len(y)):
                lanes, column = load(y, k * step + left, width), _place(across, k)
                for row in range(height):
                    factor = spread(x, _place(down, min(top + row, last)) + column, width)
                    store(sums, row * width, multiply_add(factor, lanes, load(sums, row * width, width)))
            for row in range(height):
                if top + row <= last:
                    total = load(sums, row * width, width)
                    if len(start):
                        total = total + load(start, (top + row) * skip + left, width)
                    store(out, (top + row) * line + left, total)
        return width

    band.__qualname__ += f"_{width}_{type(spacing).__name__}"
    return routine(types.intp(READ, spacing, spacing, READ, READ, WRITTEN, types.intp))(band)


@routine(types.none(READ, WRITTEN))
def copy(source: Array, target: Array) -> None:
    """Copy a matrix of any layout into the first rows and columns of one whose rows are contiguous."""
    as_written()
    (rows, columns), line = source.shape, target.strides[0] // 4
    down, across = source.strides[0] // 4, source.strides[1] // 4
    if across == 1 and columns >= NARROW:
        for row in range(rows):
            for column in range(0, columns, NARROW):
                left = min(column, columns - NARROW)
                store(target, row * line + left, load(source, row * down + left, NARROW))
    elif down == 1 and min(rows, columns) >= NARROW:
        is_wide = columns > rows  # rows that lie far apart evict each other, so only a few are open at a time
        for short in range(0, min(rows, columns), NARROW):
            for long in range(0, max(rows, columns), NARROW):
                top, left = (
                    min(short if is_wide else long, rows - NARROW),
                    min(long if is_wide else short, columns - NARROW),
                )
                store_turned(target, top * line + left, source.T, left * across + top)
    else:
        for row in range(rows):
            for column in range(columns):
                store(target, row * line + column, load(source, row * down + column * across, 1))


@inner
def add_run(target: Array, to: int, source: Array, at: int, length: int) -> None:
    """Add `length` neighbouring elements of `source` to as many of `target`."""
    as_written()
    i = 0
    while i + NARROW <= length:
        store(target, to + i, load(target, to + i, NARROW) + load(source, at + i, NARROW))
        i += NARROW
    while i < length:
        store(target, to + i, load(target, to + i, 1) + load(source, at + i, 1))
        i += 1
