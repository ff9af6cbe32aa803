"""The same values under other dimensions."""

from __future__ import annotations

import functools

from .._tensor import Tensor
from ..ops.checks import Dims, axes_of, axis_of
from ..ops.indexing.brackets import ALL
from .indexing import getitem
from .partition import Partition
from .state import AnyTensor, UsuallyRagged, levels, nest, rank


def merge_dims(input: AnyTensor, outer_axis: int, inner_axis: int) -> UsuallyRagged:
    """Flatten the dimensions from `outer_axis` to `inner_axis` into one. The values keep their order."""
    first, last = axis_of(outer_axis, input.ndim), axis_of(inner_axis, input.ndim)
    if first > last:
        raise ValueError(f"Cannot merge dimensions {outer_axis} to {inner_axis}: the outer one must come first.")
    depth = rank(input)
    partitions, flat = levels(input, last if first <= depth else 0)
    if first > depth:
        return nest(partitions[1:], flat.flatten(first - depth, last - depth))
    merged = functools.reduce(Partition.through, partitions[first : last + 1])
    return nest((*partitions[:first], merged, *partitions[last + 1 :])[1:], flat)


def flatten(input: AnyTensor, start_dim: int = 0, end_dim: int = -1) -> UsuallyRagged:
    """`merge_dims` under PyTorch's name, which merges all dimensions unless told otherwise."""
    return merge_dims(input, start_dim, end_dim)


def unsqueeze(input: AnyTensor, dim: int) -> UsuallyRagged:
    """The tensor with a uniform dimension of size 1 at `dim`."""
    if isinstance(input, Tensor):
        return input.unsqueeze(dim)
    return getitem(input, (*[ALL] * axis_of(dim, input.ndim + 1), None))


def squeeze(input: AnyTensor, dim: Dims = None) -> UsuallyRagged:
    """The tensor without its uniform dimensions of size 1, or without those among `dim`."""
    axes = axes_of(dim, input.ndim)
    return getitem(input, tuple(0 if size == 1 and axis in axes else ALL for axis, size in enumerate(input.shape)))


def flip(input: AnyTensor, *order: int | tuple[int, ...] | list[int], dims: Dims = ()) -> UsuallyRagged:
    """The tensor reversed along `dims`. Along a ragged dimension, each row is reversed on its own."""
    named = [axis for part in (*order, dims) if part not in ((), []) for axis in axes_of(part, input.ndim)]
    return getitem(input, tuple(slice(None, None, -1) if axis in named else ALL for axis in range(input.ndim)))
