"""Sharing a loop among the threads that multiply matrices.

After a product, OpenBLAS's threads keep spinning in wait for the next. Threads of ours would have to fight them for
the cores, so we borrow those instead, and they start within a microsecond. Where NumPy has a BLAS that does not lend
its threads, the caller does all the work.

    @shared
    def _double(part, parts, x):
        if forked(part, parts):
            return
        for i in elements(part, parts, len(x)):
            x[i] *= 2

    _double(parts_for(x.size), x)

Any lines between `if forked` and its `return` run once, after all the parts. No two parts may write to the same place,
and no result may depend on how many there are.
"""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numpy.typing import DTypeLike

from ...backend.arrays import Array, Shape
from ..blas import lender
from .compiling import Typed, in_place, inner, instruction

R = TypeVar("R")

SMALLEST_SHARE = 2**14  # elements. Fewer are done sooner than another core's cache can fetch them.

_LINE = 64  # bytes, in a line of the cache
_ALL = -1  # the part that stands for them all


# A single part calls no lender, but the linker wants some function.
_LEND, _THREADS = lender() or (ctypes.pythonapi.Py_IsInitialized, ctypes.c_int(1))
binding.add_symbol("minitorch_lend", ctypes.cast(_LEND, ctypes.c_void_p).value)


def parts_for(size: int) -> int:
    """How many threads should share a pass over this many elements."""
    return 1 if size < 2 * SMALLEST_SHARE else min(_THREADS.value, size // SMALLEST_SHARE)


def room_for(parts: int, shape: Shape, dtype: DTypeLike = np.float32, cleared: bool = True) -> Array:
    """An array of at least `shape` for each part. Spare rows keep two cores from writing to one line of the cache.

    It starts where a line does, so that a register is seldom filled from two.
    """
    shape = (parts, shape[0] + -(-32 // math.prod(shape[1:])), *shape[1:])
    memory = (np.zeros if cleared else np.empty)(math.prod(shape) * np.dtype(dtype).itemsize + _LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % _LINE)


def shared(loop: Callable[..., R], **options: object) -> Callable[..., R]:
    """Compile `loop(part, parts, ...)`, which makes no arrays, to be called as `loop(parts, ...)`."""
    return functools.partial(in_place(loop, **options), _ALL)


def shared_for(*kinds: types.Type) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """`shared`, but compiled just once, here and now, for these types of the arguments after `parts`."""
    return lambda loop: shared(loop, signature=(types.intp, types.intp, *kinds))


def shared_sum(loop: Callable[..., None]) -> Callable[..., None]:
    """`shared`, but free to add in any order, as a vectorised sum must. Only for kernels chosen `by_size`."""
    return shared(loop, fastmath={"reassoc"})


@inner
def portion(part: int, parts: int, count: int) -> range:
    """One part of `range(count)`."""
    return range(count * part // parts, count * (part + 1) // parts)


@inner
def elements(part: int, parts: int, count: int) -> range:
    """`portion`, for an innermost loop. It is unsigned: a loop whose index might wrap around is not vectorised."""
    return range(np.uint64(count * part // parts), np.uint64(count * (part + 1) // parts))


@instruction
def forked(typing: object, part: types.Integer, parts: types.Integer) -> Typed:
    """If `part` stands for them all, call the function that this is in once for each, and wait for them."""

    def emit(context: Any, builder: ir.IRBuilder, signature: object, values: Any) -> ir.Value:
        (part, parts), loop, number = values, builder.function, ir.IntType(32)
        with builder.if_then(whole := builder.icmp_signed("==", part, part.type(_ALL))):
            task = ir.LiteralStructType(loop.ftype.args)
            tasks, args = builder.alloca(task, parts), list(loop.args)
            with cgutils.for_range(builder, parts) as each:
                args[2] = each.index  # after Numba's places for a result and an exception
                builder.store(cgutils.make_anonymous_struct(builder, args), builder.gep(tasks, [each.index]))
            worker = _worker(loop, task)
            with builder.if_else(builder.icmp_signed("==", parts, parts.type(1))) as (alone, together):
                with alone:
                    builder.call(worker, [tasks])
                with together:
                    given = [builder.trunc(parts, number), worker, tasks, number(context.get_abi_sizeof(task))]
                    kind = ir.FunctionType(number, [value.type for value in given])
                    builder.call(ir.Function(builder.module, kind, "minitorch_lend"), given)
        return whole

    return types.boolean(types.intp, types.intp), emit


def _worker(loop: ir.Function, task: ir.Type) -> ir.Function:
    """A C function that calls `loop` with the arguments in a task."""
    worker = ir.Function(loop.module, ir.FunctionType(ir.VoidType(), [task.as_pointer()]), "worker")
    worker.linkage = "internal"
    builder = ir.IRBuilder(worker.append_basic_block())
    builder.call(loop, cgutils.unpack_tuple(builder, builder.load(worker.args[0])), attrs=["noinline"])
    builder.ret_void()
    return worker
