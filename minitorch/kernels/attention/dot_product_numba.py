"""Attention for one head and sixteen queries at a time, all within the cache.

The scores are a matrix of (keys, queries), so each query has a lane. The weights are not kept: the backward pass
makes them again. The arrays are (batch, heads, values, size), and splits cut the values into rows that attend apart.
So a dense batch is one row for each sample, and a ragged one is one sample with many rows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape, contiguous
from ..machine.compiling import as_written, inner
from ..machine.gemm import NO_ROWS, copy
from ..machine.matrices import rows_of, submatrix
from ..machine.parallel import forked, parts_for, room_for, shared
from ..machine.simd import NARROW, exp, filled, in_lanes, larger, load, multiply_add, store, where
from ..machine.small_gemm import multiply
from .dot_product import Residuals, by_key, laid_out_like

_TILE = 16
_HIDDEN = np.tri(_TILE, k=-1, dtype=np.float32)  # from each query, the keys after it
_LOWEST, _TINY = np.finfo(np.float32).min, np.finfo(np.float32).tiny


class _Rows(NamedTuple):
    """How the values are cut up, and the work that this makes for each head of a sample."""

    query_splits: Array
    key_splits: Array
    pairs: int  # of a query and a key
    most_keys: int

    @classmethod
    def whole(cls, query: Array, key: Array) -> _Rows:
        queries, keys = query.shape[-2], key.shape[-2]
        return cls(np.array((0, queries), np.int64), np.array((0, keys), np.int64), queries * keys, keys)

    @classmethod
    def between(cls, query_splits: Array, key_splits: Array) -> _Rows:
        queries, keys = query_splits[1:] - query_splits[:-1], key_splits[1:] - key_splits[:-1]
        return cls(contiguous(query_splits), contiguous(key_splits), int(queries @ keys), int(keys.max()))


def _launch(
    loop: Callable[..., None],
    arrays: Sequence[Array],
    mask: Array | None,
    kept: Array | None,
    rows: _Rows,
    scale: float,
    causal: bool,
) -> None:
    """Each part gets room for three matrices, with a column for each query of a tile."""
    arrays = [x if x.ndim == 4 else x[None] for x in arrays]
    batch, heads, _, size = arrays[0].shape
    pairs = batch * heads * rows.pairs
    parts = parts_for(pairs * size // NARROW)
    room = room_for(parts, (3, max(rows.most_keys, size, arrays[2].shape[-1]), _TILE))
    options = mask if mask is None or mask.ndim == 4 else mask[None], kept if kept is None else kept.ravel()
    loop(parts, *arrays, *options, rows.query_splits, rows.key_splits, pairs, room, np.float32(scale), causal)


def forward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    kept: Array | None,
    scale: float,
    causal: bool,
    keep: bool,
) -> object:
    *heads, queries, size = query.shape
    if key.shape != (*heads, value.shape[-2], size) or value.shape[:-1] != key.shape[:-1]:
        return NotImplemented
    if not in_lanes(query, key, value):
        return NotImplemented
    out = laid_out_like(query, (*heads, queries, value.shape[-1]))
    offsets = None if mask is None else by_key(mask, query, key)
    _launch(_forward, (query, key, value, out), offsets, kept, _Rows.whole(query, key), scale, causal)
    return out, Residuals([], None, offsets)


def backward(
    grad: Array,
    needs: Sequence[bool],
    residuals: Residuals,
    query: Array,
    key: Array,
    value: Array,
    kept: Array | None,
    scale: float,
    causal: bool,
    out: Array,
) -> object:
    if grad.shape != out.shape or grad.dtype != out.dtype:
        return NotImplemented
    grads = [laid_out_like(x, x.shape) for x in (query, key, value)]
    if causal and key.shape[-2] > query.shape[-2]:  # no query sees the last keys
        grads[1][...] = grads[2][...] = 0
    arrays = query, key, value, grad if in_lanes(grad) else grad.copy(), *grads
    _launch(_backward, arrays, residuals.mask, kept, _Rows.whole(query, key), scale, causal)
    return grads


def _results(shapes: Sequence[Shape], like: Array, query_splits: Array, key_splits: Array) -> list[Array]:
    """Between rows of other lengths, some queries may have no key and some keys no query. Those get zeros."""
    return [pool.empty(shape, like) if query_splits is key_splits else np.zeros(shape, like.dtype) for shape in shapes]


def forward_rows(
    query: Array,
    key: Array,
    value: Array,
    kept: Array | None,
    query_splits: Array,
    key_splits: Array,
    scale: float,
    causal: bool,
    keep: bool,
) -> object:
    if not in_lanes(query, key, value):
        return NotImplemented
    (out,) = _results([(*query.shape[:2], value.shape[2])], query, query_splits, key_splits)
    arrays = [x.swapaxes(0, 1) for x in (query, key, value, out)]
    _launch(_forward, arrays, None, kept, _Rows.between(query_splits, key_splits), scale, causal)
    return out, None


def backward_rows(
    grad: Array,
    needs: Sequence[bool],
    residuals: None,
    query: Array,
    key: Array,
    value: Array,
    kept: Array | None,
    query_splits: Array,
    key_splits: Array,
    scale: float,
    causal: bool,
    out: Array,
) -> object:
    if grad.shape != out.shape or grad.dtype != out.dtype:
        return NotImplemented
    grads = _results([query.shape, key.shape, value.shape], query, query_splits, key_splits)
    arrays = [x.swapaxes(0, 1) for x in (query, key, value, grad if in_lanes(grad) else grad.copy(), *grads)]
    _launch(_backward, arrays, None, kept, _Rows.between(query_splits, key_splits), scale, causal)
    return grads


@inner
def _scores(queries: Array, keys: Array, columns: Array, scores: Array, scale: float) -> None:
    as_written()
    copy(queries.T, columns)
    for at in range(0, queries.shape[1] * _TILE, _TILE):
        store(columns, at, load(columns, at, _TILE) * scale)
    multiply(keys, columns, rows_of(scores, 0, NO_ROWS), scores)


@inner
def _add_mask(scores: Array, mask: Array | None, outer: int, head: int, first: int, count: int) -> None:
    if mask is not None:
        for key in range(len(scores)):
            for query in range(count):
                scores[key, query] += mask[outer, head, key, first + query]


@inner
def _drop(weights: Array, kept: Array | None, start: int, keys: int, count: int) -> None:
    """The flags of the tile's queries lie from `start` on, `keys` apart."""
    if kept is not None:
        for query in range(count):
            for key in range(len(weights)):
                weights[key, query] *= kept[np.uint64(start + query * keys + key)]


@inner
def _softmax(scores: Array, hidden_from: int) -> None:
    """Down each column. From the key `hidden_from` on, each is hidden from one more query."""
    as_written()
    for at in range(hidden_from * _TILE, scores.size, _TILE):
        store(scores, at, where(load(_HIDDEN, at - hidden_from * _TILE, _TILE), -np.inf, load(scores, at, _TILE)))
    best, total = filled(_LOWEST, _TILE), filled(_TINY, _TILE)  # a query may see nothing but -inf
    for at in range(0, scores.size, _TILE):
        best = larger(load(scores, at, _TILE), best)
    for at in range(0, scores.size, _TILE):
        weight = exp(load(scores, at, _TILE) - best)
        total = total + weight
        store(scores, at, weight)
    share = 1 / total
    for at in range(0, scores.size, _TILE):
        store(scores, at, load(scores, at, _TILE) * share)


@shared
def _forward(
    part: int,
    parts: int,
    query: Array,
    key: Array,
    value: Array,
    out: Array,
    mask: Array | None,
    kept: Array | None,
    query_splits: Array,
    key_splits: Array,
    pairs: int,
    room: Array,
    scale: float,
    causal: bool,
) -> None:
    """A task is one head of one row. Each part takes the tasks that start within its share of all the pairs."""
    as_written()
    if forked(part, parts):
        return
    (batch, heads, _, size), width, rows = query.shape, value.shape[3], len(query_splits) - 1
    columns, zeros = submatrix(room, (part, 0, 0, 0), size, _TILE), submatrix(room, (0, 0, 0, 0), NO_ROWS, 0)
    end = 0
    for task in range(batch * rows * heads):
        outer, row, head = task // heads // rows, task // heads % rows, task % heads
        queries, keys = query_splits[row + 1] - query_splits[row], key_splits[row + 1] - key_splits[row]
        start, end = end, end + queries * keys
        if start == end or start * parts // pairs != part:
            continue
        top = outer, head, key_splits[row], 0
        for first in range(0, queries, _TILE):
            count, tile = min(queries - first, _TILE), (outer, head, query_splits[row] + first, 0)
            seen = min(first + count, keys) if causal else keys
            weights = submatrix(room, (part, 1, 0, 0), seen, _TILE)
            _scores(submatrix(query, tile, count, size), submatrix(key, top, seen, size), columns, weights, scale)
            _add_mask(weights, mask, outer, head, first, count)
            _softmax(weights, first if causal else seen)
            _drop(weights, kept, start + first * keys, keys, count)
            used = submatrix(weights, (0, 0), seen, count)
            multiply(used.T, submatrix(value, top, seen, width), zeros, submatrix(out, tile, count, width))


@shared
def _backward(
    part: int,
    parts: int,
    query: Array,
    key: Array,
    value: Array,
    grad: Array,
    grad_query: Array,
    grad_key: Array,
    grad_value: Array,
    mask: Array | None,
    kept: Array | None,
    query_splits: Array,
    key_splits: Array,
    pairs: int,
    room: Array,
    scale: float,
    causal: bool,
) -> None:
    """The last tile comes first, since it sees the most keys."""
    as_written()
    if forked(part, parts):
        return
    (batch, heads, _, size), width, rows = query.shape, value.shape[3], len(query_splits) - 1
    columns, zeros = submatrix(room, (part, 0, 0, 0), size, _TILE), submatrix(room, (0, 0, 0, 0), NO_ROWS, 0)
    end = 0
    for task in range(batch * rows * heads):
        outer, row, head = task // heads // rows, task // heads % rows, task % heads
        queries, keys = query_splits[row + 1] - query_splits[row], key_splits[row + 1] - key_splits[row]
        start, end = end, end + queries * keys
        if start == end or start * parts // pairs != part:
            continue
        top = outer, head, key_splits[row], 0
        for first in range((queries - 1) // _TILE * _TILE, -1, -_TILE):
            count, tile = min(queries - first, _TILE), (outer, head, query_splits[row] + first, 0)
            seen = min(first + count, keys) if causal else keys
            q, k = submatrix(query, tile, count, size), submatrix(key, top, seen, size)
            g, v = submatrix(grad, tile, count, width), submatrix(value, top, seen, width)
            weights, slopes = (
                submatrix(room, (part, 1, 0, 0), seen, _TILE),
                submatrix(room, (part, 2, 0, 0), seen, _TILE),
            )
            _scores(q, k, columns, weights, scale)
            _add_mask(weights, mask, outer, head, first, count)
            _softmax(weights, first if causal else seen)
            _scores(g, v, columns, slopes, scale)
            _drop(slopes, kept, start + first * keys, keys, count)
            _softmax_back(slopes, weights)
            _drop(weights, kept, start + first * keys, keys, count)
            weights, slopes = submatrix(weights, (0, 0), seen, count), submatrix(slopes, (0, 0), seen, count)
            for_keys, for_values = submatrix(grad_key, top, seen, size), submatrix(grad_value, top, seen, width)
            is_first = first + count == queries  # to be taken, and so starts from zero
            multiply(slopes.T, k, zeros, submatrix(grad_query, tile, count, size))
            multiply(slopes, q, zeros if is_first else for_keys, for_keys)
            multiply(weights, g, zeros if is_first else for_values, for_values)


@inner
def _softmax_back(slopes: Array, weights: Array) -> None:
    """Turn the gradient of the weights into that of the scores: `weight * (slope - their weighted mean)`."""
    as_written()
    mean = filled(0, _TILE)
    for at in range(0, slopes.size, _TILE):
        mean = multiply_add(load(slopes, at, _TILE), load(weights, at, _TILE), mean)
    for at in range(0, slopes.size, _TILE):
        store(slopes, at, (load(slopes, at, _TILE) - mean) * load(weights, at, _TILE))
