"""Operations along one dimension: those that mix its elements, and those that put them in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import return_types
from .._tensor import Tensor
from ..backend import dtypes
from ..core.basics import constant
from ..kernels.precision import widening
from ..ops.checks import axis_of, integer, require_all
from ..ops.indexing.brackets import ALL
from ..ops.indexing.segments import assemble, take_distinct
from . import groups, runs
from .indexing import getitem
from .partition import Partition, require_same_rows
from .reduce import accumulating
from .state import AnyTensor, UsuallyRagged, layers, levels, nest, ragged, rank


def _along(
    input: AnyTensor, dim: int, dense: Callable[[Tensor, int], Tensor], each_run: Callable[[Tensor, Partition], Tensor]
) -> AnyTensor:
    (partitions, flat), axis = layers(input), axis_of(dim, input.ndim)
    if axis > len(partitions):
        return ragged(partitions, dense(flat, axis - len(partitions)).to(flat.dtype))
    found = groups.along(input, [axis])
    return ragged(partitions, found.restore(each_run(found.values, found.runs)).to(flat.dtype).reshape(flat.shape))


def _floats(input: AnyTensor, function: str, dtype: dtypes.dtype | None) -> AnyTensor:
    input = input if dtype is None else input.to(dtype)
    if not input.dtype.is_floating_point:
        raise NotImplementedError(f"{function}() needs floats, but got {input.dtype}. Convert it with .float().")
    return input


def softmax(input: AnyTensor, dim: int, dtype: dtypes.dtype | None = None) -> UsuallyRagged:
    """`exp(x) / sum(exp(x))` along `dim`. With `dim=1`, each row that is not empty adds up to 1."""
    return _along(_floats(input, "softmax", dtype), dim, Tensor.softmax, runs.softmax)


def log_softmax(input: AnyTensor, dim: int, dtype: dtypes.dtype | None = None) -> UsuallyRagged:
    """`x - log(sum(exp(x)))` along `dim`."""
    return _along(_floats(input, "log_softmax", dtype), dim, Tensor.log_softmax, runs.log_softmax)


def cumsum(input: AnyTensor, dim: int, *, dtype: dtypes.dtype | None = None) -> UsuallyRagged:
    """The running total along `dim`, which starts afresh in each row."""
    return _along(accumulating(input, "cumsum", dtype), dim, Tensor.cumsum, _running_totals)


@widening
def _running_totals(values: Tensor, rows: Partition) -> Tensor:
    """Add to each value the one 1 before it in its row, then the one 2 before, then 4, and so on.

    One total through all the rows would be quicker, but would carry a row's rounding error, or NaN, into the next.
    """
    offsets, totals = rows.offsets(), values.clone()
    for doubling in range(max(rows.longest() - 1, 0).bit_length()):
        places = np.flatnonzero(offsets >= 2**doubling)
        totals = totals + assemble(rows.total, 0, (places,), take_distinct(totals, places - 2**doubling))
    return totals


def positions(input: AnyTensor, dim: int = 1) -> UsuallyRagged:
    """How far along `dim` each item is, in the shape of the dimensions up to `dim`: the ids for a position embedding.

    >>> from minitorch import ragged
    >>> positions(ragged.constant([["to", "be"], [], ["or", "not", "to"]]))
    ragged([[0, 1], [], [0, 1, 2]])
    """
    axis = axis_of(dim, input.ndim)
    partitions = levels(input, axis)[0]
    return nest(partitions[1 : axis + 1], constant(partitions[axis].offsets()))


def sort(
    input: AnyTensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> return_types.Selection:
    """The elements in order along `dim`, and where in its row each was, as `(values, indices)`. It is always stable."""
    axis = axis_of(dim, input.ndim)
    if not axis or None in input.shape[axis + 1 :]:
        raise ValueError(
            f"Sorting works along the last ragged dimension or a later one, but got dim={dim} for shape {input.shape}. "
            "Sort the .values, or index with the order of the rows."
        )
    partitions, flat = layers(input, axis)
    rows, values = partitions[axis - 1], layers(nest(partitions[axis:], flat))[1]
    # All the values are sorted at once. A stable sort by row then brings each back to its own.
    order = values.argsort(0, descending)
    order = order.gather(0, constant(rows.rows())[order].argsort(0))
    indices = order - runs.column(rows.repeat(rows.starts), order)
    return return_types.sort._make(nest(partitions[:axis], part) for part in (values.gather(0, order), indices))


def argsort(input: AnyTensor, dim: int = -1, descending: bool = False, stable: bool | None = False) -> UsuallyRagged:
    """The positions that sort each row along `dim`."""
    return sort(input.detach(), dim, descending).indices


def topk(input: AnyTensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> return_types.Selection:
    """The `k` largest, or smallest, elements along `dim`, best first. A row with fewer gives all that it has."""
    if integer(k, "k") < 0:
        raise RuntimeError(f"topk() needs k to be at least 0, but got {k}.")
    best = (*[ALL] * axis_of(dim, input.ndim), slice(k))
    return return_types.topk._make(getitem(part, best) for part in sort(input, dim, largest))


def gather(input: AnyTensor, dim: int, index: AnyTensor, *, sparse_grad: bool = False) -> UsuallyRagged:
    """`Tensor.gather` along the last ragged dimension: each row of `index` picks from the same row of `input`."""
    axis = axis_of(dim, input.ndim)
    if axis != (rank(input) or 1) or index.ndim != input.ndim:
        raise ValueError(
            f"gather() picks along the last ragged dimension or a later one, with an index of as many dimensions, but "
            f"got dim={dim} for shapes {input.shape} and {index.shape}. Use ragged.gather(), or gather the .values."
        )
    ((*batch, rows), values), ((*others, picks), offsets) = levels(input, axis), levels(index, axis)
    require_same_rows(tuple(batch), tuple(others), "gather() needs a row of the index for each row of the input")
    starts, lengths = (runs.column(picks.repeat(each), offsets) for each in (rows.starts, rows.lengths))
    require_all((offsets >= 0) & (offsets < lengths), "gather() got an index that lies outside its row.", RuntimeError)
    return nest([*others[1:], picks], values.gather(0, offsets + starts, sparse_grad=sparse_grad))


def _diagonals(input: AnyTensor) -> Any:
    """For each element of the matrices in the last two dimensions, how far above the main diagonal it is."""
    return positions(input, -1) - positions(input, -2).unsqueeze(-1)


def triu(input: AnyTensor, diagonal: int = 0) -> UsuallyRagged:
    """Each matrix with zeros below that diagonal."""
    return input.masked_fill(_diagonals(input) < diagonal, 0)


def tril(input: AnyTensor, diagonal: int = 0) -> UsuallyRagged:
    """Each matrix with zeros above that diagonal."""
    return input.masked_fill(_diagonals(input) > diagonal, 0)
