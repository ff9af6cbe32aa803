"""Python and NumPy data as an array that a tensor can hold."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from . import dtypes, spelling
from .arrays import QUIET, Array
from .dtypes import dtype
from .errors import memory_error
from .promotion import promote_types, scalar_dtype

_SEQUENCES = (list, tuple, range)
_PYTHON_SCALARS = {bool: False, int: 0, float: 0.0, complex: 0j}


def adopt(array: Array) -> Array:
    """`array` itself if a tensor can hold it, or a copy with native byte order and Python's strings."""
    if array.dtype.kind in "UT":
        return array.astype(object)
    if array.dtype.kind == "O" and not all(issubclass(kind, str) for kind in set(map(type, array.flat))):
        raise TypeError(
            "A tensor cannot hold NumPy's object dtype, unless every element is a str. Convert the array "
            f"with .astype(np.float32), or use {spelling.prefix}ragged.constant for rows of unequal length."
        )
    dtypes.from_storage(array.dtype)
    return np.asarray(array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("=")))


def converted(array: Array, storage: dtypes.Storage) -> Array:
    """A copy of `array` with another element type. Complex numbers lose their imaginary part quietly."""
    if (array.dtype.kind == "O") != (storage.kind == "O") and array.size:
        raise TypeError(f"Cannot convert {dtypes.from_storage(array.dtype)} to {dtypes.from_storage(storage)}.")
    if (array.dtype.names or storage.names) and array.dtype != storage:
        raise NotImplementedError("This is not defined for quantized tensors. Use .dequantize() or .int_repr() first.")
    if array.dtype.kind == "c" and storage.kind not in "cb":
        array = array.real
    try:
        return QUIET.copy().run(array.astype, storage)
    except MemoryError as error:
        raise memory_error("Copying an array", error) from None


def to_array(data: Any, kind: dtype | None = None, read: Callable[[Any], Any] = lambda item: item) -> Array:
    """A new array of `data`: a number, a string, an array, or nested sequences of them.

    An item that is not a plain Python value goes through `read` first.
    """
    if data.__class__ in _PYTHON_SCALARS:
        return _numbers(data, kind or scalar_dtype(data))
    if not isinstance(data, _SEQUENCES) and hasattr(data, "__array__"):
        array = adopt(np.asarray(data))
        return converted(array, array.dtype if kind is None else kind._storage)
    shape, leaves = _flattened(data)
    types = set(map(type, leaves))
    if not types.isdisjoint(_SEQUENCES) and not types.isdisjoint((*_PYTHON_SCALARS, str)):
        raise _mixed(len(shape))
    if any(issubclass(found, str) for found in types):
        if not all(issubclass(found, str) for found in types):
            raise TypeError("A tensor holds either strings or numbers, but this data mixes them.")
        if kind not in (None, dtypes.string):
            raise TypeError(f"Cannot make a {kind} tensor of strings such as {leaves[0]!r}. Convert them first.")
        return np.array(leaves, object).reshape(shape)
    if types <= _PYTHON_SCALARS.keys():
        found = [scalar_dtype(_PYTHON_SCALARS[found]) for found in types]
        return _numbers(leaves, kind or _widest(found)).reshape(shape)
    if len(types) == 1 and isinstance(leaves[0], np.number | np.bool_):
        return to_array(np.array(leaves), kind).reshape(shape)
    parts = [to_array(read(leaf), kind, read) for leaf in leaves] if shape else [_unknown(data, kind, read)]
    if len({part.shape for part in parts}) > 1:
        raise _uneven(len(shape))
    storage = _widest([dtypes.from_storage(part.dtype) for part in parts])._storage
    return np.array(parts, storage).reshape(shape + parts[0].shape)


def _flattened(data: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of nested sequences, and what they hold, in order."""
    shape: tuple[int, ...] = ()
    level = [data]
    while level and isinstance(level[0], _SEQUENCES):
        size = len(level[0])
        if len(shape) == 32:
            raise ValueError("The data is nested more than 32 deep. Does a list contain itself?")
        if any(issubclass(kind, str) or not hasattr(kind, "__len__") for kind in set(map(type, level))):
            raise _mixed(len(shape))
        if set(map(len, level)) != {size}:
            raise _uneven(len(shape))
        shape += (size,)
        level = list(chain.from_iterable(level))
    return shape, level


def _numbers(values: Any, kind: dtype) -> Array:
    """An array of one Python number, or of a flat list of them."""
    if kind._category >= dtypes.Category.STRING and values != []:
        raise TypeError(f"Cannot make a {kind} tensor of plain numbers.")
    try:
        return QUIET.copy().run(np.array, values, kind._storage)
    except TypeError:
        raise TypeError(f"Cannot make a {kind} tensor of complex numbers. Ask for a complex dtype.") from None
    except (OverflowError, ValueError):
        numbers = values if isinstance(values, list) else [values]
        if kind is dtypes.uint8 and all(abs(number) < 256 for number in numbers):
            return np.array(values, np.int16).astype(np.uint8)  # -1 wraps around to 255
        error = ValueError if any(isinstance(x, int) and x.bit_length() > 63 for x in numbers) else RuntimeError
        raise error(f"A value in the data cannot be converted to {kind} without overflow.") from None


def _widest(kinds: list[dtype]) -> dtype:
    widest = kinds[0] if kinds else dtypes.get_default_dtype()
    for kind in kinds:
        widest = promote_types(widest, kind)
    return widest


def _unknown(data: object, kind: dtype | None, read: Callable[[Any], Any]) -> Array:
    for scalar in _PYTHON_SCALARS:
        if isinstance(data, scalar):  # a subclass, such as an IntEnum
            return to_array(scalar(data), kind)
    if isinstance(data, bytes):
        raise TypeError("Cannot make a tensor from bytes. Use .decode() for text, or frombuffer() for numbers.")
    if hasattr(data, "__len__") and hasattr(data, "__getitem__") and not isinstance(data, dict):
        return to_array(list(data), kind, read)  # type: ignore[call-overload]
    raise RuntimeError(f"Cannot make a tensor from {type(data).__name__}. Give numbers, or lists or arrays of them.")


def _mixed(dim: int) -> TypeError:
    return TypeError(f"At dimension {dim} the data mixes single values with lists. Nest them all equally deep.")


def _uneven(dim: int) -> ValueError:
    return ValueError(
        f"The rows at dimension {dim} differ in length, so they do not make a tensor. "
        f"For rows of unequal length use {spelling.prefix}ragged.constant."
    )
