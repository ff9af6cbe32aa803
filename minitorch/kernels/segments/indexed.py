"""Reading an array at an index, and the reverse: adding values to it there."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ...backend.arrays import Array, Index, Shape, add_at, filled
from ...backend.devices import on_host, run_beside
from ..dispatch import kernel
from ..elementwise.arithmetic import LARGE, add_into
from .runs import group, sum_rows

_WORTH_SORTING = 2**14  # elements

Adder: TypeAlias = Callable[[Array, Index, Array], None]
"""A way to do `total[index] += values`."""


def has_positions(index: Index) -> bool:
    """Whether `index` holds an array, and so picks a copy where integers and slices alone give a view."""
    return any(hasattr(part, "shape") for part in index)


def _is_of_rows(index: Index) -> bool:
    """Whether `index` is just one vector of integers, on the host."""
    return len(index) == 1 and type(index[0]) is np.ndarray and index[0].ndim == 1 and index[0].dtype.kind == "i"


def picked(x: Array, index: Index) -> Array:
    """`x[index]`, in new memory."""
    if _is_of_rows(index) and x.flags.c_contiguous:
        rows: Array = x.take(index[0], 0)
        return rows
    part = x[index]
    return part if has_positions(index) else part.copy()


def spread(values: Array, index: Index, shape: Shape, add: Adder) -> Array:
    """Zeros of `shape`, with `values` added at `index`."""
    if add is add_rows and on_host(values):
        return row_totals(values, index[0], shape)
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


@kernel(numba=".indexed_numba")
def row_totals(values: Array, rows: Array, shape: Shape) -> Array:
    """Zeros of `shape`, with each of `values` added to the row that it names."""
    total = filled(shape, 0, values)
    if len(shape) > 1 and values.dtype.char in "fd" and (values.size < _WORTH_SORTING or math.prod(shape[1:]) <= 8):
        add_in_order.reference(total, rows, values)
    else:
        add_rows(total, (rows,), values)
    return total


@kernel(numba=".indexed_numba")
def add_in_order(total: Array, rows: Array, values: Array) -> None:
    """`total[rows[i]] += values[i]` for each `i` in turn, on a contiguous `total`."""
    width = math.prod(total.shape[1:])
    add_at(
        total.reshape(total.size),
        ((rows.astype(np.int64)[:, None] * width + np.arange(width, like=rows)).ravel(),),
        values.ravel(),
    )


def coalesced(rows: Array, values: Array) -> tuple[Array, Array]:
    """The distinct rows, and the total of the values for each."""
    distinct, order, splits = group(rows)
    return distinct, sum_rows(values, order, splits)
