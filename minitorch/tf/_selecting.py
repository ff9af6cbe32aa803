"""Picking, placing, sorting and finding elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import minitorch as mt

from ..ops.checks import axis_of, checked_positions
from ..ragged.state import peel
from ._spelling import Data, Dense, Same, spelled

__all__ = [
    "argsort", "boolean_mask", "dynamic_partition", "edit_distance", "gather", "gather_nd", "listdiff", "scatter_nd",
    "searchsorted", "setdiff1d", "slice", "sort", "tensor_scatter_nd_add", "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update", "unique", "unique_with_counts", "where",
]  # fmt: skip


class Unique(NamedTuple):
    y: Any
    idx: Any


class UniqueWithCounts(NamedTuple):
    y: Any
    idx: Any
    count: Any


class ListDiff(NamedTuple):
    out: Any
    idx: Any


@spelled
def slice(input_: Dense, begin: Sequence[int], size: Sequence[int]) -> mt.Tensor:
    """The block of this `size` that starts at `begin`. A size of -1 takes the rest."""
    if not len(begin) == len(size) == input_.ndim:
        raise ValueError(f"slice() needs a start and a size for each of {input_.ndim} dimensions.")
    for axis, (start, length) in enumerate(zip(begin, size)):
        input_ = input_.narrow(axis, start, input_.shape[axis] - start if length == -1 else length)
    return input_


def _batch_positions(indices: mt.Tensor, batch_dims: int) -> list[mt.Tensor]:
    """For each of the first dimensions of `indices`, a count along it that broadcasts against them."""
    return [
        mt.arange(size, device=indices.device).reshape(size, *[1] * (indices.ndim - axis - 1))
        for axis, size in enumerate(indices.shape[:batch_dims])
    ]


def _checked(indices: mt.Tensor, size: int) -> mt.Tensor:
    if indices.numel() and indices.is_floating_point():
        raise TypeError("Indices must be integers. Use tf.cast.")
    return checked_positions(indices, 0, size, lambda stray: IndexError(f"The index {stray} is not in [0, {size})."))


@spelled
def gather(
    params: Data, indices: Data, validate_indices: bool | None = None, axis: int | None = None, batch_dims: int = 0
) -> mt.Tensor:
    """The slices at `indices` along `axis`. The first `batch_dims` dimensions of both go in step.

    The indices are checked whatever `validate_indices` says, as in TensorFlow.
    """
    batch_dims += indices.ndim if batch_dims < 0 else 0
    axis = batch_dims if axis is None else axis_of(axis, params.ndim)
    if isinstance(params, mt.RaggedTensor) or isinstance(indices, mt.RaggedTensor):
        if (indices < 0).any():
            raise IndexError(f"The index {int(indices.min())} is negative.")
        if axis != batch_dims:
            if batch_dims or indices.ndim != 1:
                raise NotImplementedError("With a ragged argument, gather() needs axis=batch_dims, or a vector.")
            return params.index_select(axis, indices)
        rows: mt.Tensor = mt.ragged.gather(params, indices, batch_dims)
        return rows
    if axis < batch_dims or params.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise ValueError(f"The first {batch_dims} dimensions of both arguments must agree, and come before the axis.")
    picked = params.movedim(axis, batch_dims)[
        (*_batch_positions(indices, batch_dims), _checked(indices, params.shape[axis]))
    ]
    skipped = axis - batch_dims
    return picked.movedim(tuple(range(indices.ndim, indices.ndim + skipped)), tuple(range(batch_dims, axis)))


def _coordinates(indices: mt.Tensor, sizes: Sequence[int]) -> tuple[mt.Tensor, ...]:
    if indices.shape[-1] > len(sizes):
        raise ValueError(f"Positions with {indices.shape[-1]} coordinates do not fit the shape {tuple(sizes)}.")
    return tuple(map(_checked, indices.unbind(-1), sizes))


def _ragged_items(params: Any, indices: mt.Tensor) -> Any:
    """Go down one dimension at a time. `places` counts the items of that dimension as if their rows were joined."""
    if not 0 < indices.shape[-1] <= params.ndim:
        raise ValueError(f"Positions with {indices.shape[-1]} coordinates do not fit the shape {params.shape}.")
    places = _checked(indices[..., 0], len(params))
    for offsets in indices.unbind(-1)[1:]:
        rows, params = peel(params)
        starts, lengths = (mt.as_tensor(part, device=places.device)[places] for part in (rows.starts, rows.lengths))
        if (strays := (offsets < 0) | (offsets >= lengths)).any():
            raise IndexError(f"The index {int(offsets[strays][0])} is not in [0, {int(lengths[strays][0])}).")
        places = starts + offsets
    return mt.ragged.gather(params, places)


@spelled
def gather_nd(params: Data, indices: Dense, batch_dims: int = 0) -> Any:
    """The elements or slices whose positions lie along the last dimension of `indices`."""
    if isinstance(params, mt.RaggedTensor):
        if batch_dims:
            raise NotImplementedError("With ragged params, gather_nd() needs batch_dims=0.")
        return _ragged_items(params, indices)
    coordinates = _coordinates(indices, params.shape[batch_dims:])
    return params[(*_batch_positions(indices[..., 0], batch_dims), *coordinates)]


@spelled
def scatter_nd(indices: Dense, updates: Dense, shape: Sequence[int]) -> mt.Tensor:
    """Zeros of `shape`, with `updates` added at the positions that lie along the last dimension of `indices`."""
    return updates.new_zeros(shape).index_put(_coordinates(indices, shape), updates, accumulate=True)


@spelled
def tensor_scatter_nd_update(tensor: Same, indices: Dense, updates: Same) -> mt.Tensor:
    """A copy with `updates` at these positions."""
    return tensor.index_put(_coordinates(indices, tensor.shape), updates)


@spelled
def tensor_scatter_nd_add(tensor: Same, indices: Dense, updates: Same) -> mt.Tensor:
    """A copy with `updates` added at these positions."""
    return tensor.index_put(_coordinates(indices, tensor.shape), updates, accumulate=True)


@spelled
def tensor_scatter_nd_sub(tensor: Same, indices: Dense, updates: Same) -> mt.Tensor:
    """A copy with `updates` subtracted at these positions."""
    return tensor.index_put(_coordinates(indices, tensor.shape), -updates, accumulate=True)


@spelled
def boolean_mask(tensor: Data, mask: Dense, axis: int | None = None) -> mt.Tensor:
    """The slices at which `mask`, laid over the dimensions from `axis` on, is true."""
    start = axis or 0
    if tensor.shape[start : start + mask.ndim] != mask.shape:
        raise ValueError(f"A mask of shape {tuple(mask.shape)} does not fit {tuple(tensor.shape)} at axis {start}.")
    return tensor.flatten(start, start + mask.ndim - 1).index_select(start, mask.flatten().nonzero()[:, 0])


@spelled
def dynamic_partition(data: Dense, partitions: Dense, num_partitions: int) -> list[mt.Tensor]:
    """For each number below `num_partitions`, the slices of `data` that `partitions` marks with it."""
    marks = _checked(partitions, num_partitions)
    return [data[marks == number] for number in range(num_partitions)]


@spelled
def where(condition: Data, x: Same | None = None, y: Same | None = None) -> mt.Tensor:
    """`x` where the condition holds and `y` elsewhere. Without them, a row for each position at which it holds."""
    if x is None and y is None:
        return condition.nonzero()
    if x is None or y is None:
        raise ValueError("where() takes both x and y, or neither.")
    return mt.where(condition, x, y)


def _descends(direction: str) -> bool:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be 'ASCENDING' or 'DESCENDING', but got {direction!r}.")
    return direction == "DESCENDING"


@spelled
def sort(values: Dense, axis: int = -1, direction: str = "ASCENDING") -> mt.Tensor:
    """The values in order along `axis`."""
    return mt.sort(values, dim=axis, descending=_descends(direction)).values


@spelled
def argsort(values: Dense, axis: int = -1, direction: str = "ASCENDING", stable: bool = False) -> mt.Tensor:
    """The positions that would sort the values along `axis`. Equal values always keep their order."""
    return mt.argsort(values, dim=axis, descending=_descends(direction), stable=True).int()


@spelled
def searchsorted(sorted_sequence: Same, values: Same, side: str = "left", out_type: mt.dtype = mt.int32) -> mt.Tensor:
    """Where each value would go in the sorted sequence."""
    return mt.searchsorted(sorted_sequence, values, side=side).to(out_type)


@spelled
def unique_with_counts(x: Dense, out_idx: mt.dtype = mt.int32) -> UniqueWithCounts:
    """The distinct elements in order of first appearance, which of them each element is, and how often each occurs."""
    if x.ndim != 1:
        raise ValueError(f"unique() needs a vector, but got shape {tuple(x.shape)}.")
    _, groups, counts = mt.unique(x.detach(), return_inverse=True, return_counts=True)
    firsts, order = mt.unsorted_segment_min(mt.arange(len(x), device=x.device), groups, len(counts)).sort()
    return UniqueWithCounts(x[firsts], mt.invert_permutation(order)[groups].to(out_idx), counts[order].to(out_idx))


@spelled
def unique(x: Dense, out_idx: mt.dtype = mt.int32) -> Unique:
    """The distinct elements in order of first appearance, and which of them each element is."""
    return Unique(*unique_with_counts(x, out_idx)[:2])


@spelled
def listdiff(x: Same, y: Same, out_idx: mt.dtype = mt.int32) -> ListDiff:
    """The elements of `x` that are not in `y`, and their positions."""
    return ListDiff(*mt.listdiff(x, y, out_idx))


setdiff1d = listdiff
edit_distance = spelled(mt.edit_distance, "Data", "Data")
