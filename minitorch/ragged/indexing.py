"""Reading parts of a ragged tensor: with square brackets, by positions, and by a mask."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.devices import device_of
from ..core.indexed import Rows
from ..core.mode import read
from ..ops.checks import axis_of, integer, outside
from ..ops.indexing.brackets import ALL
from ..ops.indexing.segments import take_distinct, take_rows
from .build import integer_array
from .nested_lists import convert
from .partition import Partition, require_same_rows
from .state import AnyTensor, RaggedState, UsuallyRagged, layers, levels, nest, peel, ragged

_FAR = 2**62  # past the end of any row, and safe to add to in int64


def take(tensor: AnyTensor, rows: Array, distinct: bool = False) -> AnyTensor:
    """The given rows, which must be in range. `distinct` promises that none repeats."""
    partitions, flat = layers(tensor)
    taken = []
    for partition in partitions:
        starts = partition.splits[rows]
        taken.append(Partition.from_lengths(partition.splits[1:][rows] - starts, partition.width))
        rows = taken[-1].walk(starts)
    flat = take_distinct(flat, rows) if distinct else take_rows(flat, rows, Rows)
    return ragged(taken, flat) if taken else flat


def _stretch(tensor: AnyTensor, start: int, stop: int) -> AnyTensor:
    """Consecutive rows, whose values are a view."""
    partitions, flat = layers(tensor)
    kept = []
    for partition in partitions:
        splits = partition.splits[start : stop + 1]
        start, stop = int(splits[0]), int(splits[-1])
        kept.append(Partition(splits - start, stop - start, partition.width))
    return nest(kept, flat[start:stop])


def getitem(tensor: AnyTensor, key: Any) -> AnyTensor:
    """`tensor[key]`. A dense tensor comes here too, if the key starts with a ragged one."""
    keys = [_plain(part) for part in (key if isinstance(key, tuple) else (key,))]
    dots = [place for place, part in enumerate(keys) if part is ...]
    used = sum(part is not None and part is not ... for part in keys)
    if used > tensor.ndim or len(dots) > 1:
        raise IndexError(f"Too many indices for a ragged tensor of shape {tensor.shape}.")
    for place in dots:
        keys[place : place + 1] = [ALL] * (tensor.ndim - used)
    return _from_outside(tensor, keys)


def _plain(part: Any) -> Any:
    """One part of a key as an int, a slice of ints, None, `...` or a tensor."""
    if part is None or part is ...:
        return part
    if isinstance(part, slice):
        ends = (part.start, part.stop, part.step)
        bounds = [None if end is None else min(max(integer(end, "A slice bound"), -_FAR), _FAR) for end in ends]
        if bounds[2] == 0:
            raise ValueError("A slice's step cannot be zero.")
        return slice(*bounds)
    if isinstance(part, list | range | RaggedState) or (isinstance(part, Tensor | np.ndarray) and part.ndim):
        return convert(part)
    if isinstance(part, bool) or not hasattr(part, "__index__"):
        raise IndexError(f"A ragged tensor is indexed by integers, slices, None, ... and tensors, but got {part!r}.")
    return operator.index(part)


def _from_outside(tensor: AnyTensor, keys: list[Any]) -> AnyTensor:
    """Apply the keys from the first dimension on."""
    if not keys:
        return tensor
    key, *rest = keys
    if isinstance(tensor, Tensor) and not isinstance(key, RaggedState):
        return _dense(tensor, keys)
    if key is None:
        inner = _from_outside(tensor, rest)
        return inner[None] if isinstance(inner, Tensor) else nest(*levels(inner))
    if isinstance(key, int):
        row = _position(key, len(tensor))
        partition, values = peel(tensor)
        return _from_outside(_stretch(values, int(partition.splits[row]), int(partition.splits[row + 1])), rest)
    if isinstance(key, slice):
        start, stop, step = key.indices(len(tensor))
        if step != 1:
            tensor = take(tensor, np.arange(start, stop, step, like=peel(tensor)[0].splits), distinct=True)
        elif stop - start < len(tensor):
            tensor = _stretch(tensor, start, max(start, stop))
        return _within_rows(tensor, rest)
    is_mask = layers(key)[1]._array.dtype.kind == "b"
    picked: AnyTensor = boolean_mask(tensor, key) if is_mask else gather(tensor, key)
    return _within_rows(picked, [ALL] * (key.ndim - 1) + rest)


def _within_rows(tensor: AnyTensor, keys: list[Any]) -> AnyTensor:
    """Apply the keys from the second dimension on, to every row."""
    if not keys:
        return tensor
    if isinstance(tensor, Tensor):
        return _dense(tensor, [ALL, *keys])
    key, *rest = keys
    partition, values = peel(tensor)
    if key is None:
        return nest([Partition.uniform(len(tensor), 1, device_of(partition.splits))], _within_rows(tensor, rest))
    if isinstance(key, slice):
        if key != ALL:
            partition, positions = _sliced(partition, key)
            values = take(values, positions, distinct=True)
        return nest([partition], _within_rows(values, rest))
    if not isinstance(key, int):
        raise IndexError("Positions pick only the rows of a ragged tensor. Within rows, use ragged.gather().")
    if partition.width is None:
        raise ValueError(
            f"Cannot take element {key} of every row of a ragged dimension, because a row may be too short. "
            f"Use the slice {key}:{key + 1 or ''}, which leaves such a row empty."
        )
    return _within_rows(take(values, partition.starts + _position(key, partition.width), distinct=True), rest)


def _sliced(partition: Partition, key: slice) -> tuple[Partition, Array]:
    """What a slice leaves of each row, and where those values are. This is `slice.indices`, for all rows at once."""
    lengths, step = partition.lengths, key.step or 1
    low, high = (0, lengths) if step > 0 else (-1, lengths - 1)

    def bound(end: int | None, default: Array | int) -> Array | int:
        return default if end is None else np.maximum(lengths + end, low) if end < 0 else np.minimum(high, end)

    first, stop = bound(key.start, low if step > 0 else high), bound(key.stop, high if step > 0 else low)
    step = min(max(step, -partition.total - 1), partition.total + 1)  # a longer one picks the same, but may overflow
    counts = np.maximum(stop - first if step == 1 else -((first - stop) // step), 0)
    width = None if partition.width is None else len(range(partition.width)[key])
    kept = Partition.from_lengths(counts, width)
    return kept, kept.walk(partition.starts + first, step)


def _dense(tensor: Tensor, keys: list[Any]) -> Tensor:
    """`tensor[keys]`, with the negative steps that a dense tensor refuses."""
    axis = 0
    for place, key in enumerate(keys):
        if isinstance(key, slice) and (key.step or 1) < 0:
            tensor, keys[place] = tensor[(*[ALL] * axis, range(tensor.shape[axis])[key])], ALL
        axis += key is not None
    return tensor[tuple(keys)]


def _position(key: int, size: int) -> int:
    if not -size <= key < size:
        raise IndexError(f"Index {key} is out of bounds for a dimension with size {size}.")
    return key % size


def gather(params: AnyTensor, indices: Any, batch_dims: int = 0) -> UsuallyRagged:
    """The rows of `params` at `indices`, arranged as the indices are. Either may be ragged.

    With `batch_dims=1`, row `i` of the indices picks from row `i` of `params`, and so on for more dimensions.
    Negative indices count from the end.
    """
    params, indices = convert(params), convert(indices)
    if not 0 <= batch_dims < params.ndim or batch_dims > indices.ndim:
        raise ValueError(f"gather() cannot use batch_dims={batch_dims} on shapes {params.shape} and {indices.shape}.")
    if not indices.ndim:
        return getitem(params, indices)
    partitions, flat = layers(indices.to(params.device), indices.ndim - 1)
    rows = integer_array(flat, "indices", params.device)
    if not batch_dims:
        if (stray := outside(rows, -len(params), len(params))) is not None:
            _position(stray, len(params))
        return nest(partitions, take(params, rows % max(len(params), 1)))
    source, values = levels(params, batch_dims)
    wanted = (Partition.uniform(1, len(indices), device_of(rows)), *partitions)
    require_same_rows(source[:batch_dims], wanted, "gather() needs indices with the batch dimensions of params")
    starts, lengths = source[batch_dims].starts, source[batch_dims].lengths
    for partition in wanted[batch_dims:]:
        starts, lengths = partition.repeat(starts), partition.repeat(lengths)
    if (strays := (rows < -lengths) | (rows >= lengths)).any():
        _position(int(rows[strays][0]), int(lengths[strays][0]))
    return nest(partitions, take(nest(source[batch_dims + 1 :], values), starts + rows % lengths))


def index_select(input: AnyTensor, dim: int, index: Tensor) -> UsuallyRagged:
    """The rows at the positions in the vector `index`, or with another `dim` those places of a uniform dimension."""
    axis, positions = axis_of(dim, input.ndim), index.reshape(-1)
    if not axis:
        return gather(input, positions)
    partitions, flat = layers(input)
    if axis <= len(partitions):
        raise ValueError(f"index_select() cannot pick along dimension {dim} of shape {input.shape}. Use a slice.")
    return ragged(partitions, flat.index_select(axis - len(partitions), positions))


def boolean_mask(data: AnyTensor, mask: Any) -> UsuallyRagged:
    """`data` without the items at which `mask` is false, and with as many dimensions as before.

    The mask has the shape of the first dimensions of `data`. A vector drops rows, and a matrix elements of rows.
    """
    data, mask = convert(data), convert(mask)
    if not 0 < mask.ndim <= data.ndim:
        raise ValueError(f"A mask of shape {mask.shape} does not fit data of shape {data.shape}.")
    depth = mask.ndim - 1
    (partitions, values), (outer, keep) = levels(data, depth), levels(mask.to(data.device), depth)
    if keep._array.dtype.kind != "b" and len(keep):
        raise TypeError(f"boolean_mask() needs a bool mask, but got {mask.dtype}. Compare it: mask != 0.")
    require_same_rows(outer, partitions, "The mask must have the rows of the data")
    flags = read(keep, "A mask of a ragged tensor").astype(bool, copy=False)
    kept = take(nest(partitions[depth + 1 :], values), np.flatnonzero(flags), distinct=True)
    if not depth:
        return kept
    return ragged([*partitions[1:depth], partitions[depth].keeping(flags)], kept)
