"""An elementwise kernel from its formula: one pass over memory, shared among the threads.

    @lanewise
    def leaky(x, slope):
        return where(x > 0, x, x * slope)

The formula sees lanes. The kernel takes float32 arrays, bool arrays and numbers, and declines anything else.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy import ndarray

from ...backend import pool
from ...backend.arrays import Array
from .compiling import Typed, inner, instruction
from .parallel import forked, parts_for, portion, shared
from .simd import Lanes, as_lanes, loaded, stored

_WIDTH = 16
_LANES = Lanes(_WIDTH)
_FEWEST = 2**10  # elements. NumPy is done with fewer before a kernel has started.


def lanewise(formula: Callable[..., Any]) -> Callable[..., Any]:
    """If `formula` gives several values, the kernel gives a tuple of the first `results` of them."""
    compute = inner(formula)

    def loop(part: int, parts: int, operands: tuple[Any, ...], outs: tuple[Array, ...]) -> None:
        if forked(part, parts):
            return
        last = len(outs[0]) - _WIDTH
        for block in portion(part, parts, (last - 1) // _WIDTH + 2):
            at = block * _WIDTH if block * _WIDTH < last else last  # the last lanes overlap those before
            _store_each(outs, at, compute(*_load_each(operands, at)))

    loop.__module__, loop.__name__, loop.__qualname__ = formula.__module__, formula.__name__, f"{formula.__name__}.loop"
    launch = shared(loop)

    @functools.wraps(formula)
    def kernel(first: Array, *others: object, results: int = 0) -> object:
        if (operands := _vectors(first, others)) is None:
            return NotImplemented
        outs = [pool.empty(first.shape, first) for _ in range(results or 1)]
        launch(parts_for(first.size), operands, tuple([out.ravel() for out in outs]))
        return tuple(outs) if results else outs[0]

    return kernel


def _vectors(first: Array, others: tuple[object, ...]) -> tuple[Array | float, ...] | None:
    """The operands as vectors and floats. Most must be contiguous already, so that NumPy's result would be too."""
    if first.size < _FEWEST or first.dtype.char != "f":
        return None
    found: list[Array | float] = []
    is_contiguous = False
    for x in (first, *others):
        if type(x) is float or type(x) is int:
            found.append(float(x))
        elif isinstance(x, np.float32 | ndarray) and x.dtype.char == "f" and not x.ndim:
            found.append(x.item())
        elif type(x) is not ndarray or x.dtype.char not in "f?" or not x.flags.aligned:
            return None
        elif x.shape == first.shape:
            is_contiguous |= x.flags.c_contiguous
            found.append(x.ravel())
        elif x.dtype.char == "?" and x.shape == first.shape[-x.ndim :]:  # a mask that serves a whole batch
            found.append(x[None].repeat(first.size // x.size, 0).ravel())
        else:
            return None
    return tuple(found) if is_contiguous else None


@instruction
def _load_each(typing: object, operands: types.Tuple | types.UniTuple, position: types.Integer) -> Typed:
    result = types.UniTuple(_LANES, len(operands))

    def emit(context: Any, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        lanes = [
            loaded(context, builder, kind, value, args[1], _LANES)
            if isinstance(kind, types.Array)
            else as_lanes(context, builder, kind, value, _LANES)
            for kind, value in zip(operands.types, cgutils.unpack_tuple(builder, args[0]))
        ]
        return context.make_tuple(builder, result, lanes)

    return result(operands, types.intp), emit


@instruction
def _store_each(typing: object, outs: types.UniTuple, position: types.Integer, values: types.Type) -> Typed:
    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        each = [args[2]] if values == _LANES else cgutils.unpack_tuple(builder, args[2])
        for out, lanes in zip(cgutils.unpack_tuple(builder, args[0]), each):
            stored(context, builder, outs.dtype, out, args[1], lanes)

    return types.none(outs, types.intp, values), emit
