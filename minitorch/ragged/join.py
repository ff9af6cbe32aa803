"""Joining, splitting and repeating ragged tensors."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..ops.checks import Sizes, axis_of, integers
from ..ops.creation.factories import empty
from ..ops.indexing.brackets import ALL
from ..ops.indexing.segments import assemble
from ..ops.shape import join
from .indexing import getitem, take
from .nested_lists import convert
from .partition import Partition, require_same_rows
from .reshape import unsqueeze
from .state import AnyTensor, RaggedState, UsuallyRagged, layers, levels, nest, ragged, rank


def cat(tensors: Sequence[AnyTensor | Sequence[Any]], dim: int = 0) -> UsuallyRagged:
    """Join ragged and dense tensors along `dim`: one after another, or with `dim=1` row by row.

    The dimensions before `dim` must agree. Those after it become ragged where they differ.
    """
    parts = _alike(tensors, "cat")
    axis = axis_of(dim, parts[0].ndim)
    depth = max(map(rank, parts))
    if not depth:
        depth = _last_difference(parts, axis)
    own, flats = zip(*(levels(part, depth) for part in parts))
    for partitions in own[1:]:
        require_same_rows(own[0][:axis], partitions, f"cat() needs equal sizes before dimension {dim}")
    kept = [next((p for p in column if p.width is None), column[0]) for column in list(zip(*own))[:axis]]
    if axis > depth:
        return nest(kept[1:], join.cat(flats, axis - depth))
    if len({flat.shape[1:] for flat in flats}) > 1:
        raise ValueError(f"cat() needs equal uniform inner dimensions, but got {[tuple(x.shape) for x in parts]}.")
    columns = list(zip(*own))[axis:]
    if not axis:
        below = [Partition.from_lengths(np.concatenate([p.lengths for p in c]), _shared_width(c)) for c in columns[1:]]
        return nest(below, join.cat(flats))

    # Each part's stretch of a row starts where that of the part before it stops.
    widths = [partition.width for partition in columns[0] if partition.width is not None]
    splits = sum((partition.splits for partition in columns[0][1:]), columns[0][0].splits)
    joined = Partition(splits, sum(p.total for p in columns[0]), sum(widths) if len(widths) == len(parts) else None)
    kept.append(joined)
    places, starts = [], joined.starts
    for partition in columns[0]:
        places.append(partition.walk(starts))
        starts = starts + partition.lengths
    for column in columns[1:]:
        lengths = np.empty_like(splits, shape=(kept[-1].total,))
        for rows, partition in zip(places, column):
            lengths[rows] = partition.lengths
        kept.append(Partition.from_lengths(lengths, _shared_width(column)))
        places = [partition.walk(kept[-1].starts[rows]) for rows, partition in zip(places, column)]
    return nest(kept[1:], assemble(kept[-1].total, None, places, *join._alike(flats, "cat")))


def _shared_width(column: Sequence[Partition]) -> int | None:
    return column[0].width if len({partition.width for partition in column}) == 1 else None


def _last_difference(parts: Sequence[AnyTensor], axis: int) -> int:
    """The last dimension after `axis` in which dense tensors differ, or 0."""
    differing = [each for each in range(axis + 1, parts[0].ndim) if len({x.shape[each] for x in parts}) > 1]
    return max(differing, default=0)


def _alike(tensors: Sequence[Any], function: str) -> list[AnyTensor]:
    """The parts as tensors, with one number of dimensions, on one device."""
    if not len(tensors):
        raise ValueError(f"{function}() needs at least one tensor, but the list is empty.")
    model = next((x for x in tensors if isinstance(x, Tensor | RaggedState._plain)), None)
    parts = [convert(x, device=None if model is None else model.device) for x in tensors]
    filled = [x for x in parts if layers(x)[1].numel()] or parts
    # Lists without elements have no dtype of their own, and must not turn integers into floats.
    parts = [x if x is given or layers(x)[1].numel() else x.to(filled[0].dtype) for x, given in zip(parts, tensors)]
    for place, part in enumerate(parts):
        if part.ndim != parts[0].ndim:
            found = f"shapes {tuple(parts[0].shape)} and, at position {place}, {tuple(part.shape)}"
            raise ValueError(f"{function}() needs tensors with the same number of dimensions, but got {found}.")
        if (part.dtype is dtypes.string) != (parts[0].dtype is dtypes.string):
            raise ValueError(f"{function}() cannot join {parts[0].dtype} with the {part.dtype} at position {place}.")
        if part.device != parts[0].device:
            raise RuntimeError(f"{function}() needs one device, but found {parts[0].device} and {part.device}.")
    return parts


def stack(tensors: Sequence[AnyTensor | Sequence[Any]], dim: int = 0) -> UsuallyRagged:
    """Join tensors along a new dimension. They may differ in size from `dim` on: vectors stack into ragged rows."""
    parts = _alike(tensors, "stack")
    axis = axis_of(dim, parts[0].ndim + 1)
    if axis or not parts[0].ndim:
        return cat([unsqueeze(part, axis) for part in parts], axis)
    values = cat(parts)
    lengths = np.array([len(part) for part in parts], np.int64)
    return ragged([Partition.from_lengths(lengths).to(values.device)], values)


def _uniform_size(input: AnyTensor, axis: int) -> int:
    if (size := input.shape[axis]) is None:
        raise ValueError(
            f"Dimension {axis} of shape {input.shape} is ragged, so it has no pieces of one size. Take slices, such "
            "as x[:, :3] and x[:, 3:], or split the .values."
        )
    return size


def _pieces(input: AnyTensor, dim: int, cut: Callable[[Tensor, int], Sequence[Tensor]]) -> tuple[UsuallyRagged, ...]:
    """The pieces along a uniform dimension, of the sizes that `cut` gives those of a dense tensor."""
    (partitions, flat), axis = layers(input), axis_of(dim, input.ndim)
    if axis > len(partitions):
        return tuple(ragged(partitions, piece) for piece in cut(flat, axis - len(partitions)))
    edges = itertools.accumulate(map(len, cut(empty(_uniform_size(input, axis), 0), 0)), initial=0)
    return tuple(getitem(input, (*[ALL] * axis, slice(*pair))) for pair in itertools.pairwise(edges))


def split(tensor: AnyTensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[UsuallyRagged, ...]:
    """Consecutive pieces along a uniform dimension: of one size (the last may be shorter), or of the sizes listed."""
    return _pieces(tensor, dim, lambda x, axis: join.split(x, split_size_or_sections, axis))


def chunk(input: AnyTensor, chunks: int, dim: int = 0) -> tuple[UsuallyRagged, ...]:
    """At most `chunks` pieces of one size along a uniform dimension, of which the last may be shorter."""
    return _pieces(input, dim, lambda x, axis: join.chunk(x, chunks, axis))


def unbind(input: AnyTensor, dim: int = 0) -> tuple[UsuallyRagged, ...]:
    """The slices along a uniform dimension, without it: by default, the rows."""
    axis = axis_of(dim, input.ndim)
    return tuple(getitem(input, (*[ALL] * axis, place)) for place in range(_uniform_size(input, axis)))


def tile(input: AnyTensor, *repeats: Sizes, dims: Sizes = ()) -> UsuallyRagged:
    """Repeat the whole of each dimension `dims[i]` times: `(1, 2)` makes each row twice as long."""
    counts = integers(repeats or (dims,), "dims")
    if len(counts) > input.ndim or min(counts, default=0) < 0:
        raise ValueError(f"tile() needs at most {input.ndim} counts, none of them negative, but got {counts}.")
    counts = (1,) * (input.ndim - len(counts)) + counts
    partitions, flat = levels(input)
    inner = counts[len(partitions) :]
    for axis, count in enumerate(inner, 1):
        if count != 1:
            flat = flat[(*[slice(None)] * axis, list(range(flat.shape[axis])) * count)]
    rows, tiled = np.zeros_like(partitions[0].starts), []
    for partition, count in zip(partitions, counts):
        lengths = partition.lengths[rows]
        tiled.append(Partition.from_lengths(lengths * count, partition.width and partition.width * count))
        rows = Partition.from_lengths(lengths.repeat(count)).walk(partition.starts[rows].repeat(count))
    return nest(tiled[1:], take(flat, rows))
