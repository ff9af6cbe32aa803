"""The product of a sparse matrix with a dense one, and the sampled product that is its gradient.

Each is the other's derivative, so gradients of every order follow, and none holds a row for each stored value.
"""

from __future__ import annotations

import functools

import numpy as np

from ...backend.arrays import Array, contiguous
from ...core.primitive import Primitive, Trait
from ...kernels.linear.matmul import matmul
from ...kernels.segments.runs import order_by_id, rows_at, sum_rows

_CHUNK_ELEMENTS = 2**15  # gathered at once, so that they stay in the cache


class Pattern:
    """Where a sparse matrix stores its values. It keeps its groupings, since one matrix is often used many times."""

    def __init__(self, rows: Array, columns: Array, size: tuple[int, int]) -> None:
        self.rows = rows
        self.columns = columns
        self.size = size

    @functools.cached_property
    def by_row(self) -> tuple[Array, Array, Array]:
        """The order that groups the values by row, their columns in that order, and the splits of the rows."""
        order, splits = order_by_id(self.rows, self.size[0])
        return order, self.columns[order], splits

    @functools.cached_property
    def transposed(self) -> Pattern:
        return Pattern(self.columns, self.rows, self.size[::-1])


def _sparse_product(values: Array, dense: Array, pattern: Pattern) -> Array:
    order, columns, splits = pattern.by_row
    return sum_rows(contiguous(dense), columns, splits, rows_at(values, order))


def _sampled_product(left: Array, right: Array, pattern: Pattern) -> Array:
    left, right = contiguous(left), contiguous(right)
    out = np.empty_like(left, shape=(len(pattern.rows),))
    step = max(1, _CHUNK_ELEMENTS // max(1, left.shape[1]) if isinstance(left, np.ndarray) else len(out))
    for first in range(0, len(out), step):
        chunk = slice(first, first + step)
        ours, theirs = left.take(pattern.rows[chunk], 0), right.take(pattern.columns[chunk], 0)
        out[chunk] = matmul(ours[:, None, :], theirs[:, :, None])[:, 0, 0]
    return out


# Row i of the result is the sum of `value * dense[j]` over the values at (i, j).
sparse_product: Primitive = Primitive(
    "sparse_product",
    _sparse_product,
    Trait.BILINEAR,
    grad_fn="SparseAddmmBackward0",
    values=lambda grad, dense, pattern: _sampled(grad, dense, pattern),
    dense=lambda grad, values, pattern: sparse_product(values, grad, pattern.transposed),
)

# The dot product of left[i] and right[j], for each (i, j) of the pattern.
_sampled: Primitive = Primitive(
    "sampled",
    _sampled_product,
    Trait.BILINEAR,
    grad_fn="SparseSampledAddmmBackward0",
    left=lambda grad, right, pattern: sparse_product(grad, right, pattern),
    right=lambda grad, left, pattern: sparse_product(grad, left, pattern.transposed),
)
