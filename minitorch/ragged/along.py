"""Operations that mix the elements along one dimension, and keep the shape."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..kernels.precision import widening
from ..ops.checks import axis_of
from ..ops.elementwise.pointwise import exp, log
from ..ops.indexing.segments import assemble, take_distinct
from . import groups, runs
from .partition import Partition
from .reduce import accumulating
from .state import AnyTensor, UsuallyRagged, layers, ragged


def _along(input: AnyTensor, dim: int, each_run: Callable[[Tensor, Partition], Tensor]) -> AnyTensor:
    partitions, flat = layers(input)
    found = groups.along(input, [axis_of(dim, input.ndim)])
    values = found.restore(widening(each_run)(found.values, found.runs)).to(flat.dtype).reshape(flat.shape)
    return ragged(partitions, values)


def _floats(input: AnyTensor, function: str, dtype: dtypes.dtype | None) -> AnyTensor:
    input = input if dtype is None else input.to(dtype)
    if not input.dtype.is_floating_point:
        raise NotImplementedError(f"{function}() needs floats, but got {input.dtype}. Convert it with .float().")
    return input


def softmax(input: AnyTensor, dim: int, dtype: dtypes.dtype | None = None) -> UsuallyRagged:
    """`exp(x) / sum(exp(x))` along `dim`. With `dim=1`, each row that is not empty adds up to 1."""

    def each_run(values: Tensor, rows: Partition) -> Tensor:
        weights = exp(runs.shifted(values, rows)[0])
        return weights / runs.repeated(runs.total(weights, rows), rows)

    return _along(_floats(input, "softmax", dtype), dim, each_run)


def log_softmax(input: AnyTensor, dim: int, dtype: dtypes.dtype | None = None) -> UsuallyRagged:
    """`x - log(sum(exp(x)))` along `dim`."""

    def each_run(values: Tensor, rows: Partition) -> Tensor:
        lowered = runs.shifted(values, rows)[0]
        return lowered - log(runs.repeated(runs.total(exp(lowered), rows), rows))

    return _along(_floats(input, "log_softmax", dtype), dim, each_run)


def cumsum(input: AnyTensor, dim: int, *, dtype: dtypes.dtype | None = None) -> UsuallyRagged:
    """The running total along `dim`, which starts afresh in each row."""
    return _along(accumulating(input, "cumsum", dtype), dim, _running_totals)


def _running_totals(values: Tensor, rows: Partition) -> Tensor:
    """Add to each value the one 1 before it in its row, then the one 2 before, then 4, and so on.

    One total through all the rows would be quicker, but would carry a row's rounding error, or NaN, into the next.
    """
    offsets, totals = rows.offsets(), values.clone()
    for doubling in range(max(rows.longest() - 1, 0).bit_length()):
        places = np.flatnonzero(offsets >= 2**doubling)
        totals = totals + assemble(rows.total, 0, (places,), take_distinct(totals, places - 2**doubling))
    return totals
