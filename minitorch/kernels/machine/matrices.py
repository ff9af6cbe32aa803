"""Float32 matrices inside compiled code: scratch space, and views that are quick to compile. Nothing is checked."""

from __future__ import annotations

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .compiling import Typed, instruction
from .simd import require_floats

READ, WRITTEN = (types.Array(types.float32, 2, "A", readonly=readonly) for readonly in (True, False))


@instruction
def on_stack(typing: object, rows: types.IntegerLiteral, columns: types.IntegerLiteral) -> Typed:
    """An unfilled matrix of a constant shape, which is the thread's own until the function returns."""
    kind, shape = types.Array(types.float32, 2, "C"), (rows.literal_value, columns.literal_value)

    def emit(context: Any, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        matrix, memory = (
            context.make_array(kind)(context, builder),
            cgutils.alloca_once(builder, ir.FloatType(), math.prod(shape)),
        )
        memory.align = 64
        sizes, strides = ([cgutils.intp_t(n) for n in each] for each in (shape, (4 * shape[1], 4)))
        context.populate_array(matrix, data=memory, shape=sizes, strides=strides, itemsize=4, meminfo=None)
        return matrix._getvalue()

    return kind(rows, columns), emit


def _view(context: Any, builder: ir.IRBuilder, signature: Any, array: ir.Value, corner: Any, *shape: Any) -> ir.Value:
    """Emit a matrix along the last two axes of `array`. Without a number of columns, it has them all."""
    whole = context.make_array(signature.args[0])(context, builder, array)
    start, strides = whole.data, cgutils.unpack_tuple(builder, whole.strides)
    for place, stride in zip(corner, strides):
        start = cgutils.pointer_add(builder, start, builder.mul(place, stride))
    view, shape = (
        context.make_array(signature.return_type)(context, builder),
        (*shape, builder.extract_value(whole.shape, 1)),
    )
    context.populate_array(view, data=start, shape=shape[:2], strides=strides[-2:], itemsize=4, meminfo=None)
    return view._getvalue()


@instruction
def submatrix(
    typing: object, array: types.Array, corner: types.Type, rows: types.Integer, columns: types.Integer
) -> Typed:
    """A view along the last two axes, from the element `array[corner]` on. Slices do the same, but compile slowly."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return _view(context, builder, signature, args[0], cgutils.unpack_tuple(builder, args[1]), *args[2:])

    require_floats(array)
    index = types.UniTuple(types.intp, array.ndim)
    return (WRITTEN if array.mutable else READ)(array, index, types.intp, types.intp), emit


@instruction
def rows_of(typing: object, matrix: types.Array, first: types.Integer, count: types.Integer) -> Typed:
    """`matrix[first : first + count]`."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return _view(context, builder, signature, args[0], args[1:2], args[2])

    require_floats(matrix)
    return (WRITTEN if matrix.mutable else READ)(matrix, types.intp, types.intp), emit
