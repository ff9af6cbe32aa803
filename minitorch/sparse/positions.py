"""Arrays of positions, which have a row for each stored value and a column for each sparse dimension."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array, Shape
from ..backend.devices import device, move
from ..core.mode import read
from ..ops.checks import integers
from ..ops.creation import factories


def as_positions(indices: Any, place: device) -> Array:
    """A private int64 copy of a tensor, an array or nested lists of integers."""
    given = indices if isinstance(indices, Tensor) else factories.tensor(indices)
    if given.numel() and given._array.dtype.kind not in "iu":
        raise TypeError(f"indices must hold integers, but got {given.dtype}. Convert them with .long().")
    return move(read(given, "Making a sparse tensor").astype(np.int64), place)


def as_shape(sizes: Any) -> Shape:
    shape = integers([sizes.tolist() if hasattr(sizes, "tolist") else sizes], "the shape")
    if min(shape, default=0) < 0:
        raise ValueError(f"A sparse tensor's sizes must not be negative, but got {shape}.")
    return shape


def check(positions: Array, values: Shape, shape: Shape, error: type[Exception]) -> None:
    """Raise `error` unless values of the shape `values` fit at `positions` in a tensor of the given `shape`."""
    count, rank = positions.shape
    if values[:1] != (count,):
        raise error(f"The indices name {count} positions in {rank} dimension(s), but the values have shape {values}.")
    if rank > len(shape) or shape[rank:] != values[1:]:
        raise error(
            f"Positions in {rank} dimension(s) with values of shape {values[1:]} do not make the shape {shape}."
        )
    for axis, column in enumerate(positions.T):
        if (strays := (column < 0) | (column >= shape[axis])).any():
            entry = int(strays.argmax())
            raise error(f"Value {entry} is at {positions[entry].tolist()}, which is outside the shape {shape}.")


def grouped(positions: Array) -> tuple[Array, Array]:
    """The stable order that sorts the positions, and the splits that cut it into runs of equal ones."""
    count, rank = positions.shape
    order = np.lexsort(positions.T[::-1]) if rank and count else np.arange(count, like=positions)
    ordered = positions[order]
    is_boundary = np.ones_like(positions, bool, shape=count + 1)
    is_boundary[1:-1] = (ordered[1:] != ordered[:-1]).any(1)
    return order, np.flatnonzero(is_boundary)
