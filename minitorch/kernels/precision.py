"""Running a routine in more precision than its arguments have."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..backend import dtypes
from ..backend.arrays import Array, filled

P = ParamSpec("P")
R = TypeVar("R")


_scalar_array = functools.lru_cache(64)(np.array)


def number_like(value: float, like: Array) -> Array | float:
    """`value` as a 0-d array on the host. NumPy takes longer to convert a float than to multiply a small array."""
    return _scalar_array(value, like.dtype) if type(like) is np.ndarray else value


def is_half(x: Any) -> bool:
    """Whether `x` is an array or a tensor of float16 or bfloat16."""
    return getattr(x, "itemsize", 0) == 2 and "float" in str(x.dtype)


def widening(routine: Callable[P, R]) -> Callable[P, R]:
    """`routine`, on arrays or on tensors, made to work in float32 when its first argument has half precision.

    16 bits soon overflow, or grow too coarse to register one more term of a sum. Only the result is rounded.
    """

    @functools.wraps(routine, updated=())
    def widened(*args: Any, **kwargs: Any) -> Any:
        if getattr(first := args[0], "itemsize", 0) != 2 or not is_half(first):
            return routine(*args, **kwargs)
        if hasattr(first, "astype"):
            found: Any = routine(*[x.astype(np.float32) if is_half(x) else x for x in args], **kwargs)
            return found.astype(first.dtype)
        found = routine(*[x.to(dtypes.float32) if is_half(x) else x for x in args], **kwargs)
        return found.to(first.dtype)

    return widened


def computed_in(least: type[np.floating]) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Give a routine flat arrays of one length, in `least` or wider. Its result gets the arguments' shape and dtype.

    The arguments broadcast, and all but one may be numbers. The routine must not write into them.
    """

    def decorate(routine: Callable[..., Array]) -> Callable[..., Array]:
        @functools.wraps(routine)
        def widened(*args: Array) -> Array:
            model = max(args, key=lambda arg: (hasattr(arg, "dtype"), not np.isscalar(arg)))
            wide = np.promote_types(model.dtype, least)
            arrays = [
                filled((), arg, model, wide) if np.isscalar(arg) else arg.astype(wide, copy=False) for arg in args
            ]
            if len(arrays) > 1:
                arrays = list(np.broadcast_arrays(*arrays))
            result = routine(*(array.ravel() for array in arrays))
            return result.reshape(arrays[0].shape).astype(model.dtype, copy=False)

        return widened

    return decorate


def polynomial(x: Array, coefficients: tuple[float, ...], out: Array | None = None) -> Array:
    """`c[0] + c[1] * x + c[2] * x² + ...` by Horner's rule, in one buffer."""
    total: Array = np.multiply(x, coefficients[-1], out=out)
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    total += coefficients[0]
    return total
