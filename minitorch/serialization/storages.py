"""Finding the blocks of memory behind the tensors that are being saved.

A file holds each block, or storage, once. A tensor is an offset, a shape and strides into one of them, and so
tensors that share memory still do after loading.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from ..backend import devices
from ..backend.arrays import Array
from ..backend.formats import address, owner

CHUNK = 2**20
"""How many bytes pass between a tensor and a file at a time."""


class Storage:
    """The stretch of one allocation from the first to the last element that any saved tensor uses."""

    def __init__(self, key: str, array: Array) -> None:
        self.key = key
        self.arrays = [array]  # held so that no address is reused while the save lasts
        self._lowest = array
        self._start, self._end = _bounds(array)

    def include(self, array: Array) -> None:
        """Grow to cover another view of the allocation."""
        start, end = _bounds(array)
        if start < self._start:
            self._lowest, self._start = array, start
        self._end = max(self._end, end)
        self.arrays.append(array)

    @property
    def nbytes(self) -> int:
        return self._end - self._start

    def numel(self) -> int:
        return self.nbytes // self._lowest.itemsize

    def offset_of(self, array: Array) -> int:
        """How many elements come before `array`'s first."""
        return (address(array) - self._start) // array.itemsize

    def chunks(self) -> Iterator[memoryview]:
        """The bytes, without copying them. From a GPU they are fetched one chunk at a time."""
        if not self.nbytes:
            return
        with devices.working_on(devices.device_of(self._lowest)) as library:
            flat = library.lib.stride_tricks.as_strided(self._lowest, (self.numel(),), (self._lowest.itemsize,))
            raw = flat.view(np.uint8)
        for start in range(0, self.nbytes, CHUNK):
            yield devices.move(raw[start : start + CHUNK], devices.CPU).data


class Storages:
    """The storages of one checkpoint, numbered in the order in which they are met."""

    def __init__(self) -> None:
        self._found: dict[Hashable, Storage] = {}

    def __iter__(self) -> Iterator[Storage]:
        return iter(self._found.values())

    def place(self, array: Array) -> tuple[Storage, Array]:
        """The storage for `array`, and `array` as it lies there: a copy if the format cannot express its strides."""
        if not array.size or any(stride < 0 or stride % array.itemsize for stride in array.strides):
            with devices.working_on(devices.device_of(array)):
                array = array.copy()
        block = (_allocation(array) if array.size else id(array), array.dtype, address(array) % array.itemsize)
        if block in self._found:
            self._found[block].include(array)
        else:
            self._found[block] = Storage(str(len(self._found)), array)
        return self._found[block], array


def _allocation(array: Any) -> Hashable:
    """Something that is equal for all views of one allocation."""
    if not devices.on_host(array):
        return array.device.id, array.data.mem.ptr
    return id(owner(array))


def _bounds(array: Array) -> tuple[int, int]:
    """The address of `array`'s first byte, and the one after its last."""
    return address(array), address(array) + reach(array)


def reach(array: Array) -> int:
    """How many bytes there are from `array`'s first to its last. No stride may be negative."""
    last = sum((size - 1) * stride for size, stride in zip(array.shape, array.strides))
    return last + array.itemsize if array.size else 0
