"""Matrix products and sums, in the native loop."""

from __future__ import annotations

from numba import types

from ...backend.arrays import Array
from ..machine.compiling import inner, routine
from ..machine.gemm import WIDE, copy
from ..machine.matrices import on_stack, submatrix
from ..machine.panels import product_by_panels
from ..machine.parallel import portion
from ..machine.simd import NARROW, filled, load, store
from ..machine.small_gemm import multiply
from .addresses import WORD, floats, matrix, operand, words
from .table import LANES

_SHARE = types.none(types.intp, types.intp, types.intp, types.intp)
_PIECE = 256  # rows or terms, of a narrow product
_IN_CACHE = 2**12  # elements of a right-hand matrix that is not worth copying


@inner
def _narrow_product(x: Array, y: Array, bias: Array, out: Array) -> None:
    """`out = bias + x @ y` for fewer columns than a band has. They are made up to one with zeros."""
    panel, sums = on_stack(_PIECE, NARROW), on_stack(_PIECE, NARROW)
    for first in range(0, len(out), _PIECE):
        rows = sums[: len(out) - first]
        for row in range(len(rows)):
            store(sums, row * NARROW, filled(0, NARROW))
        for top in range(0, len(y), _PIECE):
            for row in range(min(len(y) - top, _PIECE)):
                store(panel, row * NARROW, filled(0, NARROW))
            copy(y[top : top + _PIECE], panel)
            multiply(x[first : first + _PIECE, top : top + _PIECE], panel, rows, rows)
        for column in range(out.shape[1]):
            shift = bias[0, column] if len(bias) else sums.dtype.type(0)
            for row in range(len(rows)):
                out[first + row, column] = rows[row, column] + shift


@routine(_SHARE)
def product(part: int, parts: int, at: int, arrays: int) -> None:
    """The parts share out the rows of the whole stack, or the columns of one wide product, so that each copies less."""
    out, x, y = operand(at, arrays), operand(at + 2 * WORD, arrays), operand(at + 4 * WORD, arrays)
    shift, sizes, x_step, y_step = (
        operand(at + 6 * WORD, arrays),
        words(at + 8 * WORD),
        words(at + 13 * WORD),
        words(at + 17 * WORD),
    )
    rows, depth, columns = sizes[2], sizes[3], sizes[4]
    starts = words(at + 21 * WORD)[0]  # none, one for all the rows, or one for each
    bias = matrix(shift, (starts, columns), (4 * columns, 4))
    if sizes[0] * sizes[1] == 1 and columns >= max(rows, parts * WIDE) and depth * columns > _IN_CACHE:
        bands = portion(part, parts, columns // NARROW)
        first, end = bands.start * NARROW, columns if part == parts - 1 else bands.stop * NARROW
        left, right = (
            matrix(x, (rows, depth), (x_step[2], x_step[3])),
            matrix(y, (depth, columns), (y_step[2], y_step[3])),
        )
        result = matrix(out, (rows, columns), (4 * columns, 4))
        corner, width = (0, first), end - first
        right, bias = submatrix(right, corner, depth, width), submatrix(bias, corner, starts, width)
        product_by_panels(left, right, bias, submatrix(result, corner, rows, width))
        return
    mine = portion(part, parts, sizes[0] * sizes[1] * rows)
    done = mine.start
    while done < mine.stop:
        number, first = done // rows, done % rows
        i, j, count = number // sizes[1], number % sizes[1], min(rows - first, mine.stop - done)
        left = matrix(x + i * x_step[0] + j * x_step[1] + first * x_step[2], (count, depth), (x_step[2], x_step[3]))
        right = matrix(y + i * y_step[0] + j * y_step[1], (depth, columns), (y_step[2], y_step[3]))
        result = matrix(out + 4 * done * columns, (count, columns), (4 * columns, 4))
        if starts > 1:
            bias = matrix(shift + 4 * done * columns, (count, columns), (4 * columns, 4))
        if columns < NARROW:
            _narrow_product(left, right, bias, result)
        elif y_step[3] == 4 and columns % NARROW == 0 and depth * columns <= _IN_CACHE:
            multiply(left, right, bias, result)
        else:
            product_by_panels(left, right, bias, result)
        done += count


@routine(_SHARE)
def total(part: int, parts: int, at: int, arrays: int) -> None:
    """The sum over the middle axis of a contiguous array of the shape (outer, count, inner)."""
    out, x, sizes = floats(operand(at, arrays)), floats(operand(at + 2 * WORD, arrays)), words(at + 4 * WORD)
    count, inner, lanes = sizes[1], sizes[2], on_stack(1, LANES)
    bands = (inner + LANES - 1) // LANES
    for piece in portion(part, parts, sizes[0] * bands):
        outer, left = piece // bands, piece % bands * LANES
        start, sums = outer * count * inner, filled(0, LANES)
        if left + LANES <= inner:
            for row in range(count):
                sums = sums + load(x, start + row * inner + left, LANES)
            store(out, outer * inner + left, sums)
            continue
        whole = count // LANES * LANES if inner == 1 else 0  # a row's own elements lie side by side
        for i in range(0, whole, LANES):
            sums = sums + load(x, start + i, LANES)
        store(lanes, 0, sums)
        for column in range(left, inner):
            rest = 0.0
            for lane in range(min(whole, LANES)):
                rest += lanes[0, lane]
            for row in range(whole, count):
                rest += x[start + row * inner + column]
            out[outer * inner + column] = rest
