"""Matrices of many shapes that lie end to end. Those of one shape make a stack, which is worked on in one call.

The sizes are on the host, wherever the matrices are.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...backend.arrays import Array, filled
from ..linear.products import product
from .runs import splits_of


def alike(*sizes: Array) -> Iterator[tuple[Array, list[int]]]:
    """The items that agree in all their sizes, and those sizes. Items with a size of 0 are left out.

    >>> [(members.tolist(), shape) for members, shape in alike(np.array([2, 0, 5, 2]))]
    [([0, 3], [2]), ([2], [5])]
    """
    table, order = np.stack(sizes, 1), np.lexsort(sizes)
    order = order[table[order].all(1)]
    changes = np.flatnonzero(np.diff(table[order], axis=0).any(1)) + 1
    for members in np.split(order, changes) if len(order) else ():
        yield members, table[members[0]].tolist()


def places(splits: Array, members: Array) -> Array | slice:
    """Where the elements of some segments of one length are. Neighbours give a slice, and so a view."""
    first, last = members[0], members[-1]
    if last - first + 1 == len(members):
        return slice(int(splits[first]), int(splits[last + 1]))
    return np.add.outer(splits[members], np.arange(splits[first + 1] - splits[first])).ravel()


class Products(NamedTuple):
    """Product `i` is of a matrix of (rows[i], depths[i]) with one of (depths[i], columns[i])."""

    rows: Array
    depths: Array
    columns: Array
    transposed: tuple[bool, bool, bool] = (False, False, False)  # how the two factors and the result are stored

    def for_left(self) -> Products:
        """Those of `grad @ y.T`."""
        x, y, out = self.transposed
        return Products(self.rows, self.columns, self.depths, (out, not y, x))

    def for_right(self) -> Products:
        """Those of `x.T @ grad`."""
        x, y, out = self.transposed
        return Products(self.depths, self.rows, self.columns, (not x, out, y))


def multiply_each(x: Array, y: Array, products: Products) -> Array:
    """The product of each matrix in the vector `x` with its fellow in the vector `y`, end to end in a vector."""
    rows, depths, columns, (turn_x, turn_y, turn_out) = products
    in_x, in_y, in_out = splits_of(rows * depths), splits_of(depths * columns), splits_of(rows * columns)
    out = filled((int(in_out[-1]),), 0, x)
    for members, (height, depth, width) in alike(rows, depths, columns):
        left = _matrices(x[places(in_x, members)], height, depth, turn_x)
        right = _matrices(y[places(in_y, members)], depth, width, turn_y)
        stack = product(left, right)
        out[places(in_out, members)] = (stack.swapaxes(1, 2) if turn_out else stack).ravel()
    return out


def _matrices(elements: Array, height: int, width: int, transposed: bool) -> Array:
    return elements.reshape(-1, width, height).swapaxes(1, 2) if transposed else elements.reshape(-1, height, width)
