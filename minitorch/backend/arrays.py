"""The few array routines that NumPy lacks, does slowly, or does not hand over to CuPy."""

from __future__ import annotations

import contextvars
from typing import Any, TypeAlias

import numpy as np

from .devices import Array, cupy, on_host

__all__ = ["QUIET", "Array", "Index", "Shape", "add_at", "broadcast", "contiguous", "same_buffer", "strided"]

Shape: TypeAlias = tuple[int, ...]
Index: TypeAlias = tuple[Any, ...]
"""What goes between an array's brackets: integers, slices, `None`, `...` and arrays of positions."""

# NumPy warns where PyTorch quietly gives NaN. `QUIET.copy().run(function, ...)` silences one call, at a
# tenth of the cost of entering `np.errstate`.
with np.errstate(all="ignore"):
    QUIET = contextvars.copy_context()


def strided(array: Array, shape: Shape, strides: Shape) -> Array:
    """A writable view of `array`'s memory with any shape and byte strides. The caller keeps it in bounds."""
    if type(array) is np.ndarray and array.flags.c_contiguous and array.size and array.dtype.kind in "biufc":
        return np.ndarray(shape, array.dtype, array, 0, strides)
    library = np if on_host(array) else cupy()
    view: Array = library.lib.stride_tricks.as_strided(array, shape, strides)
    return view if view.dtype == array.dtype else view.view(array.dtype)


def broadcast(array: Array, shape: Shape) -> Array:
    """A view of `array` repeated to `shape`, which it must fit. A stride of 0 does the repeating."""
    strides = [0] * (len(shape) - array.ndim)
    for size, stride in zip(array.shape, array.strides):
        strides.append(stride if size == shape[len(strides)] else 0)
    return strided(array, shape, tuple(strides))


def contiguous(array: Array) -> Array:
    """`array` itself if it is contiguous, or else a copy that is. `np.ascontiguousarray` serves only the host."""
    return array if array.flags.c_contiguous else array.copy(order="C")


def same_buffer(view: Array, source: Array) -> bool:
    """Whether `view`, just made from `source` by reshaping, shares its memory."""
    return view is source or view.base is source or (view.base is source.base and view.base is not None)


def add_at(target: Array, index: Index, values: Array) -> None:
    """`target[index] += values`, where a position that is named twice is added to twice."""
    if not on_host(target) and target.dtype.kind == "c":  # CUDA has no atomic complex addition
        add_at(target.real, index, values.real)
        add_at(target.imag, index, values.imag)
    elif not on_host(target) and target.dtype.itemsize < 4:  # nor one for narrow types
        wide = target.astype(np.int32 if target.dtype.kind in "biu" else np.float32)
        np.add.at(wide, index, values.astype(wide.dtype))
        target[...] = wide
    else:
        np.add.at(target, index, values)
