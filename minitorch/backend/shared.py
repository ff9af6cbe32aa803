"""Arrays in memory that several processes write to. A forked child inherits it, and any other is sent its handle."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import formats
from .arrays import Array, Shape
from .dtypes import Storage

if TYPE_CHECKING:
    from multiprocessing.heap import Arena


class _Block:
    """Keeps an arena, and so its handle, open for as long as an array lies in it."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.__array_interface__ = np.frombuffer(arena.buffer, np.uint8).__array_interface__


def _array_in(arena: Arena, shape: Shape, storage: Storage, offset: int = 0, strides: Shape | None = None) -> Array:
    from multiprocessing.reduction import ForkingPickler  # which is slow to import

    ForkingPickler.register(Parcel, Parcel.by_handle)
    return np.ndarray(shape, storage, np.asarray(_Block(arena)), offset, strides)


def is_shared(array: Array) -> bool:
    return isinstance(formats.owner(array).base, _Block)


def shared_copy(array: Array) -> Array:
    from multiprocessing.heap import Arena

    copy = _array_in(Arena(max(array.nbytes, 1)), array.shape, array.dtype)
    copy[...] = array
    return copy


class Parcel:
    """A shared array that `multiprocessing` pickles as its place in the memory, and everyone else as its elements."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.array,)

    def by_handle(self) -> tuple[Any, ...]:
        array = self.array
        whole: Any = formats.owner(array)
        offset = formats.address(array) - formats.address(whole)
        return _array_in, (whole.base.arena, array.shape, array.dtype, offset, array.strides)
