"""The pieces of a product without the GIL, so that a worker which stands by starts on one within a microsecond.

Each goes to the C function that `np.matmul` itself would call, which is why the bits are the same, with any BLAS.
NumPy's C API documents where to find it (`PyUFuncObject`) and how to call it (generalized universal functions).
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...backend.arrays import Array, Shape
from ..machine.blas import on_one_thread
from ..machine.compiling import Typed, call_address, instruction
from ..machine.parallel import forked, portion, shared_for
from ..machine.thread_pool import thread_pool
from .matmul import Piece

_DIMENSIONS, _STEPS = 3, 7  # in the record of a call, which starts with the offsets of the three arrays


class _UFuncObject(ctypes.Structure):
    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        *((name, ctypes.c_int) for name in ("nin", "nout", "nargs", "identity")),
        ("functions", ctypes.POINTER(ctypes.c_ssize_t)),
        ("data", ctypes.POINTER(ctypes.c_ssize_t)),
        ("ntypes", ctypes.c_int),
    )


def _loops() -> dict[np.dtype[Any], tuple[int, int]]:
    """For float32 and float64, the address of NumPy's loop and the extra argument that it takes."""
    ufunc = _UFuncObject.from_address(id(np.matmul))
    if (ufunc.nin, ufunc.nout, ufunc.nargs, ufunc.ntypes) != (2, 1, 3, np.matmul.ntypes):
        raise ImportError(f"NumPy {np.__version__} has a new C API. Upgrade minitorch, or set MINITORCH_FAST=0.")
    places = {np.dtype(letter): np.matmul.types.index(f"{letter}{letter}->{letter}") for letter in "fd"}
    return {dtype: (ufunc.functions[at], ufunc.data[at] if ufunc.data else 0) for dtype, at in places.items()}


_LOOPS = _loops()


def multiply_pieces(x: Array, y: Array, out: Array, pieces: tuple[Piece, ...]) -> object:
    if not (x.dtype == y.dtype == out.dtype and out.dtype in _LOOPS):
        return NotImplemented
    if not (x.flags.aligned and y.flags.aligned and out.flags.behaved):
        return NotImplemented
    calls = _calls(pieces, (x.shape, y.shape, out.shape), (x.strides, y.strides, out.strides))
    parts, multiply = min(thread_pool.size, len(pieces)), _multiplier(out.dtype)
    on_one_thread(multiply, parts, *_LOOPS[out.dtype], _first(x), _first(y), _first(out), calls)
    return out


def _first(stack: Array) -> Array:
    """The first matrix, which starts where the stack does."""
    return stack if stack.ndim == 2 else stack[(0,) * (stack.ndim - 2)]


@functools.lru_cache(256)
def _calls(pieces: tuple[Piece, ...], shapes: tuple[Shape, ...], strides: tuple[Shape, ...]) -> Array:
    """A record for each call of the loop, which takes one axis of a stack: its offsets, dimensions and steps."""
    ndim, depth = max(len(shapes[2]), 3), shapes[0][-1]
    x, y, out = (
        [0] * (ndim - len(shape)) + [stride if length > 1 else 0 for length, stride in zip(shape, each)]
        for shape, each in zip(shapes, strides)
    )
    records = []
    for piece in pieces:
        *stack, rows, columns = (range(1), *piece)[-ndim:]
        inner = max(range(len(stack)), key=lambda axis: len(stack[axis]))
        dimensions = len(stack[inner]), len(rows), depth, len(columns)
        steps = x[inner], y[inner], out[inner], *x[-2:], *y[-2:], *out[-2:]
        for place in itertools.product(*stack[:inner], stack[inner][:1], *stack[inner + 1 :]):
            corners = (*place, rows.start, 0), (*place, 0, columns.start), (*place, rows.start, columns.start)
            offsets = [sum(map(operator.mul, corner, each)) for corner, each in zip(corners, (x, y, out))]
            records.append((*offsets, *dimensions, *steps))
    return np.array(records, np.intp)


@functools.cache
def _multiplier(dtype: np.dtype[Any]) -> Callable[..., None]:
    matrix = types.Array(numba.from_dtype(dtype), 2, "A", readonly=True)
    return shared_for(types.intp, types.intp, matrix, matrix, matrix, types.intp[:, ::1])(_multiply)


def _multiply(part: int, parts: int, loop: int, extra: int, x: Array, y: Array, out: Array, calls: Array) -> None:
    if forked(part, parts):
        return
    for call in portion(part, parts, len(calls)):
        record = calls[call]
        pointers = _in_memory(x.ctypes.data + record[0], y.ctypes.data + record[1], out.ctypes.data + record[2])
        call_address(loop, (pointers, record[_DIMENSIONS:].ctypes.data, record[_STEPS:].ctypes.data, extra))


@instruction
def _in_memory(typing: object, first: types.Integer, second: types.Integer, third: types.Integer) -> Typed:
    """The address of a C array of three words, on the stack."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, cgutils.pack_array(builder, args)), cgutils.intp_t)

    return types.intp(types.intp, types.intp, types.intp), emit
