"""Sharing a compiled loop among the threads of the pool.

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
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...backend.arrays import Array, Shape
from .compiling import Typed, in_place, inner, instruction
from .mailboxes import RUN_TASKS, run_tasks
from .thread_pool import thread_pool

R = TypeVar("R")

SMALLEST_SHARE = 2**14  # elements. Fewer are done sooner than another core's cache can fetch them.

_LINE = 64  # bytes, in a line of the cache
ALL = -1  # the part that stands for them all


def parts_for(size: int) -> int:
    """How many threads should share a pass over this many elements."""
    return 1 if size < 2 * SMALLEST_SHARE else min(thread_pool.size, size // SMALLEST_SHARE)


def room_for(parts: int, shape: Shape, cleared: bool = True) -> Array:
    """Floats of at least `shape` for each part. Spare rows keep two cores from writing to one line of the cache.

    They start where a line does, so that a register is seldom filled from two.
    """
    shape = (parts, shape[0] + -(-32 // math.prod(shape[1:])), *shape[1:])
    memory = (np.zeros if cleared else np.empty)(math.prod(shape) * 4 + _LINE, np.uint8)
    return np.ndarray(shape, np.float32, memory, -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % _LINE)


def shared(loop: Callable[..., R], **options: object) -> Callable[..., R]:
    """Compile `loop(part, parts, ...)`, which makes no arrays, to be called as `loop(parts, ...)`."""
    native = in_place(loop, **options)

    @functools.wraps(loop)
    def launch(parts: int, *args: object) -> R:
        if parts > 1:
            thread_pool.wake(parts - 1)
        return native(ALL, parts, *args)

    return launch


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
        (part, parts), loop, word = values, builder.function, cgutils.intp_t
        with builder.if_then(whole := builder.icmp_signed("==", part, word(ALL))):
            task = ir.LiteralStructType([word, *loop.ftype.args])
            tasks, args, entry = builder.alloca(task, parts), list(loop.args), _entry(loop, task)
            with cgutils.for_range(builder, parts) as each:
                args[2] = each.index  # after Numba's places for a result and an exception
                fields = cgutils.make_anonymous_struct(builder, [builder.ptrtoint(entry, word), *args])
                builder.store(fields, builder.gep(tasks, [each.index]))
            given = builder.ptrtoint(tasks, word), word(context.get_abi_sizeof(task)), parts
            context.get_function(run_tasks, RUN_TASKS)(builder, given)
        return whole

    return types.boolean(types.intp, types.intp), emit


def _entry(loop: ir.Function, task: ir.Type) -> ir.Function:
    """A C function that calls `loop` with the arguments in a task."""
    entry = ir.Function(loop.module, ir.FunctionType(ir.VoidType(), [task.as_pointer()]), "entry")
    entry.linkage = "internal"
    builder = ir.IRBuilder(entry.append_basic_block())
    builder.call(loop, cgutils.unpack_tuple(builder, builder.load(entry.args[0]))[1:], attrs=["noinline"])
    builder.ret_void()
    return entry
