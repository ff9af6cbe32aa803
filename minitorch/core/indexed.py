"""Gradients that are mostly zero, kept as their nonzero part until they are added to something.

Without this, each `x[t]` in a loop would fill a gradient as large as `x`, and each step of an embedding a
gradient as large as its table.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ..backend.arrays import Array, Index, Shape, add_at, filled
from ..backend.devices import on_host
from ..kernels.elementwise.arithmetic import LARGE, add_into
from ..kernels.segments.runs import group, sum_rows
from .primitive import Primitive
from .state import TensorState, Value


def has_positions(index: Index) -> bool:
    """Whether `index` holds an array, and so picks a copy where integers and slices alone give a view."""
    return any(hasattr(part, "shape") for part in index)


class Compact:
    """A gradient of shape `shape` that is zero, except for `values` added at `index`."""

    def __init__(self, values: Array, index: Index, shape: Shape) -> None:
        self.values = values
        self.index = index
        self.shape = shape
        self.dtype = values.dtype

    def add_to(self, total: Array) -> None:
        if has_positions(self.index):  # which may repeat
            add_at(total, self.index, self.values)
        elif self.values.size >= LARGE:
            add_into(total[self.index], self.values)
        else:
            total[self.index] += self.values

    def dense(self) -> Array:
        total = filled(self.shape, 0, self.values)
        self.add_to(total)
        return total

    def conj(self) -> Compact:
        return Compact(self.values.conj(), self.index, self.shape)


class Rows(Compact):
    """A gradient that is zero outside some rows. `distinct` promises that they ascend without repeats."""

    def __init__(self, values: Array, rows: Array, shape: Shape, distinct: bool = False) -> None:
        super().__init__(values, (rows,), shape)
        self.rows = rows
        self.distinct = distinct

    def coalesced(self) -> tuple[Array, Array]:
        """The distinct rows, and the total for each."""
        if self.distinct:
            return self.rows, self.values
        rows, order, splits = group(self.rows)
        return rows, sum_rows(self.values, order, splits)

    def add_to(self, total: Array) -> None:
        if on_host(total):
            rows, values = self.coalesced()
            total[rows] += values
        else:  # counting the distinct rows would mean waiting for the GPU
            super().add_to(total)


class SparseRows(Rows):
    """Rows that stay compact all the way into `.grad`, so that an optimizer visits only them."""

    publish: ClassVar[Callable[[SparseRows], object]]  # as the user sees them; the sparse package sets this

    def __add__(self, other: SparseRows) -> SparseRows:
        values, rows = np.concatenate([self.values, other.values]), np.concatenate([self.rows, other.rows])
        return SparseRows(values, rows, self.shape)


def spread(values: Value, index: Index, shape: Shape) -> Value | Compact:
    """Zeros of `shape` with `values` added at `index`: the gradient of reading `x[index]`."""
    return _spread(values, index, shape) if isinstance(values, TensorState) else Compact(values, index, shape)


def _picked(x: Array, index: Index) -> Array:
    part = x[index]
    return part if has_positions(index) else part.copy()


pick: Primitive = Primitive(
    "IndexBackward0",
    lambda x, index: _picked(x, index),
    x=lambda grad, index, x_shape: spread(grad, index, x_shape),
)
_spread: Primitive = Primitive(
    "IndexPutBackward0",
    lambda values, index, shape: Compact(values, index, shape).dense(),
    values=lambda grad, index: pick(grad, index),
)
