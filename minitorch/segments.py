"""Reductions over the rows that share a segment id. Row `i` of each result comes from the rows with id `i`.

The plain forms need sorted ids, and the last id names the last row. The `unsorted_` forms are told how many rows
to make, and drop the data whose id is negative. The data may be ragged.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._tensor import Tensor
from .backend import dtypes
from .backend.arrays import Array
from .backend.devices import device_of
from .kernels.segments.runs import group
from .ops.checks import require_inexact
from .ops.elementwise.arithmetic import div
from .ops.indexing.segments import assemble, take_distinct
from .ragged import build, groups, runs
from .ragged.indexing import take
from .ragged.nested_lists import convert
from .ragged.partition import Partition, require_same_rows
from .ragged.reshape import unsqueeze
from .ragged.state import AnyTensor, UsuallyDense, layers, levels, nest

__all__ = [
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_softmax",
    "segment_sum",
    "sparse_segment_mean",
    "sparse_segment_sum",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_softmax",
    "unsorted_segment_sum",
]

_EachRun = Callable[[Tensor, Partition], Tensor]


def _numbers(data: Any, function: str) -> AnyTensor:
    values = convert(data)
    runs.require_numbers(layers(values)[1], function, ordered=function.endswith(("max", "min")))
    if values.dtype is dtypes.bool_:
        raise TypeError(f"{function}() needs numbers, but got {values.dtype}. Convert it with .long().")
    return values


def _rows(data: Any, function: str) -> AnyTensor:
    values = _numbers(data, function)
    if not values.ndim:
        raise ValueError(f"{function}() needs data with rows, but got a 0-d tensor.")
    return values


def _merged(data: AnyTensor, ids: Array, count: int, each_run: _EachRun) -> AnyTensor:
    partitions, flat = layers(data)
    found = groups.merging(
        ids, count, partitions, [False] * len(partitions), flat, [Partition.uniform(1, count, device_of(ids))]
    )
    return found.shaped(each_run(found.values, found.runs))


def _sorted(data: AnyTensor, segment_ids: Any, each_run: _EachRun, count: int | None = None) -> AnyTensor:
    ids = build.integer_array(segment_ids, "segment_ids", data.device)
    segments = build.from_ids(ids, len(data), count, "segment_ids", "num_segments")
    return each_run(data, segments) if isinstance(data, Tensor) else _merged(data, ids, len(segments), each_run)


def _unsorted(data: AnyTensor, segment_ids: Any, num_segments: int, each_run: _EachRun) -> AnyTensor:
    count, named = build.size_from(num_segments, "num_segments"), convert(segment_ids).to(data.device)
    if named.ndim > data.ndim:
        raise ValueError(f"segment_ids of shape {named.shape} have more dimensions than data of shape {data.shape}.")
    ids = build.integer_array(layers(named)[1], "segment_ids", data.device, None)
    build.require_all(ids < count, ids, "segment_ids", f"be below num_segments, {count}")
    if not named.ndim:
        data, named = unsqueeze(data, 0), unsqueeze(named, 0)
    partitions, flat = levels(data, named.ndim - 1)
    require_same_rows(levels(named, named.ndim - 1)[0], partitions, "segment_ids must have an entry for each row")
    items, ids = nest(partitions[named.ndim :], flat), ids.ravel()
    if len(kept := np.flatnonzero(ids >= 0)) < len(ids):
        items, ids = take(items, kept, distinct=True), ids[kept]
    return _merged(items, ids, count, each_run)


def _picked(data: AnyTensor, indices: Any) -> AnyTensor:
    rows = build.integer_array(indices, "indices", data.device)
    build.require_all((rows >= 0) & (rows < len(data)), rows, "indices", f"name one of the {len(data)} rows")
    return take(data, rows)


def _zero_if_empty(each_run: _EachRun) -> _EachRun:
    return lambda values, rows: each_run(values, rows).masked_fill(runs.column(rows.lengths == 0, values), 0)


_average = functools.partial(runs.average, at_least=1)


def _truncated_average(values: Tensor, rows: Partition) -> Tensor:
    if values._array.dtype.kind not in "iu":
        return _average(values, rows)
    counts = runs.column(np.maximum(rows.lengths, 1), values)
    return div(runs.total(values.long(), rows), counts, rounding_mode="trunc").to(values.dtype)


def segment_sum(data: Any, segment_ids: Any) -> UsuallyDense:
    """The sum of each segment, which is 0 for an empty one.

    >>> segment_sum([1, 2, 3, 4], [0, 0, 2, 2])
    tensor([3, 0, 7])
    """
    return _sorted(_rows(data, "segment_sum"), segment_ids, runs.total)


def segment_prod(data: Any, segment_ids: Any) -> UsuallyDense:
    """The product of each segment, which is 1 for an empty one."""
    return _sorted(_rows(data, "segment_prod"), segment_ids, runs.product)


def segment_min(data: Any, segment_ids: Any) -> UsuallyDense:
    """The smallest value of each segment, or 0 for an empty one. Ties share the gradient."""
    return _sorted(_rows(data, "segment_min"), segment_ids, _zero_if_empty(runs.smallest))


def segment_max(data: Any, segment_ids: Any) -> UsuallyDense:
    """The largest value of each segment, or 0 for an empty one. Ties share the gradient."""
    return _sorted(_rows(data, "segment_max"), segment_ids, _zero_if_empty(runs.largest))


def segment_mean(data: Any, segment_ids: Any) -> UsuallyDense:
    """The average of each segment, or 0 for an empty one. That of integers is rounded toward zero."""
    return _sorted(_rows(data, "segment_mean"), segment_ids, _truncated_average)


def unsorted_segment_sum(data: Any, segment_ids: Any, num_segments: int) -> UsuallyDense:
    """The sum of each segment, which is 0 for an empty one. The ids may span several of the data's dimensions."""
    return _unsorted(_numbers(data, "unsorted_segment_sum"), segment_ids, num_segments, runs.total)


def unsorted_segment_prod(data: Any, segment_ids: Any, num_segments: int) -> UsuallyDense:
    """The product of each segment, which is 1 for an empty one."""
    return _unsorted(_numbers(data, "unsorted_segment_prod"), segment_ids, num_segments, runs.product)


def unsorted_segment_min(data: Any, segment_ids: Any, num_segments: int) -> UsuallyDense:
    """The smallest value of each segment. An empty one gives the dtype's highest finite value."""
    return _unsorted(_numbers(data, "unsorted_segment_min"), segment_ids, num_segments, runs.smallest)


def unsorted_segment_max(data: Any, segment_ids: Any, num_segments: int) -> UsuallyDense:
    """The largest value of each segment. An empty one gives the dtype's lowest finite value."""
    return _unsorted(_numbers(data, "unsorted_segment_max"), segment_ids, num_segments, runs.largest)


def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: int) -> UsuallyDense:
    """The average of each segment, or 0 for an empty one. Integers average as floats."""
    return _unsorted(_numbers(data, "unsorted_segment_mean"), segment_ids, num_segments, _average)


def segment_softmax(data: Any, segment_ids: Any) -> Tensor:
    """The softmax within each segment, in the shape of the data. Here the ids may come in any order.

    In graph attention the data are the scores of the edges, and the ids are the nodes that they lead to.

    >>> segment_softmax([0.0, 3.0, 0.0], [1, 0, 1])
    tensor([0.5000, 1.0000, 0.5000])
    """
    return _softmax(_rows(data, "segment_softmax"), segment_ids, None)


def unsorted_segment_softmax(data: Any, segment_ids: Any, num_segments: int) -> Tensor:
    """`segment_softmax`, with the ids checked against `num_segments`. A row whose id is negative gives zeros."""
    return _softmax(_rows(data, "unsorted_segment_softmax"), segment_ids, build.size_from(num_segments, "num_segments"))


def _softmax(data: AnyTensor, segment_ids: Any, count: int | None) -> Tensor:
    if not isinstance(data, Tensor):
        raise TypeError("A segment softmax takes dense data. Use .softmax(dim=1) within rows, or pass the .values.")
    require_inexact(data, "segment_softmax")
    ids = build.integer_array(segment_ids, "segment_ids", data.device)
    if len(ids) != len(data):
        raise ValueError(f"segment_ids must have an entry for each of the {len(data)} values, but has {len(ids)}.")
    if count is None:
        build.require_all(ids >= 0, ids, "segment_ids", "not be negative")
    else:
        build.require_all(ids < count, ids, "segment_ids", f"be below num_segments, {count}")
    kept = np.flatnonzero(ids >= 0)
    _, order, splits = group(ids[kept])
    weights = runs.softmax(take_distinct(data, kept[order]), Partition(splits, len(kept)))
    return assemble(len(data), 0, (kept[order],), weights)


def sparse_segment_sum(data: Any, indices: Any, segment_ids: Any, num_segments: int | None = None) -> UsuallyDense:
    """`segment_sum(data[indices], segment_ids)`. `num_segments` allows empty segments at the end."""
    return _sorted(_picked(_rows(data, "sparse_segment_sum"), indices), segment_ids, runs.total, num_segments)


def sparse_segment_mean(data: Any, indices: Any, segment_ids: Any, num_segments: int | None = None) -> UsuallyDense:
    """The average of each segment of `data[indices]`, or 0 for an empty one. Integers average as floats."""
    return _sorted(_picked(_rows(data, "sparse_segment_mean"), indices), segment_ids, _average, num_segments)
