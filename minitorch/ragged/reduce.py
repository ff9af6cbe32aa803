"""Reductions within rows."""

from __future__ import annotations

from .._tensor import Tensor
from ..ops import reduce
from ..ops.segments import sum_runs
from .tensor import RaggedTensor, implements


@implements(reduce.sum)
def _sum(input: RaggedTensor, dim: int) -> Tensor:
    if dim != 1:
        raise NotImplementedError("A ragged tensor is reduced along dimension 1.")
    return sum_runs(input.values, input._partition.splits)


@implements(reduce.mean)
def _mean(input: RaggedTensor, dim: int) -> Tensor:
    total = _sum(input, dim)
    return total / input.row_lengths().reshape(len(input), *[1] * (total.ndim - 1))
