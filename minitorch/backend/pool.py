"""A bounded pool of large arrays.

Fresh memory from the operating system costs a page fault for every 4 KB, which can triple the time of a training
step. A step asks for the same shapes every time, so the pool keeps the arrays that it has made, and hands one out
again once nothing else refers to it. Tensors, views and NumPy arrays all do refer to it for as long as they live.
"""

from __future__ import annotations

import math
import os
import sys
import threading

import numpy as np
from numpy import ndarray

from .arrays import Array, Shape
from .devices import cupy, on_host
from .dtypes import Storage

SMALLEST = 2**20  # bytes. The allocator recycles smaller blocks well enough.
CAPACITY = 2**28


def _references(arrays: list[Array], place: int) -> int:
    return sys.getrefcount(arrays[place])


_UNUSED = _references([np.empty(0)], 0)  # what the count reads when only the pool has the array


class Pool:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.clear()

    def clear(self) -> None:
        """Let go of every array. Those still in use live on with their users."""
        self.shelves: dict[tuple[Shape, Storage], list[Array]] = {}  # the one used longest ago comes first
        self.held = 0
        self.lock = threading.RLock()

    def take(self, shape: Shape, storage: Storage) -> Array:
        with self.lock:
            shelf = self.shelves[shape, storage] = self.shelves.pop((shape, storage), [])
            for place in range(min(len(shelf), 64)):
                if _references(shelf, place) == _UNUSED:
                    return shelf[place]
            array = np.empty(shape, storage)
            self.make_room(array.nbytes)
            self.shelves.setdefault((shape, storage), shelf).insert(0, array)
            self.held += array.nbytes
            return array

    def make_room(self, size: int) -> None:
        while self.shelves and (self.held + size > self.capacity or len(self.shelves) > 128):
            shelf = self.shelves.pop(next(iter(self.shelves)))
            self.held -= sum(array.nbytes for array in shelf)
            shelf.clear()


# glibc hands freed memory back to the system only in amounts beyond the largest block that it has seen freed, up to
# 32 MB. Showing it one such block, which is never touched, has it recycle NumPy's temporaries from the start.
np.empty(2**25 - 2**14, np.uint8)

pool = Pool(CAPACITY)
if hasattr(os, "register_at_fork"):  # a child must not inherit a lock that another thread holds
    os.register_at_fork(after_in_child=pool.clear)


def suits(nbytes: int) -> bool:
    """Whether an array of this size should come from the pool."""
    return SMALLEST <= nbytes <= CAPACITY // 4


def empty(shape: Shape, like: Array) -> Array:
    """An unfilled, contiguous array with the dtype and device of `like`, which nothing else uses."""
    if type(like) is not ndarray and not on_host(like):
        on_gpu: Array = cupy().empty(shape, like.dtype)
        return on_gpu
    if suits(math.prod(shape) * like.itemsize) and like.dtype.kind != "O":
        return pool.take(shape, like.dtype)
    return np.empty(shape, like.dtype)
