"""Reductions of each run of a dense tensor's rows. Ragged reductions and segment functions both end here."""

from __future__ import annotations

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..core.basics import constant
from ..kernels.precision import widening
from ..ops.elementwise.compare import where
from ..ops.elementwise.pointwise import exp, log
from ..ops.indexing.segments import max_runs, min_runs, prod_runs, repeat_runs, sum_runs
from ..ops.operands import inexact
from .partition import Partition


def column(entries: Array, like: Tensor) -> Tensor:
    """One entry for each row of `like`, shaped to broadcast against it."""
    return constant(entries.reshape(len(entries), *[1] * (like.ndim - 1)))


def repeated(per_run: Tensor, runs: Partition) -> Tensor:
    return repeat_runs(per_run, runs.splits, runs.total)


def require_numbers(values: Tensor, function: str, ordered: bool = False) -> None:
    if values.dtype is dtypes.string or (ordered and values.dtype.is_complex):
        remedy = " To join strings, use strings.reduce_join()." if function.endswith("sum") else ""
        raise TypeError(f"{function}() is not defined for {values.dtype} values.{remedy}")


def total(values: Tensor, runs: Partition) -> Tensor:
    return sum_runs(values, runs.splits)


def product(values: Tensor, runs: Partition) -> Tensor:
    return prod_runs(values, runs.splits)


def largest(values: Tensor, runs: Partition) -> Tensor:
    return max_runs(values, runs.splits)


def smallest(values: Tensor, runs: Partition) -> Tensor:
    return min_runs(values, runs.splits)


@widening
def average(values: Tensor, runs: Partition, correction: float = 0, at_least: int = 0) -> Tensor:
    """The sum over `max(length - correction, at_least)`. Integers average as floats."""
    values = inexact(values)
    counts = np.maximum(runs.lengths.astype(np.finfo(values._array.dtype).dtype) - float(correction), at_least)
    return total(values, runs) / column(counts, values)


@widening
def variance(values: Tensor, runs: Partition, correction: float) -> Tensor:
    values = inexact(values)
    deviations = values - repeated(average(values, runs), runs)
    return average(deviations * deviations, runs, correction)


def shifted(values: Tensor, runs: Partition) -> tuple[Tensor, Tensor]:
    """The values less their run's largest, which `exp` cannot overflow on, and those largest."""
    peaks = largest(values.detach(), runs)
    peaks = where(peaks.isfinite(), peaks, 0)
    return values - repeated(peaks, runs), peaks


@widening
def log_sum_exp(values: Tensor, runs: Partition) -> Tensor:
    lowered, peaks = shifted(inexact(values), runs)
    return log(total(exp(lowered), runs)) + peaks
