"""Pooling along the rows. The values under each window are gathered into a run, and the runs are reduced."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minitorch import where
from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.core.basics import constant
from minitorch.core.indexed import Rows
from minitorch.kernels.precision import widening
from minitorch.ops.checks import Sizes, require_inexact
from minitorch.ops.indexing.segments import take_rows
from minitorch.ops.neural.windows import per_dimension, pooling_settings, window_count
from minitorch.ragged import RaggedTensor, runs
from minitorch.ragged.partition import Partition
from minitorch.ragged.state import AnyTensor, folded, layers
from minitorch.ragged.tensor import applies_as_written, implements

from ..average_pooling import adaptive_avg_pool1d, avg_pool1d, lp_pool1d
from ..max_pooling import adaptive_max_pool1d, max_pool1d
from .rows import Windows


class _Pools(NamedTuple):
    """Window i covers the run i of `runs`: the values from `firsts[i]` on in its row, `step` apart."""

    input: RaggedTensor
    windows: Windows
    runs: Partition
    firsts: Array
    step: int

    def values(self) -> Tensor:
        places = self.runs.walk(self.windows.starts[:, 0] + self.firsts, self.step)
        return take_rows(self.input.flat_values, places, Rows)

    def shaped(self, results: Tensor) -> AnyTensor:
        return folded([*self.input._partitions[:-1], self.windows.rows], results)

    def means(self, sizes: Array) -> AnyTensor:
        require_inexact(self.input.flat_values, "Average pooling")
        return self.shaped(_divided_sums(self.values(), self.runs, sizes))

    def maxima(self, of_nothing: float, return_indices: bool) -> Any:
        values = self.values()
        runs.require_numbers(values, "max_pool1d", ordered=True)
        filler = of_nothing if values.is_floating_point() else 0
        maxima, winners = runs.first_maxima(values, constant(self.runs.splits), filler)
        if not return_indices:
            return self.shaped(maxima)
        indices = where(winners < 0, -1, winners * self.step + runs.column(self.firsts, winners))
        return self.shaped(maxima), self.shaped(indices)


@widening
def _divided_sums(values: Tensor, pools: Partition, sizes: Array) -> Tensor:
    return runs.total(values, pools) / runs.column(sizes, values)


def _rows(function: str, input: RaggedTensor) -> RaggedTensor:
    """The input, with the dimension to pool as its last partition."""
    rows = folded(*layers(input))
    if not isinstance(rows, RaggedTensor):
        raise ValueError(f"{function}() needs a ragged dimension, but got shape {input.shape}. Use .to_tensor().")
    return rows


def _sliding(
    function: str,
    input: RaggedTensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
) -> tuple[_Pools, Array]:
    """The pools, and how many taps of each fall on its row or on the padding."""
    input = _rows(function, input)
    (size,), (step,), (margin,), (gap,) = pooling_settings(function, 1, kernel_size, stride, padding, dilation)
    rows = input._partitions[-1]
    windows = Windows.fitting(rows, window_count(rows.lengths, size, step, gap, margin, ceil_mode))
    offsets = windows.taps(size, step, margin, gap)
    firsts, counts = offsets[:, 0] + (offsets < 0).sum(1) * gap, windows.inside(offsets).sum(1)
    pools = _Pools(input, windows, Partition.from_lengths(counts), firsts, gap)
    return pools, (offsets < windows.lengths + margin).sum(1)


def _adaptive(function: str, input: RaggedTensor, output_size: int | Sequence[int]) -> _Pools:
    """Window `i` of `count` runs from `floor(i * length / count)` up to `ceil((i + 1) * length / count)`."""
    input, (count,) = _rows(function, input), per_dimension(output_size, 1, "output_size", 0)
    rows = input._partitions[-1]
    windows = Windows.over(rows, np.full_like(rows.starts, count), count)
    numbers, lengths = windows.numbers[:, 0], windows.lengths[:, 0]
    firsts, ends = numbers * lengths // count, -(-(numbers + 1) * lengths // count)
    return _Pools(input, windows, Partition.from_lengths(ends - firsts), firsts, 1)


@implements(max_pool1d)
def _max_pool1d(
    input: RaggedTensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    pools, _ = _sliding("max_pool1d", input, kernel_size, stride, padding, dilation, ceil_mode)
    return pools.maxima(-math.inf, return_indices)


@implements(avg_pool1d)
def _avg_pool1d(
    input: RaggedTensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> AnyTensor:
    pools, with_padding = _sliding("avg_pool1d", input, kernel_size, stride, padding, 1, ceil_mode)
    return pools.means(with_padding if count_include_pad else pools.runs.lengths)


@implements(adaptive_max_pool1d)
def _adaptive_max_pool1d(input: RaggedTensor, output_size: int | Sequence[int], return_indices: bool = False) -> Any:
    return _adaptive("adaptive_max_pool1d", input, output_size).maxima(0, return_indices)


@implements(adaptive_avg_pool1d)
def _adaptive_avg_pool1d(input: RaggedTensor, output_size: int | Sequence[int]) -> AnyTensor:
    pools = _adaptive("adaptive_avg_pool1d", input, output_size)
    return pools.means(np.maximum(pools.runs.lengths, 1))


applies_as_written(lp_pool1d)
