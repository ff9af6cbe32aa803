"""The same values under other dimensions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from .._tensor import Tensor
from ..ops.checks import Dims, axes_of, axis_of, integer
from ..ops.indexing.brackets import ALL
from .indexing import getitem
from .partition import Partition, require_same_rows
from .state import AnyTensor, UsuallyRagged, layers, levels, nest, ragged, rank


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


def reshape(input: AnyTensor, *sizes: Any, shape: Sequence[int | None] | None = None) -> UsuallyRagged:
    """The same rows in another shape, in which None or -1 stands for the ragged dimension.

    So (batch, None, 12) can become (batch, None, 3, 4). Without that dimension the result is dense: (-1, 12).
    """
    return _reshaped(input, sizes or (shape,), Tensor.reshape)


def view(input: AnyTensor, *sizes: Any, size: Sequence[int | None] | None = None) -> UsuallyRagged:
    """`reshape`, but always sharing memory."""
    return _reshaped(input, sizes or (size,), Tensor.view)


def shaped_as(reshaped: Callable[..., AnyTensor], input: AnyTensor, other: AnyTensor) -> AnyTensor:
    """`view_as` or `reshape_as`."""
    result = reshaped(input, other.shape)
    if rank(other):
        require_same_rows(levels(result)[0], levels(other)[0], "Reshaping cannot move values between rows")
    return result


def _reshaped(input: AnyTensor, given: Sequence[Any], dense: Callable[..., Tensor]) -> AnyTensor:
    given = given[0] if len(given) == 1 and isinstance(given[0], Sequence) else given
    shape = [None if size is None else integer(size, "A size") for size in given]
    (partitions, flat), depth = layers(input), rank(input)
    if None not in shape and shape[depth : depth + 1] != [-1] and shape[:1] in ([-1], [len(flat)]):
        return dense(flat, shape)
    outer, inner = shape[: depth + 1], [size for size in shape[depth + 1 :] if size is not None]
    if len(shape) != len(inner) + depth + 1 or any(new not in (old, -1) for new, old in zip(outer, input.shape)):
        raise ValueError(
            f"A ragged tensor of shape {input.shape} cannot take the shape {tuple(shape)}, which must start with "
            f"{input.shape[: depth + 1]}. Use flatten() or unsqueeze(), or reshape the .values."
        )
    before, after, rows = math.prod(flat.shape[1:]), math.prod(inner), partitions[-1]
    if after > 0 and after != before:  # so the rows' lengths change
        if (uneven := rows.lengths * before % after != 0).any():
            row = int(uneven.argmax())
            raise RuntimeError(
                f"Shape {tuple(shape)} is invalid for a ragged tensor of shape {input.shape}: row {row} has "
                f"{int(rows.lengths[row]) * before} elements, which is not a multiple of {after}."
            )
        rows = Partition(rows.splits * before // after, rows.total * before // after)
    elif -1 in inner and after and before % after == 0:  # which a tensor without values could not work out
        inner[inner.index(-1)] = before // abs(after)
    return ragged([*partitions[:-1], rows], dense(flat, rows.total, *inner))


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
