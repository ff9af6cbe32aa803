"""Sharing a loop among the threads that multiply matrices.

After a product, OpenBLAS's threads keep spinning in wait for the next. Threads of ours would have to fight them for
the cores, so we borrow those instead, and they start within a microsecond. Where NumPy has a BLAS that does not lend
its threads, the caller does all the work.
"""

from __future__ import annotations

import ctypes
import functools
import importlib
import inspect
import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from ...backend.arrays import Array, Shape
from .compiling import compiled, inner

SMALLEST_SHARE = 2**14  # elements. Fewer are done sooner than another core's cache can fetch them.


def _find_lender() -> tuple[int, ctypes.c_int]:
    """The address of `lend(threads, function, tasks, stride)`, and the count that `set_num_threads` changes."""
    try:
        blas = ctypes.CDLL(importlib.import_module("numpy._core._multiarray_umath").__file__)
        lend = ctypes.cast(blas.gotoblas_pthread, ctypes.c_void_p)
        return lend.value or 0, ctypes.c_int.in_dll(blas, "blas_cpu_number")
    except (OSError, AttributeError, ValueError):
        return 0, ctypes.c_int(1)


_LENDER, _THREADS = _find_lender()


def parts_for(elements: int) -> int:
    """How many threads should share a pass over this many elements."""
    return 1 if elements < 2 * SMALLEST_SHARE else min(_THREADS.value, elements // SMALLEST_SHARE)


def room_for(parts: int, shape: Shape, dtype: DTypeLike = np.float32) -> Array:
    """Zeros of at least `shape` for each part. A spare row keeps two cores from writing to one line of the cache."""
    return np.zeros((parts, shape[0] + -(-32 // math.prod(shape[1:])), *shape[1:]), dtype)


@inner
def portion(part: int, parts: int, count: int) -> range:
    """One part of `range(count)`. The `max` tells the compiler that no index wraps around, so that it vectorises."""
    return range(max(count * part // parts, 0), count * (part + 1) // parts)


def shared(loop: Callable[..., None]) -> Callable[..., None]:
    """Make the `inner` function `loop(part, parts, ...)` into `loop(parts, ...)`, which runs all its parts at once.

    No two parts may write to the same place, and no result may depend on how many there are.
    """
    # Numba keeps machine code under a function's file and name, so each loop's driver takes the loop's.
    source = inspect.unwrap(loop).__code__
    code = _driver.__code__.replace(co_filename=source.co_filename, co_firstlineno=source.co_firstlineno)
    driver = FunctionType(code, {"__name__": loop.__module__, "_fork": _fork_of(loop)})
    driver.__qualname__ = loop.__qualname__
    return functools.partial(compiled(driver), _LENDER)


_fork: Callable[..., None]


def _driver(lender: int, parts: int, *args: object) -> None:
    _fork(lender, parts, args)


def _fork_of(loop: Any) -> Callable[..., None]:
    """An instruction that runs the parts of `loop`, and waits for them all."""

    def typed(typing: Any, lender: object, parts: object, args: types.BaseTuple) -> object:
        signature = typing.resolve_function_type(numba.typeof(loop), (types.intp, types.intp, *args), {})

        def emit(context: Any, builder: ir.IRBuilder, _: object, values: list[ir.Value]) -> None:
            lender, parts, packed = values
            where = cgutils.alloca_once_value(builder, packed)
            task = ir.LiteralStructType([parts.type, parts.type, where.type])
            worker = _worker(context, builder.module, task, loop.overloads[signature.args])
            tasks = builder.alloca(task, parts)
            with cgutils.for_range(builder, parts) as part:
                fields = cgutils.make_anonymous_struct(builder, [part.index, parts, where])
                builder.store(fields, builder.gep(tasks, [part.index]))
            with builder.if_else(builder.icmp_signed("==", parts, parts.type(1))) as (alone, together):
                with alone:
                    builder.call(worker, [tasks])
                with together:
                    number = ir.IntType(32)
                    given = [builder.trunc(parts, number), worker, tasks, number(context.get_abi_sizeof(task))]
                    kind = ir.FunctionType(number, [value.type for value in given])
                    builder.call(builder.inttoptr(lender, kind.as_pointer()), given)

        return types.none(types.intp, types.intp, args), emit

    return intrinsic(typed)


def _worker(context: Any, module: ir.Module, task: ir.Type, loop: Any) -> ir.Function:
    """A C function that does one task: a part, the number of parts, and where the other arguments are."""
    worker = ir.Function(module, ir.FunctionType(ir.VoidType(), [task.as_pointer()]), module.get_unique_name("part"))
    worker.linkage = "internal"
    worker.attributes.add("noinline")
    builder = ir.IRBuilder(worker.append_basic_block())
    part, parts, where = cgutils.unpack_tuple(builder, builder.load(worker.args[0]))
    args = [part, parts, *cgutils.unpack_tuple(builder, builder.load(where))]
    context.add_linking_libs([loop.library])
    context.call_internal_no_propagate(builder, loop.fndesc, loop.signature, args)
    builder.ret_void()
    return worker
