"""Reductions over segments, and the indices that describe them.

`splits` cuts a sequence into segments: segment i is `splits[i]:splits[i + 1]`. Callers check the indices.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...backend import pool
from ...backend.arrays import add_at, choose_at, contiguous, filled
from ..dispatch import kernel
from ..precision import is_half, widening

__all__ = [
    "extreme_hits",
    "extreme_rows",
    "first_extremes",
    "group",
    "multiply_rows",
    "order_by_id",
    "pad_rows",
    "products_of_others",
    "put_rows",
    "repeat_rows",
    "rows_at",
    "segment_ids",
    "splits_of",
    "sum_rows",
    "walk",
]

_Array = NDArray[Any]
_Indices = NDArray[np.int64]
_Reader = Callable[[_Indices | slice], _Array]  # from positions in the sequence to the rows there

_CHUNK_ELEMENTS = 2**16  # running totals held at once, so that they stay in the cache
_STRETCH_ELEMENTS = 2**18  # padded at once


@kernel(numba=".runs_numba", cuda=".runs_cuda")
def sum_rows(table: _Array, rows: _Indices | None, splits: _Indices, weights: _Array | None = None) -> _Array:
    """out[i] = table[rows[splits[i] : splits[i + 1]]].sum(0), in the table's dtype.

    `rows=None` stands for the table's own rows in order. `weights` has a factor for each of `rows`. An empty segment
    sums to zero. Rows of several numbers are added first to last, which is the order that the Numba kernel follows.
    """
    if is_half(table):  # only the rows that are read are widened
        return widening(sum_rows)(table if rows is None else table[rows], None, splits, weights)
    out: _Array = np.zeros((len(splits) - 1, *table.shape[1:]), table.dtype, like=table)
    read = functools.partial(_gather, table, rows, weights)
    if isinstance(table, np.ndarray):
        _fold(np.add, read, splits, out)
    else:
        values = read(slice(int(splits[0]), int(splits[-1])))
        add_at(out, (segment_ids(splits - splits[0], len(values)),), values)
    return out


def multiply_rows(table: _Array, splits: _Indices) -> _Array:
    """out[i] = table[splits[i] : splits[i + 1]].prod(0), on the host only."""
    out = np.ones((len(splits) - 1, *table.shape[1:]), table.dtype)
    _fold(np.multiply, functools.partial(_gather, table, None, None), splits, out)
    return out


def products_of_others(table: _Array, splits: _Indices) -> _Array:
    """For each element, the product of the others in its segment. On the host only."""
    is_zero = table == 0
    factors = np.where(is_zero, 1, table)
    others = repeat_rows(multiply_rows(factors, splits), splits, len(table))
    others /= factors
    if is_zero.any():
        zeros = sum_rows(is_zero.astype(np.float32), None, splits).clip(0, 2).astype(np.uint8)
        others[repeat_rows(zeros, splits, len(table)) > is_zero] = 0
    return others


@kernel(cuda=".runs_cuda")
def extreme_rows(table: _Array, splits: _Indices, largest: bool) -> _Array:
    """out[i] = table[splits[i] : splits[i + 1]].max(0), or `.min(0)`.

    The maximum of an empty segment is the dtype's lowest finite value, and its minimum the highest.
    """
    is_float = table.dtype.kind not in "biu"
    limit = _limits(table.dtype)[not largest]
    start = (-math.inf if largest else math.inf) if is_float else limit
    out = filled((len(splits) - 1, *table.shape[1:]), start, table)
    combine = np.maximum if largest else np.minimum
    if isinstance(table, np.ndarray):
        _fold(combine, functools.partial(_gather, table, None, None), splits, out)
    else:
        choose_at(combine, out, segment_ids(splits, len(table)), table)
    out[splits[1:] == splits[:-1]] = limit
    return out


def _limits(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind in "biu":
        return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    highest = float.fromhex("0x1.fep127") if dtype.name == "bfloat16" else float(np.finfo(dtype).max)
    return -highest, highest


def extreme_hits(table: _Array, extremes: _Array, splits: _Indices) -> NDArray[np.bool_]:
    """Which elements are their segment's extreme. A NaN is, wherever there is one."""
    hits: _Array = (table == repeat_rows(extremes, splits, len(table))) | (table != table)
    return hits


@kernel(numba=".runs_numba")
def first_extremes(table: _Array, splits: _Indices, largest: bool) -> _Indices:
    """Where in each segment the first largest (or else smallest) element is, column by column. -1 if it is empty."""
    hits, count = extreme_hits(table, extreme_rows(table, splits, largest), splits), len(table)
    offsets = walk(splits, count, np.zeros_like(splits[1:])).reshape(count, *[1] * (hits.ndim - 1))
    first = extreme_rows(np.where(hits, offsets, count), splits, largest=False)
    return np.where(first < count, first, -1)


def _as_intp(counts: _Indices) -> _Indices:
    """`reduceat` and `repeat` refuse int64 where addresses have 32 bits, as under Pyodide."""
    return counts.astype(np.intp, copy=False)


def _fold(combine: np.ufunc, read: _Reader, splits: _Indices, out: _Array) -> None:
    """Combine each segment's rows into `out`, which starts out full of the neutral element."""
    step = max(1, _CHUNK_ELEMENTS // max(1, math.prod(out.shape[1:])))
    fold = _fold_numbers if out.ndim == 1 else _fold_in_lockstep
    for first in range(0, len(out), step):
        fold(combine, read, splits[first : first + step + 1], out[first : first + step])


def _fold_numbers(combine: np.ufunc, read: _Reader, splits: _Indices, out: _Array) -> None:
    """`reduceat` is quick on a vector, but wrong for empty segments, so it never sees those."""
    filled = np.flatnonzero(splits[1:] > splits[:-1])
    values = read(slice(splits[0], splits[-1]))
    out[filled] = combine.reduceat(values, _as_intp(splits[filled] - splits[0]), dtype=out.dtype)


def _fold_in_lockstep(combine: np.ufunc, read: _Reader, splits: _Indices, out: _Array) -> None:
    """Take in the first row of every segment, then the second of those that have one, and so on.

    With the longest segments first, the unfinished ones are always a prefix. The few longest would
    drag the loop on, so each of them is reduced whole instead.
    """
    lengths = np.diff(splits)
    order = np.argsort(-lengths)
    starts, lengths = splits[order], lengths[order]
    totals = out.copy()

    # Reducing n segments whole takes n steps, and leaves lengths[n] steps for the others.
    steps_left = np.append(lengths, 0)
    whole = int(np.argmin(np.arange(len(steps_left)) + steps_left))
    for index in range(whole):
        span = slice(starts[index], starts[index] + lengths[index])
        totals[index] = combine.reduce(contiguous(read(span)), 0, out.dtype)

    unfinished = np.searchsorted(-lengths, -np.arange(steps_left[whole]))
    for offset, count in enumerate(unfinished.tolist()):
        running = totals[whole:count]
        combine(running, read(starts[whole:count] + offset), out=running)
    out[order] = totals


def _gather(table: _Array, rows: _Indices | None, weights: _Array | None, positions: _Indices | slice) -> _Array:
    index = positions if rows is None else rows[positions]
    # `take` beats indexing, but would first copy the whole of a table that is not contiguous.
    found = table[index] if isinstance(index, slice) or not table.flags.c_contiguous else table.take(index, axis=0)
    if weights is None:
        return found
    factors = weights[positions].reshape(len(found), *[1] * (table.ndim - 1))
    weighted: _Array = np.multiply(found, factors, out=None if isinstance(index, slice) else found)
    return weighted


@kernel(numba=".runs_numba")
def group(ids: _Indices) -> tuple[_Indices, _Indices, _Indices]:
    """Group equal non-negative ids, as (distinct, order, splits).

    `distinct` ascends, and `order[splits[i] : splits[i + 1]]` lists where `distinct[i]` occurs,
    earliest first.

    >>> [part.tolist() for part in group(np.array([7, 2, 7, 2, 5]))]
    [[2, 5, 7], [1, 3, 4, 0, 2], [0, 2, 3, 5]]
    """
    count, largest = len(ids), int(ids.max()) if len(ids) else 0
    if largest < count:  # counting each possible id is then quicker than reading the ids in order
        order, splits = order_by_id(ids, largest + 1)
        distinct = np.flatnonzero(splits[1:] > splits[:-1])
        return distinct, order, np.concatenate([splits[distinct], splits[-1:]])
    order = _stable_order(ids, largest, np.empty_like(ids, np.int64))
    ordered = ids[order]
    is_boundary = np.ones_like(ids, bool, shape=count + 1)
    is_boundary[1:-1] = ordered[1:] != ordered[:-1]
    splits = np.flatnonzero(is_boundary)
    return ordered[splits[:-1]], order, splits


def _stable_order(ids: _Indices, largest: int, out: _Indices) -> _Indices:
    """`argsort(ids, kind="stable")` in `out`, which may be `ids` itself."""
    position_bits = len(ids).bit_length()
    if isinstance(ids, np.ndarray) and largest < 2**16:  # NumPy sorts such short integers in linear time
        out[:] = np.argsort(ids.astype(np.min_scalar_type(largest)), kind="stable")
    elif largest.bit_length() + position_bits < 64:
        # With its position in the low bits, no id equals another, so the fast unstable sort is stable.
        np.left_shift(ids.astype(np.int64, copy=False), position_bits, out=out)
        out |= np.arange(len(ids), like=ids)
        out.sort()
        out &= (1 << position_bits) - 1
    else:
        out[:] = np.argsort(ids, kind="stable")
    return out


def segment_ids(splits: _Indices, total: int) -> _Indices:
    """The segment of each element, for `splits` that run from 0 to `total`.

    >>> segment_ids(np.array([0, 2, 2, 3]), 3).tolist()
    [0, 0, 2]
    """
    if isinstance(splits, np.ndarray):
        return np.repeat(np.arange(len(splits) - 1, dtype=np.int64), _as_intp(splits[1:] - splits[:-1]))
    # `repeat` would have to wait for the device to learn the size of its result.
    return np.searchsorted(splits[1:], np.arange(total, like=splits), side="right")


def splits_of(lengths: _Indices) -> _Indices:
    """The splits of consecutive segments with these lengths."""
    splits = np.zeros(len(lengths) + 1, np.int64, like=lengths)
    lengths.cumsum(out=splits[1:])
    return splits


@kernel(numba=".runs_numba")
def repeat_rows(table: _Array, splits: _Indices, total: int) -> _Array:
    """Row i of the table, once for each element of segment i."""
    if isinstance(table, np.ndarray):
        return table.repeat(_as_intp(splits[1:] - splits[:-1]), 0)
    return table.take(segment_ids(splits, total), 0)


@kernel(numba=".runs_numba")
def walk(splits: _Indices, total: int, starts: _Indices, step: int = 1) -> _Indices:
    """A position for each element: those of segment i are `starts[i]`, `starts[i] + step`, and so on.

    >>> walk(np.array([0, 2, 5]), 5, np.array([10, 20])).tolist()
    [10, 11, 20, 21, 22]
    """
    shifts = starts - step * splits[:-1]  # of each segment from a plain count in steps
    if not isinstance(splits, np.ndarray) or not total:
        positions: _Indices = repeat_rows(shifts, splits, total) + step * np.arange(total, like=splits)
        return positions
    # The running total of the moves: a step each time, and a jump where a segment starts. Empty ones may start last.
    moves = pool.empty((total + 1,), shifts)
    moves[0], moves[1:] = shifts[0], step
    np.add.at(moves, splits[1:-1], shifts[1:] - shifts[:-1])
    return moves.cumsum(out=moves)[:total]


def order_by_id(ids: _Indices, count: int, overwrite: bool = False) -> tuple[_Indices, _Indices]:
    """As `group`, but with a segment for every id below `count`, whether it occurs or not: (order, splits).

    With `overwrite`, the order takes the memory of `ids`.
    """
    splits = splits_of(np.bincount(ids, minlength=count) if len(ids) else np.zeros(count, np.int64, like=ids))
    return _stable_order(ids, count, ids if overwrite else np.empty_like(ids, np.int64)), splits


def rows_at(table: _Array, rows: _Indices) -> _Array:
    """`table[rows]`, for rows that are in range."""
    # `take` is slow with objects, and would first copy the whole of a table that is not contiguous.
    if not isinstance(table, np.ndarray) or table.dtype.kind == "O" or not table.flags.c_contiguous:
        return table[rows]
    # Only the modes that check nothing write straight into `out`.
    return table.take(rows, 0, pool.empty((*rows.shape, *table.shape[1:]), table), "wrap")


def put_rows(out: _Array, places: _Indices | NDArray[np.bool_], rows: _Array) -> None:
    """`out[places] = rows`, for a contiguous `out` of the same dtype."""
    if isinstance(rows, np.ndarray) and rows.ndim > 1 and rows.size and rows.dtype.kind in "biufc":
        # NumPy moves a row several times faster as one opaque item than as a vector of numbers.
        item = np.dtype((np.void, rows[0].nbytes))
        out, rows = (contiguous(part).reshape(len(part), -1).view(item)[:, 0] for part in (out, rows))
    out[places] = rows


@kernel(numba=".runs_numba")
def pad_rows(table: _Array, splits: _Indices, width: int, filling: Any) -> _Array:
    """out[i] is segment i, and then as much `filling` as makes `width` rows. No segment may be longer."""
    count = len(splits) - 1
    out = pool.empty((count * width, *table.shape[1:]), table)
    if not isinstance(table, np.ndarray) or width > count:
        out[...] = filling
        put_rows(out, walk(splits, len(table), np.arange(count, like=splits) * width), table)
    else:
        # A stretch at a time, so that the values land in memory that the filling has left in the cache.
        masks, step = np.tri(width + 1, width, -1, bool), max(1, _STRETCH_ELEMENTS * count // max(1, out.size))
        for first in range(0, count, step):
            edges, stretch = splits[first : first + step + 1], out[first * width : (first + step) * width]
            stretch[...] = filling
            put_rows(stretch, masks.take(edges[1:] - edges[:-1], 0).ravel(), table[edges[0] : edges[-1]])
    return out.reshape(count, width, *table.shape[1:])
