"""The few array routines that NumPy lacks, does slowly, or does not hand over to CuPy."""

from __future__ import annotations

import contextvars
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from .devices import META, Array, cupy, device, on_host, on_meta, working_on

__all__ = [
    "QUIET", "Array", "Index", "Shape", "add_at", "as_array", "broadcast", "choose_at", "contiguous", "coordinates",
    "extremes", "filled", "filled_on", "same_buffer", "strided",
]  # fmt: skip

Shape: TypeAlias = tuple[int, ...]
Index: TypeAlias = tuple[Any, ...]
"""What goes between an array's brackets: integers, slices, `None`, `...` and arrays of positions."""

# NumPy warns where PyTorch quietly gives NaN. `QUIET.copy().run(function, ...)` silences one call, at a
# tenth of the cost of entering `np.errstate`.
with np.errstate(all="ignore"):
    QUIET = contextvars.copy_context()


def filled(shape: Shape, value: Any, like: Array, dtype: DTypeLike | None = None) -> Array:
    """A contiguous array of `value`, on the device of `like`. CuPy's `full_like` ignores a `shape` of () or 0."""
    return _filled(np if on_host(like) else cupy(), shape, value, like.dtype if dtype is None else dtype)


def filled_on(shape: Shape, value: Any, dtype: DTypeLike, place: device) -> Array:
    """A contiguous array of `value` on the device `place`."""
    if place is META:
        return on_meta(shape, dtype)
    with working_on(place) as library:
        return _filled(library, shape, value, dtype)


def _filled(library: ModuleType, shape: Shape, value: Any, dtype: DTypeLike) -> Array:
    is_zero = type(value) is int and value == 0  # fresh zeros come several times as fast
    array: Array = library.zeros(shape, dtype) if is_zero else library.full(shape, value, dtype)
    return array


def coordinates(shape: Shape, place: device) -> list[Array]:
    """For each axis, every element's own position along it. They broadcast to `shape`."""
    with working_on(place) as library:
        return [library.arange(size).reshape(size, *[1] * (len(shape) - axis - 1)) for axis, size in enumerate(shape)]


def as_array(output: Any, any_layout: bool) -> Array:
    """What NumPy returned, as a 0-d array if it was a scalar, and contiguous unless `any_layout` will do."""
    if isinstance(output, (np.generic, str)):
        return np.array(output, object if isinstance(output, str) else None)
    return output if any_layout else contiguous(output)


def strided(array: Array, shape: Shape, strides: Shape) -> Array:
    """A writable view of `array`'s memory with any shape and byte strides. The caller keeps it in bounds."""
    if type(array) is np.ndarray and array.flags.c_contiguous and array.size and array.dtype.kind in "biufc":
        return np.ndarray(shape, array.dtype, array, 0, strides)
    view: Array
    if on_host(array):
        view = np.lib.stride_tricks.as_strided(array, shape, strides)
        return view if view.dtype == array.dtype else view.view(array.dtype)
    # CuPy's `as_strided` gives an array without a `base`, which would pass for the owner of its memory.
    view = array.view()
    view._set_shape_and_strides(shape, strides, True, True)  # type: ignore[attr-defined]
    return view


def broadcast(array: Array, shape: Shape) -> Array:
    """A view of `array` repeated to `shape`, which it must fit. A stride of 0 does the repeating."""
    if type(array) is not np.ndarray and not on_host(array):  # CuPy must know if positions outgrow 32 bits
        return np.broadcast_to(array, shape)
    strides = [0] * (len(shape) - array.ndim)
    for size, stride in zip(array.shape, array.strides):
        strides.append(stride if size == shape[len(strides)] else 0)
    return strided(array, shape, tuple(strides))


def contiguous(array: Array) -> Array:
    """`array` itself if it is contiguous, or else a copy that is. `np.ascontiguousarray` serves only the host."""
    return array if array.flags.c_contiguous else array.copy(order="C")


def extremes(array: Array) -> tuple[float, float]:
    """The least and the greatest element on the host, or NaN. `argmin` starts several times sooner than `min`."""
    if type(array) is np.ndarray and array.flags.c_contiguous:
        return array.item(array.argmin()), array.item(array.argmax())
    return array.min().item(), array.max().item()


def same_buffer(view: Array, source: Array) -> bool:
    """Whether `view`, just made from `source` by reshaping, shares its memory."""
    return view is source or view.base is source or (view.base is source.base and view.base is not None)


def add_at(target: Array, index: Index, values: Array) -> None:
    """`target[index] += values`, where a position that is named twice is added to twice."""
    if on_host(target):
        np.add.at(target, index, values)
    elif target.dtype.kind == "c":  # CUDA has no atomic complex addition
        add_at(target.real, index, values.real)
        add_at(target.imag, index, values.imag)
    else:
        _atomically("add", target, index, values)


def choose_at(choose: np.ufunc, target: Array, positions: Array, values: Array) -> None:
    """Like `add_at`, where `choose` is `np.maximum` or `np.minimum`."""
    if on_host(target):
        choose.at(target, positions, values)
    elif target.dtype.kind in "biu":
        _atomically(choose.__name__, target, (positions,), values)
    else:  # CuPy's atomic comparisons of floats skip NaN and round to float32, so their bits are compared instead
        winner = np.iinfo(np.int64).max if choose is np.maximum else np.iinfo(np.int64).min  # either is a NaN's
        best, ranks = (
            np.where(x != x, winner, _in_order(x.astype(np.float64).view(np.int64))) for x in (target, values)
        )
        _atomically(choose.__name__, best, (positions,), ranks)
        target[...] = _in_order(best).view(np.float64)


def _in_order(bits: Array) -> Array:
    """The bits of floats as integers that rise with them, or those integers as the bits again."""
    return np.where(bits < 0, bits ^ (2**63 - 1), bits)


def _atomically(operation: str, target: Array, index: Index, values: Array) -> None:
    """CuPy's `ufunc.at`. NumPy does not hand it a tuple of positions, and it has no loops for narrow types."""
    wide = target if target.itemsize >= 4 else target.astype(np.int32 if target.dtype.kind in "biu" else np.float32)
    getattr(cupy(), operation).at(wide, index, values.astype(wide.dtype, copy=False))
    if wide is not target:
        target[...] = wide
