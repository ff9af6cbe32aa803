"""Reductions, running totals and segments."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import minitorch as mt

from ..ops.checks import axes_of
from ._spelling import Axes, Data, Dense, Same, Spelled, spelled

__all__ = [
    "accumulate_n", "add_n", "argmax", "argmin", "bincount", "count_nonzero", "cumprod", "cumsum", "reduce_all",
    "reduce_any", "reduce_logsumexp", "reduce_max", "reduce_mean", "reduce_min", "reduce_prod", "reduce_std",
    "reduce_sum", "reduce_variance", "segment_max", "segment_mean", "segment_min", "segment_prod", "segment_sum",
    "top_k", "unsorted_segment_max", "unsorted_segment_mean", "unsorted_segment_min", "unsorted_segment_prod",
    "unsorted_segment_sum",
]  # fmt: skip

_Reducer = Callable[[mt.Tensor, tuple[int, ...], bool], mt.Tensor]


def _reduction(name: str, reduce: _Reducer) -> Spelled:
    def call(input_tensor: Data, axis: Axes = None, keepdims: bool = False) -> mt.Tensor:
        if axis is not None and not isinstance(axis, int) and not axis:
            return input_tensor  # to minitorch, no axes would mean all of them
        return reduce(input_tensor, axes_of(axis, input_tensor.ndim), bool(keepdims))

    call.__name__, call.__doc__ = f"reduce_{name}", f"The {name} over `axis`, or over everything."
    return spelled(call)


def _prod(x: mt.Tensor, axes: tuple[int, ...], keep: bool) -> mt.Tensor:
    for axis in reversed(axes):
        x = x.prod(axis, keep, dtype=x.dtype)
    return x


def _mean(x: mt.Tensor, axes: tuple[int, ...], keep: bool) -> mt.Tensor:
    """Of integers, a dense mean is truncated and a ragged one is float64."""
    if x.dtype.is_floating_point or x.dtype.is_complex:
        return x.mean(axes, keep)
    if isinstance(x, mt.RaggedTensor):
        return x.double().mean(axes, keep)
    count = math.prod(x.shape[axis] for axis in axes)
    return x.sum(axes, keep).div(count or 1, rounding_mode="trunc").to(x.dtype)


def _extreme(reduce: _Reducer, sign: int) -> _Reducer:
    """The maximum of nothing is the lowest value there is, and its minimum the highest."""

    def extreme(x: mt.Tensor, axes: tuple[int, ...], keep: bool) -> mt.Tensor:
        if all(x.shape[axis] != 0 for axis in axes):
            return reduce(x, axes, keep)
        limits = (-math.inf, math.inf) if x.is_floating_point() else (mt.iinfo(x.dtype).min, mt.iinfo(x.dtype).max)
        return mt.full_like(x.sum(axes, keep, dtype=x.dtype), limits[sign < 0])

    return extreme


reduce_sum = _reduction("sum", lambda x, axes, keep: x.sum(axes, keep, dtype=x.dtype))
reduce_prod = _reduction("prod", _prod)
reduce_mean = _reduction("mean", _mean)
reduce_max = _reduction("max", _extreme(mt.amax, 1))
reduce_min = _reduction("min", _extreme(mt.amin, -1))
reduce_all = _reduction("all", mt.all)
reduce_any = _reduction("any", mt.any)
reduce_logsumexp = _reduction("logsumexp", mt.logsumexp)
reduce_variance = _reduction("variance", lambda x, axes, keep: x.var(axes, correction=0, keepdim=keep))
reduce_std = _reduction("std", lambda x, axes, keep: x.std(axes, correction=0, keepdim=keep))


@spelled
def count_nonzero(input: Data, axis: Axes = None, keepdims: bool = False, dtype: mt.dtype = mt.int64) -> Any:
    """How many elements are not zero, or not the empty string."""
    return reduce_sum((input != ("" if input.dtype is mt.string else 0)).to(dtype), axis, keepdims)


@spelled
def argmax(input: Data, axis: int | None = None, output_type: mt.dtype = mt.int64) -> mt.Tensor:
    """Where the largest element is along `axis`, which is the first unless given."""
    return (input.int() if input.dtype is mt.bool else input).argmax(axis or 0).to(output_type)


@spelled
def argmin(input: Data, axis: int | None = None, output_type: mt.dtype = mt.int64) -> mt.Tensor:
    """Where the smallest element is along `axis`, which is the first unless given."""
    return (input.int() if input.dtype is mt.bool else input).argmin(axis or 0).to(output_type)


class TopKV2(NamedTuple):
    values: Any
    indices: Any


@spelled
def top_k(input: Dense, k: int = 1, sorted: bool = True) -> TopKV2:
    """The `k` largest elements along the last axis, largest first, and their positions. Earlier ones win ties."""
    values, indices = mt.sort(input, dim=-1, descending=True, stable=True)
    return TopKV2(values.narrow(-1, 0, k), indices.narrow(-1, 0, k).int())


def _scan(name: str, neutral: int) -> Spelled:
    def call(x: Data, axis: int = 0, exclusive: bool = False, reverse: bool = False) -> mt.Tensor:
        x = x.flip(axis) if reverse else x
        if exclusive:
            before = (slice(None),) * range(x.ndim)[axis]
            x = mt.cat([mt.full_like(x[(*before, slice(1))], neutral), x[(*before, slice(-1))]], axis)
        totals: mt.Tensor = getattr(x, name)(axis, dtype=x.dtype)
        return totals.flip(axis) if reverse else totals

    call.__name__, call.__doc__ = name, f"`minitorch.{name}`. With `exclusive`, each total leaves out its own element."
    return spelled(call)


cumsum = _scan("cumsum", 0)
cumprod = _scan("cumprod", 1)


@spelled
def bincount(
    arr: Data, weights: Data | None = None, minlength: int | None = None, maxlength: int | None = None
) -> mt.Tensor:
    """How often each integer from 0 up to any `maxlength` occurs, or the sum of its weights."""
    counts = mt.bincount(arr.flatten(), None if weights is None else weights.flatten(), minlength or 0)
    return counts[:maxlength].to(mt.int32 if weights is None else weights.dtype)


add_n = spelled(mt.add_n, "Sequence[Same]")


@spelled
def accumulate_n(
    inputs: Sequence[Same], shape: Sequence[int] | None = None, tensor_dtype: mt.dtype | None = None
) -> mt.Tensor:
    """`add_n`, which also checks the terms' `shape` and dtype if they are given."""
    total = mt.add_n(inputs)
    if (shape is not None and tuple(shape) != total.shape) or tensor_dtype not in (None, total.dtype):
        raise ValueError(f"Expected {shape} and {tensor_dtype}, but got {tuple(total.shape)} and {total.dtype}.")
    return total


segment_sum = spelled(mt.segment_sum, "Data", "Data")
segment_prod = spelled(mt.segment_prod, "Data", "Data")
segment_min = spelled(mt.segment_min, "Data", "Data")
segment_max = spelled(mt.segment_max, "Data", "Data")
segment_mean = spelled(mt.segment_mean, "Data", "Data")
unsorted_segment_sum = spelled(mt.unsorted_segment_sum, "Data", "Data")
unsorted_segment_prod = spelled(mt.unsorted_segment_prod, "Data", "Data")
unsorted_segment_min = spelled(mt.unsorted_segment_min, "Data", "Data")
unsorted_segment_max = spelled(mt.unsorted_segment_max, "Data", "Data")
unsorted_segment_mean = spelled(mt.unsorted_segment_mean, "Data", "Data")
