"""Ragged tensors from nested Python lists."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..backend.data import to_array
from ..backend.devices import DeviceLike
from ..backend.promotion import promote_types
from ..core.mode import read
from ..ops.creation.factories import made
from .build import size_from
from .partition import Partition
from .state import AnyTensor, RaggedState, UsuallyRagged, ragged

DEEPEST = 32
TOO_DEEP = f"The data is nested more than {DEEPEST} deep. Does a list contain itself?"
_BLOCK = 256  # lists
_LISTS = (list, tuple, range)
_ARRAYS = (np.ndarray, Tensor)
_NUMBERS = (int, float, complex, np.number, np.bool_)


def constant(
    pylist: Any,
    dtype: dtypes.dtype | None = None,
    ragged_rank: int | None = None,
    inner_shape: Sequence[int] | None = None,
    *,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> UsuallyRagged:
    """A ragged tensor holding a copy of nested lists, whose elements must all lie at one depth, of at most 32.

    Every dimension but the first is ragged, unless `ragged_rank` says how many are, or `inner_shape` gives the
    uniform shape of each value. With no ragged dimension the result is a dense tensor.

    >>> constant([[3, 1, 4], [], [5, 9]])
    ragged([[3, 1, 4], [], [5, 9]])
    """
    found, leaves, kind = _unnested(pylist)
    inner = None if inner_shape is None else [size_from(size, "inner_shape") for size in inner_shape]
    if ragged_rank is None:
        ragged_rank = max(len(found) - 1 - len(inner or ()), 0)
    elif inner is not None and ragged_rank == 0:
        inner = inner[1:]  # TensorFlow counts the rows of a dense result among its inner shape
    ragged_rank = size_from(ragged_rank, "ragged_rank")
    depth = max(len(found), ragged_rank and ragged_rank + 1) if inner is None else 1 + ragged_rank + len(inner)
    if depth > DEEPEST:
        raise ValueError(f"A ragged tensor has at most {DEEPEST} dimensions, but these arguments ask for {depth}.")
    if len(found) > depth or (len(leaves) and len(found) < depth):
        raise ValueError(
            f"ragged_rank={ragged_rank} and inner_shape={inner_shape} call for lists nested {depth} deep, "
            f"but these are nested {len(found)} deep."
        )
    found += [Partition(np.zeros(1, np.int64), 0)] * (depth - len(found))
    uniform = range(ragged_rank + 1, depth)
    widths = [_width(found, axis, inner[place] if inner else None) for place, axis in enumerate(uniform)]
    kind = kind if dtype is None else dtypes.as_dtype(dtype)
    is_text = kind is dtypes.string and (not len(leaves) or isinstance(leaves[0], str))
    values = leaves if is_text else to_array(leaves.tolist(), kind)
    shape = (found[ragged_rank].total, *widths) if found else ()
    flat = made(values.reshape(shape), {"device": device, "requires_grad": requires_grad})
    return ragged([level.to(flat.device) for level in found[1 : ragged_rank + 1]], flat) if ragged_rank else flat


def convert(data: Any, dtype: dtypes.dtype | None = None, device: DeviceLike | None = None) -> AnyTensor:
    """`data` itself if it is a tensor of either kind. Otherwise a new one, dense unless its rows differ in length."""
    if isinstance(data, Tensor | RaggedState._plain):
        return data
    if isinstance(data, np.ndarray) and data.dtype.kind != "O":
        return made(to_array(data, dtype), {"device": device})
    result: AnyTensor = constant(data, dtype, device=device)
    if isinstance(result, Tensor) or any(level.longest() * len(level) > level.total for level in result._partitions):
        return result
    return result._flat.reshape(len(result), *[level.longest() for level in result._partitions])


def _unnested(pylist: Any) -> tuple[list[Partition], Array, dtypes.dtype | None]:
    """A partition for each dimension, the elements in order, and their dtype unless that is NumPy's to find."""
    found: list[Partition] = []
    kinds: list[dtypes.dtype] = []
    items, types = np.fromiter([pylist], object), {type(pylist)}
    while True:
        if any(issubclass(each, _ARRAYS) for each in types):
            items = np.fromiter((_plain(item, kinds) for item in items), object, len(items))
            types = set(map(type, items))
        if not types or not all(issubclass(each, _LISTS) for each in types):
            break
        if len(found) == DEEPEST:
            raise ValueError(TOO_DEEP)
        if len(found) == 1 and isinstance(next(itertools.chain.from_iterable(items), None), _LISTS + _ARRAYS):
            _require_bottom(items.tolist())
        partition, items, types = _opened(items)
        found.append(partition)
    if types and all(issubclass(each, str) for each in types):
        return found, items, dtypes.string
    if not all(issubclass(each, _NUMBERS) for each in types):
        raise _mixture(items.tolist(), found)
    if kinds and len(items):  # Python's own numbers may lie beside those of the arrays, and be of a wider category
        kinds += [kind for kind in map(_dtype_of, types) if kind._category > max(each._category for each in kinds)]
    return found, items, functools.reduce(promote_types, kinds) if kinds else None


def _opened(lists: Array) -> tuple[Partition, Array, set[type]]:
    """One level down: how the lists divide their items, those items, and their types.

    Reaching a Python object in memory costs more than anything done with it, so a block of lists goes through all
    three steps while it is in the cache.
    """
    lengths: list[int] = []
    types: set[type] = set()

    def contents(first: int) -> list[Any]:
        block = lists[first : first + _BLOCK].tolist()
        lengths.extend(map(len, block))
        items = list(itertools.chain.from_iterable(block))
        types.update(map(type, items))
        return items

    items = np.fromiter(itertools.chain.from_iterable(map(contents, range(0, len(lists), _BLOCK))), object)
    return Partition.from_lengths(np.array(lengths, np.int64)), items, types


def _dtype_of(number_type: type) -> dtypes.dtype:
    return dtypes.from_storage(to_array(number_type(0)).dtype)


def _plain(item: Any, kinds: list[dtypes.dtype]) -> Any:
    """An array or a tensor as lists, with its dtype noted in `kinds`."""
    if not isinstance(item, _ARRAYS):
        return item
    if isinstance(item, Tensor) and item.requires_grad:
        raise ValueError("constant() copies data, and would cut off a tensor's gradient. Use ragged.stack(rows).")
    array = read(item, "A list of tensors") if isinstance(item, Tensor) else item
    if array.size and array.dtype.kind not in "OUTS":
        kinds.append(dtypes.from_storage(array.dtype))
    return array.tolist()


def _require_bottom(lists: list[Any]) -> None:
    """Look down through each distinct list once. Flattening one that contains itself would fill the memory."""
    for _ in range(DEEPEST - 1):
        distinct = dict(zip(map(id, lists), lists)).values()
        lists = [item for row in distinct for item in row if isinstance(item, _LISTS)]
        if not lists:
            return
    raise ValueError(TOO_DEEP)


def _mixture(items: list[Any], found: list[Partition]) -> ValueError:
    """The error for the first item that is no element, or is not of the first item's kind."""
    names = {"a list": _LISTS, "a string": (str,), "a number": _NUMBERS}
    kinds = [next((name for name in names if isinstance(item, names[name])), None) for item in items]
    place = next(place for place, kind in enumerate(kinds) if kind is None or kind != kinds[0])
    if kinds[place] is None:
        remedy = " Decode it first." if isinstance(items[place], bytes) else ""
        what = type(items[place]).__name__
        return ValueError(f"A tensor holds numbers or strings, but {_path(found, place)} is of type {what}.{remedy}")
    rule = "lie at the same depth" if "a list" in (kinds[0], kinds[place]) else "have the same type"
    return ValueError(
        f"All elements must {rule}, but {_path(found, 0)} is {kinds[0]} and {_path(found, place)} is {kinds[place]}."
    )


def _width(found: list[Partition], axis: int, stated: int | None) -> int:
    """The one length that the lists along a uniform dimension have."""
    lengths = found[axis].lengths
    width = stated if isinstance(stated, int) else int(lengths[0]) if len(lengths) else 0
    if (lengths != width).any():
        place = int((lengths != width).argmax())
        raise ValueError(
            f"Dimension {axis} must be uniform, of size {width}, but {_path(found[:axis], place)} has length "
            f"{lengths[place]}. Raise ragged_rank to make it ragged."
        )
    return width


def _path(found: list[Partition], place: int) -> str:
    """How to reach an item of the deepest level, such as `data[2][0]`."""
    path = ""
    for level in reversed(found):
        row = int(np.searchsorted(level.splits, place, "right")) - 1
        path, place = f"[{place - level.splits[row]}]{path}", row
    return f"data{path}"
