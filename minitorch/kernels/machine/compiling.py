"""How the Numba kernels are compiled, and the checks that their arguments most often need."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, lower_builtin, type_callable

from ...backend.arrays import Array
from .cache import VerifiedCache
from .interrupts import loading

Function = TypeVar("Function", bound=Callable[..., Any])
Typed = tuple[object, Callable[..., object]]  # a signature, and the function that emits the instructions

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

numba.typeof(np.empty(0))  # the first array that Numba sees makes it import more, which belongs under `loading`


def compiled(function: Function, signature: object = None, **freedoms: Any) -> Function:
    """Compile `function` on its first call, or at once for just one `signature`, and keep the machine code on disk.

    There is no `fastmath`: each operation rounds as it does in NumPy.
    """
    dispatcher: Any = numba.njit(**_OPTIONS, **freedoms)(function)
    with contextlib.suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        dispatcher._cache = VerifiedCache(function)
    dispatcher.compile = loading()(dispatcher.compile)
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return cast("Function", dispatcher)


def in_place(function: Function, **freedoms: Any) -> Function:
    """`compiled`, for a function that makes no arrays. It need not count references to any, so it compiles sooner."""
    return compiled(function, _nrt=False, **freedoms)


def inner(function: Function) -> Function:
    """`in_place`, for a function that only compiled code calls."""
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}
    return cast("Function", numba.njit(**options)(function))


def routine(signature: Signature) -> Callable[[Function], Function]:
    """`inner`, for a large function, which must not raise. It is compiled here and now, and then called by its name.

    Numba would otherwise compile it again as a part of each caller, and for each mix of memory layouts.
    """

    def decorate(function: Function) -> Function:
        dispatcher: Any = in_place(function, signature=signature, no_cpython_wrapper=True)
        (built,), name = dispatcher.overloads.values(), f"{function.__module__}.{function.__qualname__}"
        binding.add_symbol(name, built.library.get_pointer_to_function(built.fndesc.llvm_func_name))

        def emit(context: Any, builder: ir.IRBuilder, _: object, args: Any) -> ir.Value:
            kinds = signature.return_type, signature.args
            callee = cgutils.get_or_insert_function(builder.module, context.call_conv.get_function_type(*kinds), name)
            return context.call_conv.call_function(builder, callee, *kinds, args)[1]

        type_callable(function)(lambda context: functools.wraps(function)(lambda *args: signature))
        lower_builtin(function, *signature.args)(emit)
        return function

    return decorate


def instruction(typing: Callable[..., Typed]) -> Callable[..., Any]:
    """A function for compiled code to call, with the arguments of `typing` after its first."""
    return intrinsic(prefer_literal=True)(typing)


@instruction
def as_written(typing: object) -> Typed:
    """Have LLVM neither unroll nor vectorise this function's loops, which is much of what compiling it would cost."""
    return types.none(), lambda context, builder, signature, args: builder.function.attributes.add("optsize")


@instruction
def call_address(typing: object, function: types.Integer, arguments: types.BaseTuple) -> Typed:
    """Call the C function at an address. It takes addresses, and returns nothing."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.intp_t] * len(arguments))
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), cgutils.unpack_tuple(builder, args[1]))

    return types.none(types.intp, types.UniTuple(types.intp, len(arguments))), emit


def plain(first: Array, *others: Array) -> bool:
    """Whether the arrays are contiguous and all float32, or all float64."""
    storage = first.dtype
    for x in others:
        if x.dtype != storage or not x.flags.c_contiguous:
            return False
    return storage.char in "fd" and first.flags.c_contiguous


def alike(first: Array, *others: Array) -> bool:
    """Whether the arrays are `plain` and of one shape, so that one flat loop stays within them all."""
    shape = first.shape
    for x in others:
        if x.shape != shape:
            return False
    return plain(first, *others)


@instruction
def rounded_like(typing: object, array: types.Array, numbers: types.UniTuple) -> Typed:
    """Python numbers in the dtype of `array`. NumPy rounds them so, where Numba would widen the array."""
    rounded = types.UniTuple(array.dtype, len(numbers))
    return rounded(array, numbers), lambda context, builder, _, args: context.cast(builder, args[1], numbers, rounded)
