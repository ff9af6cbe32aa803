"""Reductions along any dimensions of a ragged tensor. Each takes in only the elements that are there."""

from __future__ import annotations

import functools
from collections.abc import Callable

from .._tensor import Tensor
from ..backend import dtypes
from ..ops.checks import Dims, axes_of, axis_of
from ..ops.compare import where
from ..ops.pointwise import sqrt
from ..ops.segments import arg_extreme_runs
from . import groups, runs
from .partition import Partition
from .state import AnyTensor, UsuallyDense, layers, levels, nest


def reduce(input: AnyTensor, dim: Dims, keepdim: bool, each_run: Callable[[Tensor, Partition], Tensor]) -> AnyTensor:
    """Reduce along `dim` with a function that reduces each run of rows."""
    found = groups.along(input, axes_of(dim, input.ndim), keepdim)
    return _shaped(found, each_run(found.values, found.runs))


def _shaped(found: groups.Groups, values: Tensor) -> AnyTensor:
    """The result of a reduction. Uniform dimensions at its end are folded back into the values."""
    partitions = found.partitions[1:]
    while partitions and (width := partitions[-1].width) is not None:
        values = values.reshape(len(partitions.pop()), width, *values.shape[1:])
    return nest(partitions, values) if found.partitions else values[0]


def _numbers(input: AnyTensor, function: str, dtype: dtypes.dtype | None = None, ordered: bool = False) -> AnyTensor:
    runs.require_numbers(layers(input)[1], function, ordered)
    return input if dtype is None else input.to(dtype)


def accumulating(input: AnyTensor, function: str, dtype: dtypes.dtype | None) -> AnyTensor:
    """`input` in the dtype that it adds up in: int64 for integers and booleans, as in a dense tensor."""
    is_whole = input.dtype._category < dtypes.Category.FLOAT
    return _numbers(input, function, dtype or (dtypes.int64 if is_whole else None))


def sum(
    input: AnyTensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> UsuallyDense:
    """The sum, which is 0 for an empty row."""
    return reduce(accumulating(input, "sum", dtype), dim, keepdim, runs.total)


def prod(
    input: AnyTensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> UsuallyDense:
    """The product, which is 1 for an empty row."""
    return reduce(accumulating(input, "prod", dtype), dim, keepdim, runs.product)


def mean(
    input: AnyTensor, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> UsuallyDense:
    """The average, which is NaN for an empty row. Integers average as floats."""
    return reduce(_numbers(input, "mean", dtype), dim, keepdim, runs.average)


def amax(input: AnyTensor, dim: Dims = None, keepdim: bool = False) -> UsuallyDense:
    """The largest element. An empty row gives the dtype's lowest finite value. Ties share the gradient."""
    return reduce(_numbers(input, "amax", ordered=True), dim, keepdim, runs.largest)


def amin(input: AnyTensor, dim: Dims = None, keepdim: bool = False) -> UsuallyDense:
    """The smallest element. An empty row gives the dtype's highest finite value. Ties share the gradient."""
    return reduce(_numbers(input, "amin", ordered=True), dim, keepdim, runs.smallest)


def any(input: AnyTensor, dim: Dims = None, keepdim: bool = False) -> UsuallyDense:
    """Whether some element is nonzero, which is false for an empty row."""
    return reduce(_numbers(input, "any", dtypes.bool_), dim, keepdim, runs.largest)


def all(input: AnyTensor, dim: Dims = None, keepdim: bool = False) -> UsuallyDense:
    """Whether every element is nonzero, which is true for an empty row."""
    return reduce(_numbers(input, "all", dtypes.bool_), dim, keepdim, runs.smallest)


def logsumexp(input: AnyTensor, dim: Dims, keepdim: bool = False) -> UsuallyDense:
    """`log(sum(exp(x)))` without overflow, which is minus infinity for an empty row."""
    return reduce(_numbers(input, "logsumexp", ordered=True), dim, keepdim, runs.log_sum_exp)


def var(
    input: AnyTensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> UsuallyDense:
    """The sum of squared deviations over `count - correction`. The correction is 1, or 0 if not `unbiased`."""
    if unbiased is not None and correction is not None:
        raise TypeError("Give either unbiased or correction, but not both.")
    correction = float(unbiased is not False) if correction is None else correction
    each_run = functools.partial(runs.variance, correction=correction)
    return reduce(_numbers(input, "var", ordered=True), dim, keepdim, each_run)


def std(
    input: AnyTensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> UsuallyDense:
    """The square root of `var`. Its gradient is 0 where the elements are all equal."""
    partitions, squares = layers(var(input, dim, unbiased, keepdim, correction=correction))
    is_zero = squares == 0
    return nest(partitions, where(is_zero, 0, sqrt(where(is_zero, 1, squares))))


def argmax(input: AnyTensor, dim: int | None = None, keepdim: bool = False) -> UsuallyDense:
    """The position of the first largest element along `dim`, or else among all values. -1 for an empty row."""
    return _position_of_extreme(_numbers(input, "argmax", ordered=True), dim, keepdim, largest=True)


def argmin(input: AnyTensor, dim: int | None = None, keepdim: bool = False) -> UsuallyDense:
    """The position of the first smallest element along `dim`, or else among all values. -1 for an empty row."""
    return _position_of_extreme(_numbers(input, "argmin", ordered=True), dim, keepdim, largest=False)


def _position_of_extreme(input: AnyTensor, dim: int | None, keepdim: bool, largest: bool) -> AnyTensor:
    found = groups.along(input, axes_of(dim, input.ndim), keepdim)
    winners = arg_extreme_runs(found.values, found.runs.splits, largest)
    if dim is not None and found.order is not None:
        # Rows that are too short have no place in a group, so counting along the group would skip them.
        axis = axis_of(dim, input.ndim)
        partitions = levels(input, axis)[0]
        positions = partitions[axis].offsets()
        for partition in partitions[axis + 1 :]:
            positions = partition.repeat(positions)
        hit = winners._array >= 0
        winners._array[hit] = positions[found.order[(winners + runs.column(found.runs.starts, winners))._array[hit]]]
    return _shaped(found, winners)
