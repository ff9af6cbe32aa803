"""How elements are arranged in memory: layouts, memory formats, strides and addresses."""

from __future__ import annotations

from typing import Any

import numpy as np

from .arrays import Array, Shape
from .devices import on_host
from .placeholders import Placeholder
from .spelling import qualified


class Constant:
    """A named value that prints and pickles as its name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return qualified(self._name)

    def __reduce__(self) -> str:
        return self._name


class layout(Constant):
    """Whether a tensor stores every element (`strided`), the nonzero ones (`sparse_coo`) or ragged rows (`jagged`)."""


class memory_format(Constant):
    """The order of a tensor's dimensions in memory. It changes speed, and never a result."""


strided = layout("strided")
sparse_coo = layout("sparse_coo")
jagged = layout("jagged")

contiguous_format = memory_format("contiguous_format")
preserve_format = memory_format("preserve_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")


def in_memory_order(strides: Shape) -> list[int]:
    """The axes, from the one with the longest stride to the one with the shortest."""
    return sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]))


def axis_order(array: Array, wanted: memory_format) -> list[int]:
    """The axes of `array` from the outermost in memory to the innermost, once it has the format `wanted`."""
    axes = list(range(array.ndim))
    if wanted is preserve_format and not array.flags.c_contiguous and all(array.strides):
        return in_memory_order(array.strides)
    if wanted is contiguous_format or wanted is preserve_format:
        return axes
    if not isinstance(wanted, memory_format):
        raise TypeError(f"memory_format must be a format such as {contiguous_format}, but got {wanted!r}.")
    rank = 4 if wanted is channels_last else 5
    if array.ndim != rank:
        raise RuntimeError(f"{wanted} needs a tensor with {rank} dimensions, but got shape {array.shape}.")
    return [0, *axes[2:], 1]


def has_format(array: Array, wanted: memory_format) -> bool:
    """Whether `array` is arranged as `wanted` says, without gaps."""
    order = axis_order(array, contiguous_format if wanted is preserve_format else wanted)
    return array.transpose(order).flags.c_contiguous


def in_order(flat: Array, shape: Shape, order: list[int]) -> Array:
    """The contiguous array `flat` given `shape`, with the axes lying in memory in the given `order`."""
    if order == sorted(order):
        return flat.reshape(shape)
    inverse = sorted(range(len(order)), key=order.__getitem__)
    return flat.reshape([shape[axis] for axis in order]).transpose(inverse)


def formatted(array: Array, wanted: memory_format) -> Array:
    """A copy of `array` in the format `wanted`."""
    order = axis_order(array, wanted)
    return in_order(array.transpose(order).copy(order="C"), array.shape, order)


def element_strides(array: Array) -> Shape:
    """The strides in elements. NumPy leaves a 0 where a stride is never used, and PyTorch does not."""
    strides: list[int] = []
    packed = 1
    for size, stride in zip(array.shape[::-1], array.strides[::-1]):
        unused = not array.size or (size == 1 and not stride)
        strides.append(packed if unused else stride // array.itemsize)
        packed = strides[-1] * max(size, 1)
    return tuple(strides[::-1])


def address(array: Any) -> int:
    """Where the first element of `array` lies."""
    array = array.layout if isinstance(array, Placeholder) else array
    return int(array.__array_interface__["data"][0] if on_host(array) else array.data.ptr)


def is_dense(array: Array) -> bool:
    """Whether the elements fill one block of memory, each once, in any order of the axes."""
    return array.flags.c_contiguous or array.transpose(in_memory_order(array.strides)).flags.c_contiguous


def blocks_overlap(first: Array, second: Array) -> bool:
    """Whether both arrays are dense and share an element."""
    start, other = address(first), address(second)
    meet = max(start, other) < min(start + first.nbytes, other + second.nbytes)
    return meet and is_dense(first) and is_dense(second)


def owner(array: Array) -> Array:
    """The whole array that `array` is a view of."""
    whole = link = array = array.layout if isinstance(array, Placeholder) else array
    while (link := getattr(link, "base", None)) is not None:  # type: ignore[assignment]
        if isinstance(link, type(array) | np.ndarray):
            whole = link
    return whole


def offset_in_owner(array: Array) -> int:
    """How many elements into the memory that it shares `array` starts."""
    return (address(array) - address(owner(array))) // array.itemsize
