"""The pieces of a product without the GIL, so that a worker which stands by starts on one within a microsecond.

Each goes to the C function that `np.matmul` itself would call, which is why the bits are the same, with any BLAS.
NumPy's C API documents where to find it (`PyUFuncObject`) and how to call it (generalized universal functions).
"""

from __future__ import annotations

import ctypes
import functools
import itertools
import operator
from typing import Any

import numpy as np
from numba import types

from ...backend.arrays import Array, Shape
from ..blas import on_one_thread
from ..matmul import Piece
from ..threads import thread_pool
from .compiling import call_address
from .threads import forked, portion, shared_for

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
    parts, starts = min(thread_pool.size, len(pieces)), (x.ctypes.data, y.ctypes.data, out.ctypes.data)
    on_one_thread(_multiply, parts, *_LOOPS[out.dtype], starts, calls, np.empty((parts, 3), np.intp))
    return out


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


@shared_for(types.intp, types.intp, types.UniTuple(types.intp, 3), types.intp[:, ::1], types.intp[:, ::1])
def _multiply(part: int, parts: int, loop: int, extra: int, starts: Shape, calls: Array, pointers: Array) -> None:
    if forked(part, parts):
        return
    for call in portion(part, parts, len(calls)):
        for array in range(3):
            pointers[part, array] = starts[array] + calls[call, array]
        dimensions, steps = calls[call, _DIMENSIONS:], calls[call, _STEPS:]
        call_address(loop, (pointers[part].ctypes.data, dimensions.ctypes.data, steps.ctypes.data, extra))
