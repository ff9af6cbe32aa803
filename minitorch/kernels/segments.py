"""Sums over segments, and the indices that describe them.

`splits` cuts a sequence into segments: segment i is `splits[i]:splits[i + 1]`. Callers check the indices.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["group", "segment_ids", "sum_rows"]

_Array = NDArray[Any]
_Indices = NDArray[np.int64]

_CHUNK_ELEMENTS = 2**16  # running totals held at once, so that they stay in the cache


def sum_rows(table: _Array, rows: _Indices | None, splits: _Indices) -> _Array:
    """out[i] = table[rows[splits[i] : splits[i + 1]]].sum(0), in the table's dtype.

    `rows=None` stands for the table's own rows in order. An empty segment sums to zero.
    """
    # A half-precision total soon grows too coarse to register one more term.
    is_half = table.dtype.name in ("float16", "bfloat16")
    dtype = np.dtype(np.float32) if is_half else table.dtype
    out: _Array = np.zeros((len(splits) - 1, *table.shape[1:]), dtype, like=table)
    if isinstance(table, np.ndarray):
        step = max(1, _CHUNK_ELEMENTS // max(1, math.prod(table.shape[1:])))
        for first in range(0, len(out), step):
            _sum_in_lockstep(table, rows, splits[first : first + step + 1], out[first : first + step])
    else:
        values = _gather(table, rows, slice(int(splits[0]), int(splits[-1])))
        np.add.at(out, segment_ids(splits - splits[0], len(values)), values.astype(dtype, copy=False))
    return out.astype(table.dtype, copy=False)


def _sum_in_lockstep(table: _Array, rows: _Indices | None, splits: _Indices, out: _Array) -> None:
    """Add the first row of every segment, then the second of those that have one, and so on.

    With the longest segments first, the unfinished ones are always a prefix. The few longest would
    drag the loop on, so each of them is summed whole instead.
    """
    lengths = np.diff(splits)
    order = np.argsort(-lengths)
    starts, lengths = splits[order], lengths[order]
    totals = np.zeros(out.shape, out.dtype)

    # Summing n segments whole takes n steps, and leaves lengths[n] steps for the others.
    steps_left = np.append(lengths, 0)
    whole = int(np.argmin(np.arange(len(steps_left)) + steps_left))
    for index in range(whole):
        span = slice(starts[index], starts[index] + lengths[index])
        totals[index] = _gather(table, rows, span).sum(0, dtype=out.dtype)

    unfinished = np.searchsorted(-lengths, -np.arange(steps_left[whole]))
    for offset, count in enumerate(unfinished.tolist()):
        totals[whole:count] += _gather(table, rows, starts[whole:count] + offset)
    out[order] = totals


def _gather(table: _Array, rows: _Indices | None, positions: _Indices | slice) -> _Array:
    index = positions if rows is None else rows[positions]
    # `take` beats indexing, but would first copy the whole of a table that is not contiguous.
    if isinstance(index, slice) or not table.flags.c_contiguous:
        return table[index]
    return table.take(index, axis=0)


def group(ids: _Indices) -> tuple[_Indices, _Indices, _Indices]:
    """Group equal non-negative ids, as (distinct, order, splits).

    `distinct` ascends, and `order[splits[i] : splits[i + 1]]` lists where `distinct[i]` occurs,
    earliest first.

    >>> [part.tolist() for part in group(np.array([7, 2, 7, 2, 5]))]
    [[2, 5, 7], [1, 3, 4, 0, 2], [0, 2, 3, 5]]
    """
    count = len(ids)
    position_bits = count.bit_length()
    if count and int(ids.max()).bit_length() + position_bits < 64:
        # With its position in the low bits every key is unique, so the fast unstable sort is stable.
        keys = (ids.astype(np.int64, copy=False) << position_bits) | np.arange(count, like=ids)
        keys.sort()
        ordered, order = keys >> position_bits, keys & ((1 << position_bits) - 1)
    else:
        order = np.argsort(ids, kind="stable")
        ordered = ids[order]
    is_boundary = np.ones(count + 1, bool, like=ids)
    is_boundary[1:-1] = ordered[1:] != ordered[:-1]
    splits = np.flatnonzero(is_boundary)
    return ordered[splits[:-1]], order, splits


def segment_ids(splits: _Indices, total: int) -> _Indices:
    """The segment of each element, for `splits` that run from 0 to `total`.

    >>> segment_ids(np.array([0, 2, 2, 3]), 3).tolist()
    [0, 0, 2]
    """
    if isinstance(splits, np.ndarray):
        return np.repeat(np.arange(len(splits) - 1), np.diff(splits))
    # `repeat` would have to wait for the device to learn the size of its result.
    return np.searchsorted(splits[1:], np.arange(total, like=splits), side="right")
