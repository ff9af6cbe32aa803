"""Operations on runs of consecutive rows, which ragged tensors and embedding bags are built from."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..backend.arrays import Array, Shape
from ..kernels import segments as kernels
from ..tape.compact import Compact, Rows, spread
from ..tape.primitive import Primitive
from ..tape.state import TensorState, Value


def _row_gradient(grad: Value, rows: Array, shape: Shape, kind: Callable[..., Rows]) -> Value | Compact:
    if isinstance(grad, TensorState):
        return spread(grad, (rows,), shape)
    return kind(grad.reshape((rows.size, *shape[1:])), rows.ravel(), shape)


# x[rows], for rows that are known to be in range. `kind` is Rows, or SparseRows for a sparse gradient.
take_rows = Primitive(
    "IndexSelectBackward0",
    lambda x, rows, kind: x.take(rows, 0),
    x=lambda grad, rows, kind, x_shape: _row_gradient(grad, rows, x_shape, kind),
)

# Row i of the result is the sum of x[splits[i]:splits[i + 1]]. The splits run from 0 to len(x).
sum_runs: Primitive = Primitive(
    "SegmentSumBackward0",
    lambda x, splits: kernels.sum_rows(x, None, splits),
    x=lambda grad, splits, x_shape: repeat_runs(grad, splits, x_shape[0]),
)

# Row i of x, repeated to fill the rows from splits[i] to splits[i + 1] of a result with `total` rows.
repeat_runs: Primitive = Primitive(
    "RepeatInterleaveBackward0",
    lambda x, splits, total: np.take(x, kernels.segment_ids(splits, total), 0),
    x=lambda grad, splits: sum_runs(grad, splits),
)
