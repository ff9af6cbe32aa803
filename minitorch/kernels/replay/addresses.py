"""Reaching memory by its address, which is how the native loop gets at any number of arrays of any shapes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..machine.compiling import Typed, inner, instruction
from .table import NONE, TABLE

WORD = np.dtype(np.intp).itemsize

# A tuple's items follow its header, and an array's first field is the address of its data, as NumPy's C API documents.
_ITEMS, _DATA = tuple.__basicsize__ // WORD, object.__basicsize__ // WORD


def _require_known_layout() -> None:
    arrays = (np.empty(1),)
    item = ctypes.c_size_t.from_address(id(arrays) + _ITEMS * WORD).value
    if item != id(arrays[0]) or ctypes.c_size_t.from_address(item + _DATA * WORD).value != arrays[0].ctypes.data:
        raise ImportError("This Python lays out tuples or arrays anew. Upgrade minitorch, or set MINITORCH_FAST=0.")


_require_known_layout()


def _pointer_to(element: types.Type) -> Callable[..., Any]:
    def pointer(typing: object, address: types.Integer) -> Typed:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
            return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.intp), emit

    return instruction(pointer)


words, floats, doubles, longs, flags = map(
    _pointer_to, (types.intp, types.float32, types.float64, types.int64, types.uint8)
)


@inner
def operand(at: int, arrays: int) -> int:
    """The address of the operand that the table has at the address `at`, or 0. `arrays` is the id of a tuple."""
    number, offset = words(at)[0], words(at)[1]
    if number == NONE:
        return 0
    start: int = (at if number == TABLE else words(words(arrays)[_ITEMS + number])[_DATA]) + offset
    return start


def _array(context: Any, builder: ir.IRBuilder, kind: types.Array, address: ir.Value, *layout: Any) -> ir.Value:
    array, data = context.make_array(kind)(context, builder), builder.inttoptr(address, ir.FloatType().as_pointer())
    context.populate_array(array, data=data, shape=layout[0], strides=layout[1], itemsize=4, meminfo=None)
    return array._getvalue()


@instruction
def vector(typing: object, address: types.Integer, length: types.Integer) -> Typed:
    kind = types.Array(types.float32, 1, "C")

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return _array(context, builder, kind, args[0], [args[1]], [cgutils.intp_t(4)])

    return kind(types.intp, types.intp), emit


@instruction
def matrix(typing: object, address: types.Integer, shape: types.UniTuple, strides: types.UniTuple) -> Typed:
    kind, pair = types.Array(types.float32, 2, "A"), types.UniTuple(types.intp, 2)

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return _array(context, builder, kind, args[0], *(cgutils.unpack_tuple(builder, each) for each in args[1:]))

    return kind(types.intp, pair, pair), emit
