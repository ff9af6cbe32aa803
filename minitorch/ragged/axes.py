"""Putting the dimensions in another order: (batch, None, heads, size) as (batch, heads, None, size), say."""

from __future__ import annotations

import numpy as np

from ..backend.arrays import Array
from ..ops.checks import Sizes, axis_of, integers
from .indexing import take
from .partition import Partition
from .state import AnyTensor, UsuallyRagged, folded, layers, levels, nest, rank


def widths_of(rows: Partition, columns: Partition, rule: str) -> Array:
    """The width of each matrix, where `rows` cuts rows into matrices and `columns` cuts elements into rows.

    A matrix without rows has the width 0, unless that is uniform. The error for uneven rows opens with `rule`.
    """
    if columns.width is not None:
        return np.full_like(rows.starts, columns.width)
    widths: Array = columns.splits[np.minimum(rows.starts + 1, rows.splits[1:])] - columns.splits[rows.starts]
    expected = rows.repeat(widths)
    if (uneven := columns.lengths != expected).any():
        row = int(uneven.argmax())
        raise ValueError(
            f"{rule}, but matrix {int(rows.rows()[row])} has rows of lengths {int(expected[row])} and "
            f"{int(columns.lengths[row])}."
        )
    return widths


def _swapped(input: AnyTensor, axis: int) -> AnyTensor:
    """Transpose the matrices that the dimensions `axis` and `axis + 1` make."""
    if axis > (depth := rank(input)):
        partitions, flat = layers(input)
        return nest(partitions, flat.transpose(axis - depth, axis - depth + 1))
    partitions, flat = levels(input, axis + 1)
    rows, columns = partitions[axis : axis + 2]
    widths = widths_of(rows, columns, f"Dimensions {axis} and {axis + 1} can change places only if they make matrices")
    new_rows = Partition.from_lengths(widths, columns.width)
    new_columns = Partition.from_lengths(new_rows.repeat(rows.lengths), rows.width)
    tops, steps = new_rows.walk(columns.splits[rows.starts]), new_rows.repeat(widths)  # of each former column
    sources = new_columns.repeat(tops) + new_columns.offsets() * new_columns.repeat(steps)
    items = take(nest(partitions[axis + 2 :], flat), sources, distinct=True)
    return folded([*partitions[1:axis], new_rows, new_columns], items)


def permute(input: AnyTensor, *order: Sizes, dims: Sizes = ()) -> UsuallyRagged:
    """The tensor whose dimension `i` is the input's dimension `dims[i]`. It is a copy if a ragged dimension moves."""
    wanted = [axis_of(dim, input.ndim) for dim in integers(order or (dims,), "dims")]
    present = list(range(input.ndim))
    if sorted(wanted) != present:
        raise RuntimeError(f"permute() needs each of the {input.ndim} dimensions once, but got {tuple(wanted)}.")
    if wanted[0]:
        raise ValueError(
            f"The rows of a ragged tensor of shape {input.shape} stay in dimension 0. Layers take them there whatever "
            "batch_first says, so leave this step out, or use .values or .to_tensor()."
        )
    for place, axis in enumerate(wanted):
        for left in reversed(range(place, present.index(axis))):
            input = _swapped(input, left)
            present[left : left + 2] = axis, present[left]
    return input


def transpose(input: AnyTensor, dim0: int, dim1: int) -> UsuallyRagged:
    """The tensor with two dimensions swapped."""
    order, first, second = list(range(input.ndim)), axis_of(dim0, input.ndim), axis_of(dim1, input.ndim)
    order[first], order[second] = second, first
    return permute(input, order)
