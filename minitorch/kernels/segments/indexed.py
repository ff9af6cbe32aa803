"""Reading an array at an index, and the reverse: adding values to it there."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from ...backend.arrays import Array, Index, Shape, add_at, filled
from ...backend.devices import on_host, run_beside
from ..elementwise.arithmetic import LARGE, add_into
from .runs import group, sum_rows

Adder: TypeAlias = Callable[[Array, Index, Array], None]
"""A way to do `total[index] += values`."""


def has_positions(index: Index) -> bool:
    """Whether `index` holds an array, and so picks a copy where integers and slices alone give a view."""
    return any(hasattr(part, "shape") for part in index)


def picked(x: Array, index: Index) -> Array:
    """`x[index]`, in new memory."""
    part = x[index]
    return part if has_positions(index) else part.copy()


def spread(values: Array, index: Index, shape: Shape, add: Adder) -> Array:
    """Zeros of `shape`, with `values` added at `index`."""
    total = run_beside(values, filled, shape, 0, values)
    run_beside(values, add, total, index, values)
    return total


def add_once(total: Array, index: Index, values: Array) -> None:
    """For an index that names no position twice."""
    if values.size >= LARGE and not has_positions(index):
        add_into(total[index], values)
    else:
        total[index] += values


def add_at_index(total: Array, index: Index, values: Array) -> None:
    """For any index."""
    (add_at if has_positions(index) else add_once)(total, index, values)


def add_rows(total: Array, index: Index, values: Array) -> None:
    """For one vector of rows, none of them negative."""
    if on_host(total):
        rows, sums = coalesced(index[0], values)
        total[rows] += sums
    else:  # counting the distinct rows would mean waiting for the GPU
        add_at(total, index, values)


def coalesced(rows: Array, values: Array) -> tuple[Array, Array]:
    """The distinct rows, and the total of the values for each."""
    distinct, order, splits = group(rows)
    return distinct, sum_rows(values, order, splits)
