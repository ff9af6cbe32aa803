"""Reductions along any dimensions of a ragged tensor. Each takes in only the elements that are there."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import return_types
from .._tensor import Tensor
from ..backend import dtypes
from ..ops.checks import Dims, axes_of, axis_of, require_inexact
from ..ops.elementwise.compare import where
from ..ops.indexing.segments import arg_extreme_runs
from ..ops.reduction import norms
from . import groups, runs
from .broadcast import broadcasting
from .partition import Partition
from .state import AnyTensor, RaggedState, UsuallyDense, layers, levels, nest


def reduce(input: AnyTensor, dim: Dims, keepdim: bool, each_run: Callable[[Tensor, Partition], Tensor]) -> AnyTensor:
    """Reduce along `dim` with a function that reduces each run of rows."""
    found = groups.along(input, axes_of(dim, input.ndim), keepdim)
    return found.shaped(each_run(found.values, found.runs))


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


def count_nonzero(input: AnyTensor, dim: Dims = None) -> UsuallyDense:
    """How many elements are not zero."""
    return sum(_numbers(input, "count_nonzero", dtypes.bool_), dim)


def logsumexp(input: AnyTensor, dim: Dims, keepdim: bool = False) -> UsuallyDense:
    """`log(sum(exp(x)))` without overflow, which is minus infinity for an empty row."""
    return reduce(_numbers(input, "logsumexp", ordered=True), dim, keepdim, runs.log_sum_exp)


def vector_norm(
    x: AnyTensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None
) -> UsuallyDense:
    """`sum(|x| ** ord) ** (1 / ord)`, which is 0 for an empty row."""
    x, axes = _numbers(x, "norm", dtype), axes_of(dim, x.ndim)
    partitions, flat = layers(x)
    if axes[0] > len(partitions):
        return nest(partitions, norms.vector_norm(flat, ord, [axis - len(partitions) for axis in axes], keepdim))
    require_inexact(flat, "norm")
    return reduce(x, dim, keepdim, functools.partial(runs.length, p=float(ord)))


def norm(
    input: AnyTensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
) -> UsuallyDense:
    """The vector norm of order `p`, which is 0 for an empty row. "fro" is the Euclidean length."""
    if isinstance(p, str) and p != "fro":
        raise ValueError(f"norm() of a ragged tensor takes a number or 'fro' for p, but got {p!r}. Use the .values.")
    return vector_norm(input, 2 if p is None or isinstance(p, str) else p, dim, keepdim, dtype=dtype)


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
    return nest(partitions, runs.power(squares, 0.5))


def argmax(input: AnyTensor, dim: int | None = None, keepdim: bool = False) -> UsuallyDense:
    """The position of the first largest element along `dim`, or else among all values. -1 for an empty row."""
    return _chosen(_numbers(input, "argmax", ordered=True), dim, keepdim, largest=True)[1]


def argmin(input: AnyTensor, dim: int | None = None, keepdim: bool = False) -> UsuallyDense:
    """The position of the first smallest element along `dim`, or else among all values. -1 for an empty row."""
    return _chosen(_numbers(input, "argmin", ordered=True), dim, keepdim, largest=False)[1]


def max(input: AnyTensor, dim: int | AnyTensor | None = None, keepdim: bool = False) -> Any:
    """The largest element, or `(values, indices)` along `dim`, or with a second tensor the `maximum` of the two."""
    if isinstance(dim, Tensor | RaggedState):
        return broadcasting(Tensor.maximum, input, dim)
    if dim is None:
        return amax(input, dim, keepdim)
    return return_types.max(*_chosen(_numbers(input, "max", ordered=True), dim, keepdim, largest=True))


def min(input: AnyTensor, dim: int | AnyTensor | None = None, keepdim: bool = False) -> Any:
    """The smallest element, or `(values, indices)` along `dim`, or with a second tensor the `minimum` of the two."""
    if isinstance(dim, Tensor | RaggedState):
        return broadcasting(Tensor.minimum, input, dim)
    if dim is None:
        return amin(input, dim, keepdim)
    return return_types.min(*_chosen(_numbers(input, "min", ordered=True), dim, keepdim, largest=False))


def _chosen(input: AnyTensor, dim: int | None, keepdim: bool, largest: bool) -> tuple[UsuallyDense, UsuallyDense]:
    """The first extreme of each group, which alone gets the gradient, and its position."""
    axes = axes_of(None if dim is None else axis_of(dim, input.ndim), input.ndim)
    found = groups.along(input, axes, keepdim)
    values, winners = found.values, arg_extreme_runs(found.values, found.runs.splits, largest)
    loses = runs.repeated(winners, found.runs) != runs.column(found.runs.offsets(), values)
    extremes = (runs.largest if largest else runs.smallest)(values.detach(), found.runs)
    if values.requires_grad:
        extremes = where(winners < 0, extremes, runs.total(values.masked_fill(loses, 0), found.runs))
    if found.order is not None:
        # Rows that are too short have no place in a group, so counting along the group would skip them.
        partitions = levels(input, axes[0])[0]
        positions = partitions[axes[0]].offsets()
        for partition in partitions[axes[0] + 1 :]:
            positions = partition.repeat(positions)
        winners = where(winners < 0, -1, runs.total(~loses * runs.column(positions[found.order], values), found.runs))
    return found.shaped(extremes), found.shaped(winners)
