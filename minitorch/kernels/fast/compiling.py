"""How the twins are compiled, and the checks that their arguments most often need."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import intrinsic

from ...backend.arrays import Array
from ..interrupts import uninterrupted

Function = TypeVar("Function", bound=Callable[..., Any])
Typed = tuple[object, Callable[..., object]]  # a signature, and the function that emits the instructions

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCE_CHECKSUM = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))))


def compiled(function: Function, **freedoms: Any) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk if there is anywhere to.

    There is no `fastmath`: each operation rounds as it does in NumPy.
    """
    # Numba files the code by name, and would not notice an edit to a function or a constant from another file.
    function.__qualname__ += f"_{_SOURCE_CHECKSUM:08x}"
    try:
        dispatcher: Any = numba.njit(cache=True, **_OPTIONS, **freedoms)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        dispatcher = numba.njit(**_OPTIONS, **freedoms)(function)
    dispatcher.compile = uninterrupted()(dispatcher.compile)
    return cast("Function", dispatcher)


def in_place(function: Function, **freedoms: Any) -> Function:
    """`compiled`, for a function that makes no arrays. It need not count references to any, so it compiles sooner."""
    return compiled(function, _nrt=False, **freedoms)


def inner(function: Function) -> Function:
    """`in_place`, for a function that only compiled code calls."""
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}
    return cast("Function", numba.njit(**options)(function))


def for_any_layout(*signature: object) -> Callable[[Function], Function]:
    """`inner`, but compiled once for this signature, where Numba would compile anew for each mix of memory layouts."""

    def decorate(function: Function) -> Function:
        once = inner(function)
        dispatcher: Any = once
        find = dispatcher.get_call_template
        dispatcher.get_call_template = lambda *_: find(signature, {})
        return once

    return decorate


def instruction(typing: Callable[..., Typed]) -> Callable[..., Any]:
    """A function for compiled code to call, with the arguments of `typing` after its first."""
    return intrinsic(typing)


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
