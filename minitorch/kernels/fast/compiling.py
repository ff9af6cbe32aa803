"""What the twins share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from ...backend.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk if there is anywhere to.

    There is no `fastmath`: each operation rounds as it does in NumPy.
    """
    try:
        return cast("Function", numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast("Function", numba.njit(**_OPTIONS)(function))


def inner(function: Function, **freedoms: Any) -> Function:
    """For a function that only compiled code calls. It makes no arrays, and so need not count references to any."""
    return cast("Function", numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **freedoms)(function))


def summing(function: Function) -> Function:
    """`inner`, but free to add in any order, as a vectorised sum must. Only for kernels chosen `by_size`."""
    return inner(function, fastmath={"reassoc"})


def for_any_layout(*signature: object) -> Callable[[Function], Function]:
    """`inner`, but compiled once for this signature, where Numba would compile anew for each mix of memory layouts."""

    def decorate(function: Function) -> Function:
        once = inner(function)
        dispatcher: Any = once
        find = dispatcher.get_call_template
        dispatcher.get_call_template = lambda *_: find(signature, {})
        return once

    return decorate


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


def rounded(like: Array, *numbers: float) -> list[Any]:
    """Python numbers in the dtype of `like`. NumPy rounds them so, where Numba would widen the array."""
    return list(map(like.dtype.type, numbers))
