"""Operations on runs of consecutive rows, which ragged tensors and embedding bags are built from."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape
from ...backend.devices import on_host
from ...core.indexed import IndexedGradient, Rows
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.segments import runs as kernels
from ...kernels.segments import stacks
from ..elementwise.compare import _where
from ..fused import fused

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _row_gradient(grad: Value, rows: Array, shape: Shape, kind: Callable[..., Rows]) -> Value | IndexedGradient:
    return kind(grad.reshape((math.prod(rows.shape), *shape[1:])), rows.reshape(-1), shape)


# x[rows], for rows that are known to be in range. `kind` is Rows, or SparseRows for a sparse gradient.
take_rows = Primitive(
    "take_rows",
    lambda x, rows, kind: kernels.rows_at(x, rows),
    Trait.LINEAR,
    grad_fn="IndexSelectBackward0",
    x=lambda grad, rows, kind, x_shape: _row_gradient(grad, rows, x_shape, kind),
)

# Row i of the result is the sum of x[splits[i]:splits[i + 1]]. The splits run from 0 to len(x).
sum_runs: Primitive = Primitive(
    "sum_runs",
    lambda x, splits: kernels.sum_rows(x, None, splits),
    Trait.LINEAR,
    grad_fn="SegmentSumBackward0",
    x=lambda grad, splits, x_shape: repeat_runs(grad, splits, x_shape[0]),
)

# Row i of x, repeated to fill the rows from splits[i] to splits[i + 1] of a result with `total` rows.
repeat_runs: Primitive = Primitive(
    "repeat_runs",
    lambda x, splits, total: kernels.repeat_rows(x, splits, total),
    Trait.LINEAR,
    grad_fn="RepeatInterleaveBackward0",
    x=lambda grad, splits: sum_runs(grad, splits),
)


def _softmax_of_runs(x: Array, splits: Array) -> Array:
    weights = kernels.repeat_rows(kernels.extreme_rows(x, splits, True), splits, len(x))
    np.exp(np.subtract(x, weights, out=weights), out=weights)
    weights /= kernels.repeat_rows(kernels.sum_rows(weights, None, splits), splits, len(x))
    return weights


# The softmax within each run, column by column.
softmax_runs = Primitive(
    "softmax_runs",
    _softmax_of_runs,
    grad_fn="SoftmaxBackward0",
    x=lambda grad, splits, out: out * (grad - repeat_runs(sum_runs(grad * out, splits), splits, out.shape[0])),
)


def _assembled(total: int, filling: object, places: Sequence[Array], *parts: Array) -> Array:
    out = pool.empty((total, *parts[0].shape[1:]), parts[0])
    if filling is not None:
        out[...] = filling
    for rows, part in zip(places, parts):
        kernels.put_rows(out, rows, part)
    return out


# `total` rows, of which those at places[i] come from parts[i]. No place is named twice. The rest hold `filling`,
# which is None if there is no rest.
assemble: Primitive = Primitive(
    "assemble",
    _assembled,
    grad_fn="IndexPutBackward0",
    vjp=lambda grad, needs, places: (
        *(None, None, None),
        *(take_distinct(grad, rows) if needed else None for rows, needed in zip(places, needs[3:])),
    ),
)

# x[rows], for rows in range of which none repeats, so that the gradient has nothing to add up.
take_distinct: Primitive = Primitive(
    "take_distinct",
    lambda x, rows: kernels.rows_at(x, rows),
    Trait.LINEAR,
    grad_fn="IndexSelectBackward0",
    x=lambda grad, rows, x_shape: assemble(x_shape[0], 0, (rows,), grad),
)


def _unpadded(grad: Value, splits: Array, width: int, x_shape: Shape) -> Value:
    count = len(splits) - 1
    places = kernels.walk(splits, x_shape[0], np.arange(count, like=splits) * width)
    return take_distinct(grad.reshape((count * width, *x_shape[1:])), places)


# Each run as one row of the result, made up to `width` with `filling`.
pad_runs = Primitive(
    "pad_runs",
    lambda x, splits, width, filling: kernels.pad_rows(x, splits, width, filling),
    grad_fn="PadBackward0",
    x=_unpadded,
)


def _ties(x: Array, extremes: Array, splits: Array) -> tuple[Array, Array]:
    """Which elements are their run's extreme, and how many each run has. An empty run counts one."""
    hits = kernels.extreme_hits(x, extremes, splits)
    counts = kernels.sum_rows(hits.astype(x.dtype), None, splits)
    return hits, np.maximum(counts, 1, out=counts)


_find_ties = Primitive("find_ties", _ties, vjp=lambda grad, needs: (None, None, None))


def _extreme_gradient(grad: Value, x: Value, splits: Array, out: Value) -> Value:
    hits, counts = _find_ties.several(x, out, splits)
    return _where(hits, repeat_runs(grad / counts, splits, x.shape[0]), 0)


# The largest and the smallest element of each run, column by column. Ties share the gradient equally. An empty
# run gives the dtype's lowest, or highest, finite value.
max_runs = Primitive(
    "max_runs",
    lambda x, splits: kernels.extreme_rows(x, splits, True),
    grad_fn="SegmentMaxBackward0",
    x=_extreme_gradient,
)
min_runs = Primitive(
    "min_runs",
    lambda x, splits: kernels.extreme_rows(x, splits, False),
    grad_fn="SegmentMinBackward0",
    x=_extreme_gradient,
)

# How far into each run its first largest (or else smallest) element is, column by column. -1 for an empty run.
arg_extreme_runs = Primitive("arg_extreme_runs", lambda x, splits, largest: kernels.first_extremes(x, splits, largest))

# The products of matrices that lie end to end in two vectors, with the shapes that `products` gives.
multiply_each: Primitive = Primitive(
    "multiply_each",
    stacks.multiply_each,
    Trait.BILINEAR,
    grad_fn="BmmBackward0",
    x=lambda grad, y, products: multiply_each(grad, y, products.for_left()),
    y=lambda grad, x, products: multiply_each(x, grad, products.for_right()),
)


def _multiply_in_pairs(x: Tensor, splits: Array) -> Tensor:
    """Each round pads the runs with ones to an even length and multiplies neighbours.

    Nothing is ever divided, so gradients of every order are right where there are zeros.
    """
    while True:
        halved = kernels.splits_of(np.maximum((splits[1:] - splits[:-1] + 1) // 2, 1))
        count = int(halved[-1])
        padded = assemble(2 * count, 1, (kernels.walk(splits, x.shape[0], 2 * halved[:-1]),), x)
        x, splits = padded[0::2] * padded[1::2], halved
        if count == len(splits) - 1:
            return x


def _product_gradient(grad: Array, needs: Sequence[bool], x: Array, splits: Array) -> tuple[Array, None]:
    others = kernels.products_of_others(x, splits).conj()
    others *= kernels.repeat_rows(grad, splits, len(x))
    return others, None


_multiply_runs = fused(
    "multiply_runs",
    lambda x, splits: (kernels.multiply_rows(x, splits), None),
    _product_gradient,
    _multiply_in_pairs,
    grad_fn="SegmentProdBackward0",
)


def prod_runs(x: Tensor, splits: Array) -> Tensor:
    """The product of each run, which is 1 for an empty one."""
    product: Tensor = _multiply_runs(x, splits)[0] if on_host(x._array) else _multiply_in_pairs(x, splits)
    return product
