"""Reductions of each run of a dense tensor's rows. Ragged reductions and segment functions both end here."""

from __future__ import annotations

import math

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..core.basics import constant
from ..core.indexed import Rows
from ..kernels.precision import widening
from ..ops.creation.ranges import arange
from ..ops.elementwise.compare import where
from ..ops.elementwise.pointwise import exp, log
from ..ops.indexing.segments import (
    arg_extreme_runs,
    max_runs,
    min_runs,
    prod_runs,
    repeat_runs,
    softmax_runs,
    sum_runs,
    take_rows,
)
from ..ops.operands import inexact
from ..ops.shape.join import cat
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


def first_maxima(values: Tensor, splits: Tensor, of_nothing: float) -> tuple[Tensor, Tensor]:
    """The first largest element of each run, which alone gets the gradient, and how far into the run it is."""
    offsets, width = arg_extreme_runs(values, splits, True), math.prod(values.shape[1:])
    rows = where(offsets < 0, len(values), offsets + splits[:-1].view(len(offsets), *[1] * (values.ndim - 1)))
    elements = cat([values.flatten(), values.new_full((width,), of_nothing)])
    return take_rows(elements, rows * width + arange(width, device=values.device).view(values.shape[1:]), Rows), offsets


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


@widening
def length(values: Tensor, runs: Partition, p: float) -> Tensor:
    """The `p`-norm, which is 0 for an empty run. At a zero the powers have no slope, and the gradient is 0."""
    sizes = values.abs()
    if math.isinf(p):
        return (largest if p > 0 else smallest)(sizes, runs).masked_fill(column(runs.lengths == 0, sizes), 0)
    if p == 0:
        return total((sizes != 0).to(sizes.dtype), runs)
    norms = power(total(power(sizes, p), runs), 1 / p)
    return norms if p > 0 else norms.masked_fill(largest(sizes == 0, runs), 0)


def power(sizes: Tensor, exponent: float) -> Tensor:
    """`sizes ** exponent`, but 0 with a gradient of 0 where the size is 0."""
    is_zero = sizes == 0
    return where(is_zero, 0, where(is_zero, 1, sizes) ** exponent)


def shifted(values: Tensor, runs: Partition) -> tuple[Tensor, Tensor]:
    """The values less their run's largest, which `exp` cannot overflow on, and those largest."""
    peaks = largest(values.detach(), runs)
    peaks = where(peaks.isfinite(), peaks, 0)
    return values - repeated(peaks, runs), peaks


@widening
def softmax(values: Tensor, runs: Partition) -> Tensor:
    return softmax_runs(values, runs.splits)


@widening
def log_softmax(values: Tensor, runs: Partition) -> Tensor:
    lowered = shifted(values, runs)[0]
    return lowered - log(repeated(total(exp(lowered), runs), runs))


@widening
def log_sum_exp(values: Tensor, runs: Partition) -> Tensor:
    lowered, peaks = shifted(inexact(values), runs)
    return log(total(exp(lowered), runs)) + peaks
