"""Visiting the rows of a large table in an order that only a vector of their numbers tells."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...backend.arrays import Array
from ..machine.compiling import Typed, in_place, inner, instruction

AHEAD = 8  # rows, between asking for one and needing it


@in_place
def all_below(rows: Array, count: int) -> bool:
    """Whether the numbers are all from 0 to `count - 1`."""
    strays = 0
    for i in range(len(rows)):
        strays += (rows[i] < 0) | (rows[i] >= count)
    return not strays


@inner
def prefetch_row(table: Array, row: int) -> None:
    """Start to fetch a row from memory, without waiting for it. The processor follows a long one by itself."""
    for offset in range(0, min(table.strides[0], 512) + 63, 64):
        _prefetch(table, row * table.strides[0] + offset)


@instruction
def _prefetch(typing: object, array: types.Array, offset: types.Integer) -> Typed:
    """Any `offset`, in bytes, is safe."""

    def emit(context: Any, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        start, number = context.make_array(array)(context, builder, args[0]).data, ir.IntType(32)
        for_reading, to_keep, of_data = number(0), number(3), number(1)
        given = [cgutils.pointer_add(builder, start, args[1], cgutils.voidptr_t), for_reading, to_keep, of_data]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind), given)

    return types.none(array, types.intp), emit
