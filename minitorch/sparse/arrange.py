"""Operations that move or drop values, which is arithmetic on their positions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..core.indexed import Rows
from ..core.mode import read
from ..kernels.segments.runs import segment_ids, splits_of, walk
from ..ops.checks import Sizes, axis_of, integer, integers, outside
from ..ops.creation import factories
from ..ops.indexing.segments import take_distinct, take_rows
from ..ops.shape import join
from .positions import grouped
from .tensor import SparseTensor, assembled, implements, require_sparse


def _picked(input: SparseTensor, entries: Array, coalesced: bool = False) -> SparseTensor:
    return assembled(input._positions[entries], take_distinct(input._entries, entries), input.shape, coalesced)


def reorder(sp_input: SparseTensor) -> SparseTensor:
    """The same values in row-major order. Unlike with `coalesce`, those that share a position stay apart."""
    require_sparse(sp_input, "reorder")
    order, splits = grouped(sp_input._positions)
    return _picked(sp_input, order, coalesced=len(splits) > len(order))


def retain(sp_input: SparseTensor, to_retain: Any) -> SparseTensor:
    """Only those of the stored values for which `to_retain` is true."""
    require_sparse(sp_input, "retain")
    mask = factories.as_tensor(to_retain, dtype=dtypes.bool_, device=sp_input.device)
    if mask.shape != (sp_input._nnz(),):
        raise ValueError(f"to_retain needs a flag for each of {sp_input._nnz()} values, but has shape {mask.shape}.")
    return _picked(sp_input, np.flatnonzero(read(mask, "A sparse selection")), sp_input._coalesced)


@implements(Tensor.permute)
def _permute(input: SparseTensor, *dims: Sizes) -> SparseTensor:
    axes, rank = [axis_of(dim, input.ndim) for dim in integers(dims, "dims")], input.sparse_dim()
    if sorted(axes[:rank]) + sorted(axes[rank:]) != list(range(input.ndim)):
        raise RuntimeError(f"{axes} must name each of {input.ndim} dimensions once, with the {rank} sparse ones first.")
    values = input._entries.permute(0, *[axis - rank + 1 for axis in axes[rank:]])
    return assembled(input._positions[:, axes[:rank]], values, tuple(input.shape[axis] for axis in axes))


@implements(Tensor.transpose)
def _swap(input: SparseTensor, dim0: int, dim1: int) -> SparseTensor:
    first, second = axis_of(dim0, input.ndim), axis_of(dim1, input.ndim)
    return _permute(input, [{first: second, second: first}.get(axis, axis) for axis in range(input.ndim)])


@implements(Tensor.t)
def _t(input: SparseTensor) -> SparseTensor:
    if input.ndim > 2:
        raise RuntimeError(f"t() takes at most 2 dimensions, but got {tuple(input.shape)}. Use transpose().")
    return input.T


def transpose(sp_input: SparseTensor, perm: Sequence[int] | None = None) -> SparseTensor:
    """The dimensions in the order `perm`, or else reversed, with the values in row-major order."""
    require_sparse(sp_input, "transpose")
    return reorder(sp_input.T if perm is None else _permute(sp_input, perm))


def reshape(sp_input: SparseTensor, shape: Sequence[int]) -> SparseTensor:
    """The same elements in another shape, of which one size may be -1."""
    require_sparse(sp_input, "reshape")
    wanted, total = integers([shape], "shape"), sp_input.numel()
    known = math.prod(size for size in wanted if size != -1) or 1
    sizes = tuple(total // known if size == -1 else size for size in wanted)
    if sp_input.dense_dim() or wanted.count(-1) > 1 or min(sizes, default=-1) < 0 or math.prod(sizes) != total:
        raise ValueError(f"Cannot reshape a sparse {tuple(sp_input.shape)} with values of one element to {wanted}.")
    flat = sp_input._flat_positions()
    columns = [flat // (math.prod(sizes[axis + 1 :]) or 1) % (size or 1) for axis, size in enumerate(sizes)]
    return assembled(np.stack(columns, 1), sp_input._entries, sizes, sp_input._coalesced)


def _sparse_axis(input: SparseTensor, dim: int, function: str, extra: int = 0) -> int:
    axis = axis_of(dim, input.ndim + extra)
    if axis >= input.sparse_dim() + extra:
        raise NotImplementedError(f"{function}() works on sparse dimensions, but {dim} is dense. Use .with_values().")
    return axis


def _joined(parts: Sequence[SparseTensor], dim: int, expand: bool, error: type[Exception]) -> SparseTensor:
    if not parts:
        raise ValueError("Joining needs at least one sparse tensor, but got none.")
    for part in parts:
        require_sparse(part, "cat")
    axis = _sparse_axis(parts[0], dim, "cat")
    others = {
        (part.sparse_dim(), part.ndim if expand else part.shape[:axis] + part.shape[axis + 1 :]) for part in parts
    }
    if len(others) > 1:
        raise error(f"The shapes must agree outside dimension {axis}, but are {[tuple(part.shape) for part in parts]}.")
    values = join.cat([part._entries for part in parts])
    shape = [max(sizes) for sizes in zip(*(part.shape for part in parts))]
    shape[axis], blocks = 0, [part._positions.copy() for part in parts]
    for part, block in zip(parts, blocks):
        block[:, axis] += shape[axis]
        shape[axis] += part.shape[axis]
    return assembled(np.concatenate(blocks), values, tuple(shape))


def concat(axis: int, sp_inputs: Sequence[SparseTensor], expand_nonconcat_dims: bool = False) -> SparseTensor:
    """Join sparse tensors as their dense forms would be joined, with the values in row-major order.

    With `expand_nonconcat_dims` the other sizes may differ, and the result has the largest of each.
    """
    return reorder(_joined(sp_inputs, axis, expand_nonconcat_dims, ValueError))


@implements(join.cat, join.concat, join.concatenate)
def _cat(tensors: Sequence[SparseTensor], dim: int = 0) -> SparseTensor:
    return _joined(tensors, dim, False, RuntimeError)


@implements(Tensor.unsqueeze)
def _unsqueeze(input: SparseTensor, dim: int) -> SparseTensor:
    require_sparse(input, "unsqueeze")
    axis, positions = _sparse_axis(input, dim, "unsqueeze", extra=1), input._positions
    zeros = np.zeros_like(positions, shape=(len(positions), 1))
    positions = np.concatenate([positions[:, :axis], zeros, positions[:, axis:]], 1)
    return assembled(positions, input._entries, (*input.shape[:axis], 1, *input.shape[axis:]), input._coalesced)


@implements(join.stack)
def _stack(tensors: Sequence[SparseTensor], dim: int = 0) -> SparseTensor:
    return _cat([_unsqueeze(tensor, dim) for tensor in tensors], dim)


@implements(Tensor.select)
def _select(input: SparseTensor, dim: int, index: int) -> Tensor | SparseTensor:
    axis, index = _sparse_axis(input, dim, "select"), integer(index, "An index into a sparse tensor")
    if not -input.shape[axis] <= index < input.shape[axis]:
        raise IndexError(f"Index {index} is out of range for dimension {axis} of shape {tuple(input.shape)}.")
    part = _picked(input, np.flatnonzero(input._positions[:, axis] == index % input.shape[axis]))
    positions = part._positions[:, [other for other in range(input.sparse_dim()) if other != axis]]
    result = assembled(positions, part._entries, input.shape[:axis] + input.shape[axis + 1 :])
    return result if result.sparse_dim() else result.to_dense()


@implements(Tensor.narrow)
def _narrow(input: SparseTensor, dim: int, start: int, length: int) -> SparseTensor:
    axis, start, length = _sparse_axis(input, dim, "narrow"), integer(start, "start"), integer(length, "length")
    start += input.shape[axis] if start < 0 else 0
    if not 0 <= start <= start + length <= input.shape[axis]:
        raise RuntimeError(f"Cannot take {length} places from {start} in dimension {axis} of {tuple(input.shape)}.")
    places = input._positions[:, axis]
    part = _picked(input, np.flatnonzero((places >= start) & (places < start + length)))
    positions, shape = part._positions, (*input.shape[:axis], length, *input.shape[axis + 1 :])
    positions[:, axis] -= start
    return assembled(positions, part._entries, shape, input._coalesced)


def matches(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """All pairs `(i, j)` with `wanted[i] == keys[j]`, as two arrays."""
    order = np.argsort(keys, kind="stable")
    starts, stops = np.searchsorted(keys[order], wanted), np.searchsorted(keys[order], wanted, side="right")
    splits = splits_of(stops - starts)
    return segment_ids(splits, int(splits[-1])), order[walk(splits, int(splits[-1]), starts)]


@implements(Tensor.index_select)
def _index_select(input: SparseTensor, dim: int, index: Tensor) -> SparseTensor:
    axis = _sparse_axis(input, dim, "index_select")
    if (
        index.ndim != 1
        or index._array.dtype.kind != "i"
        or outside(read(index, "A sparse selection"), 0, input.shape[axis]) is not None
    ):
        raise IndexError(f"index_select() needs a vector of integers from 0 to {input.shape[axis] - 1}.")
    places, entries = matches(input._positions[:, axis], read(index, "A sparse selection"))
    positions = input._positions[entries]
    positions[:, axis] = places
    shape = (*input.shape[:axis], len(index), *input.shape[axis + 1 :])
    return assembled(positions, take_rows(input._entries, entries, Rows), shape)
