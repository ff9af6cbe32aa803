"""Where elements stand in order. NaN is the largest, and equal elements keep the order that they came in.

The functions that take an `axis` give int64 positions along it, and keep that axis.
"""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import on_host
from ..precision import is_half
from .scans import latest, places, stretch


def _comparable(x: Array) -> Array:
    """bfloat16 does not know where NaN belongs, and float16 is slow."""
    return x.astype(np.float32) if is_half(x) else x


def extreme(x: Array, axis: int, largest: bool) -> Array:
    """The first largest or smallest element, or the first NaN."""
    find = np.argmax if largest else np.argmin
    positions: Array = find(_comparable(x), axis, keepdims=True).astype(np.int64, copy=False)
    return positions


def order(x: Array, axis: int, descending: bool = False) -> Array:
    """The positions that sort `x`."""
    if descending:  # reversed before and after, ties are back in their first order
        backwards = stretch(axis, None, None, -1)
        positions: Array = x.shape[axis] - 1 - order(x[backwards], axis)[backwards]
        return positions
    return np.argsort(_comparable(x), axis, kind="stable").astype(np.int64, copy=False)


def top(x: Array, axis: int, k: int, largest: bool) -> Array:
    """The first `k` of `order`. Only those are sorted, unless a tie leaves open which they are."""
    x, length = _comparable(x), x.shape[axis]
    if on_host(x) and x.size >= 1024 and 0 < k <= length // 4:
        edge = length - k if largest else k - 1
        threshold = np.partition(x, edge, axis)[stretch(axis, edge, edge + 1)]
        inside = np.moveaxis(~(x < threshold if largest else x > threshold), axis, -1)
        if np.count_nonzero(inside) == x.size // length * k:
            chosen = np.moveaxis((np.flatnonzero(inside) % length).reshape(*inside.shape[:-1], k), -1, axis)
            return np.take_along_axis(chosen, order(np.take_along_axis(x, chosen, axis), axis, largest), axis)
    return order(x, axis, largest)[stretch(axis, None, k)].copy()


def kth(x: Array, axis: int, k: int) -> Array:
    """The `k`th smallest element, counting from 1."""
    return order(x, axis)[stretch(axis, k - 1, k)].copy()


def middle(x: Array, axis: int, skip_nan: bool) -> Array:
    """The lower median. If there are NaNs and they are not skipped, the first of them."""
    numbers = (x == x).sum(axis, keepdims=True)
    rank = np.maximum(numbers - 1, 0) // 2
    return np.take_along_axis(
        order(x, axis), rank if skip_nan else np.where(numbers < x.shape[axis], numbers, rank), axis
    )


def commonest(x: Array, axis: int) -> Array:
    """The last occurrence of the most frequent value, or of the smallest if several are."""
    positions = order(x, axis)
    values = np.take_along_axis(x, positions, axis)
    run_so_far = places(x, axis) - latest(values != np.roll(values, 1, axis), axis)
    return np.take_along_axis(positions, extreme(run_so_far, axis, True), axis)


def insertion_points(rows: Array, values: Array, right: bool) -> Array:
    """Where each value would go in its own sorted row, or in the only one."""
    rows, values = _comparable(rows), _comparable(values)
    if rows.ndim == 1:
        return np.searchsorted(rows, values.ravel(), "right" if right else "left").reshape(values.shape)
    length = rows.shape[-1]
    passed = np.zeros_like(values, np.int64)
    for bit in reversed(range(length.bit_length())):  # a binary search in every row at once
        trial = np.minimum(passed + (1 << bit), length)
        probe = np.take_along_axis(rows, trial - 1, -1)
        passed = np.where(probe > values if right else probe >= values, passed, trial)
    return passed


def runs(rows: Array, sort: bool) -> tuple[Array, Array, Array]:
    """Group the equal rows of a matrix: all of them if `sort`, and otherwise only neighbours.

    This gives each group's first row, each row's group, and each group's size.
    """
    rows, positions = _comparable(rows), places(rows, 0).ravel()
    if sort and rows.size:
        positions = order(rows[:, 0], 0) if rows.shape[1] == 1 else np.lexsort(rows.T[::-1].copy()).astype(np.int64)
        rows = rows[positions]
    is_edge = np.ones_like(positions, bool, shape=(len(rows) + 1,))
    is_edge[1:-1] = (rows[1:] != rows[:-1]).any(1)
    edges = np.flatnonzero(is_edge).astype(np.int64)
    groups = np.empty_like(positions)
    groups[positions] = is_edge[:-1].cumsum() - 1
    return positions[edges[:-1]], groups, edges[1:] - edges[:-1]
