"""Attention for one head and sixteen queries at a time, all within the cache.

The scores are a matrix of (keys, queries), so each query has a lane. The weights are not kept: the backward pass
makes them again.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...backend.arrays import Array
from ..attention import Work, by_key, laid_out_like
from .compiling import for_any_layout, inner
from .lanes import WIDTH, add, divide, exp, filled, larger, load, multiply_add, store, subtract, times, zeros
from .products import READ, WRITTEN, in_lanes, multiply
from .threads import forked, parts_for, portion, room_for, shared

_TILE = 2 * WIDTH
_HIDDEN = np.where(np.tri(_TILE, k=-1), -np.inf, 0).astype(np.float32)  # from each query, the keys after it
_LOWEST, _TINY = np.finfo(np.float32).min, np.finfo(np.float32).tiny


def _stacked(*arrays: Array) -> list[Array]:
    return [x if x.ndim == 4 else x[None] for x in arrays]


def _room(query: Array, key: Array, value: Array) -> tuple[int, Array]:
    """The number of parts, and for each three matrices with a column for each query of a tile."""
    parts = parts_for(query.size * key.shape[-2] // WIDTH)
    return parts, room_for(parts, (3, max(*key.shape[-2:], value.shape[-1]), _TILE))


def forward(
    query: Array, key: Array, value: Array, mask: Array | None, scale: float, causal: bool, keep: bool
) -> object:
    *heads, queries, size = query.shape
    if key.shape != (*heads, value.shape[-2], size) or value.shape[:-1] != key.shape[:-1]:
        return NotImplemented
    if not in_lanes(query, key, value):
        return NotImplemented
    out, (parts, room) = laid_out_like(query, (*heads, queries, value.shape[-1])), _room(query, key, value)
    offsets = None if mask is None else by_key(mask, query, key)
    _forward(parts, *_stacked(query, key, value, out), _stacked_mask(offsets), room, np.float32(scale), causal)
    return out, Work([], None, offsets)


def _stacked_mask(mask: Array | None) -> Array | None:
    return mask if mask is None else _stacked(mask)[0]


def backward(
    grad: Array,
    needs: Sequence[bool],
    work: Work,
    query: Array,
    key: Array,
    value: Array,
    scale: float,
    causal: bool,
    out: Array,
) -> object:
    if grad.shape != out.shape or grad.dtype != out.dtype:
        return NotImplemented
    grads, (parts, room) = [laid_out_like(x, x.shape) for x in (query, key, value)], _room(query, key, value)
    if causal and key.shape[-2] > query.shape[-2]:  # no query sees the last keys
        grads[1][...] = grads[2][...] = 0
    arrays = _stacked(query, key, value, grad if in_lanes(grad) else grad.copy(), *grads)
    _backward(parts, *arrays, _stacked_mask(work.mask), room, np.float32(scale), causal)
    return grads


@for_any_layout(READ, WRITTEN)
def _transpose(rows: Array, columns: Array) -> None:
    for i in range(rows.shape[1]):
        for row in range(len(rows)):
            columns[i, row] = rows[row, i]


@inner
def _scores(queries: Array, keys: Array, columns: Array, scores: Array, scale: float) -> None:
    _transpose(queries, columns)
    for at in range(0, queries.shape[1] * _TILE, WIDTH):
        store(columns, at, times(load(columns, at), filled(scale)))
    multiply(keys, columns, scores, False)


@inner
def _add_mask(scores: Array, mask: Array | None, outer: int, head: int, first: int, count: int) -> None:
    if mask is not None:
        for key in range(len(scores)):
            for query in range(count):
                scores[key, query] += mask[outer, head, key, first + query]


@inner
def _softmax(scores: Array, hidden_from: int) -> None:
    """Down each column. From the key `hidden_from` on, each is hidden from one more query."""
    for at in range(hidden_from * _TILE, scores.size, WIDTH):
        store(scores, at, add(load(scores, at), load(_HIDDEN, at - hidden_from * _TILE)))
    for half in range(0, _TILE, WIDTH):
        best, total = filled(_LOWEST), filled(_TINY)  # a query may see nothing but -inf
        for at in range(half, scores.size, _TILE):
            best = larger(load(scores, at), best)
        for at in range(half, scores.size, _TILE):
            weight = exp(subtract(load(scores, at), best))
            total = add(total, weight)
            store(scores, at, weight)
        share = divide(filled(1), total)
        for at in range(half, scores.size, _TILE):
            store(scores, at, times(load(scores, at), share))


@shared
def _forward(
    part: int,
    parts: int,
    query: Array,
    key: Array,
    value: Array,
    out: Array,
    mask: Array | None,
    room: Array,
    scale: float,
    causal: bool,
) -> None:
    if forked(part, parts):
        return
    (batch, heads, queries, _), keys = query.shape, key.shape[2]
    for each in portion(part, parts, batch * heads):
        outer, head = each // heads, each % heads
        for first in range(0, queries, _TILE):
            last = min(first + _TILE, queries)
            seen = min(last, keys) if causal else keys
            weights = room[part, 1, :seen]
            _scores(query[outer, head, first:last], key[outer, head, :seen], room[part, 0], weights, scale)
            _add_mask(weights, mask, outer, head, first, last - first)
            _softmax(weights, first if causal else seen)
            multiply(weights.T[: last - first], value[outer, head], out[outer, head, first:last], False)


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
    room: Array,
    scale: float,
    causal: bool,
) -> None:
    """The last tile comes first, since it sees the most keys."""
    if forked(part, parts):
        return
    (batch, heads, queries, _), keys = query.shape, key.shape[2]
    for each in portion(part, parts, batch * heads):
        outer, head = each // heads, each % heads
        for first in range((queries - 1) // _TILE * _TILE, -1, -_TILE):
            last = min(first + _TILE, queries)
            seen, count = min(last, keys) if causal else keys, last - first
            q, k, g = query[outer, head, first:last], key[outer, head, :seen], grad[outer, head, first:last]
            weights, slopes = room[part, 1, :seen], room[part, 2, :seen]
            _scores(q, k, room[part, 0], weights, scale)
            _add_mask(weights, mask, outer, head, first, count)
            _softmax(weights, first if causal else seen)
            _scores(g, value[outer, head, :seen], room[part, 0], slopes, scale)
            _softmax_back(slopes, weights)
            multiply(slopes.T[:count], k, grad_query[outer, head, first:last], False)
            multiply(slopes[:, :count], q, grad_key[outer, head], last < queries)
            multiply(weights[:, :count], g, grad_value[outer, head], last < queries)


@inner
def _softmax_back(slopes: Array, weights: Array) -> None:
    """Turn the gradient of the weights into that of the scores: `weight * (slope - their weighted mean)`."""
    for half in range(0, _TILE, WIDTH):
        mean = zeros()
        for at in range(half, slopes.size, _TILE):
            mean = multiply_add(load(slopes, at), load(weights, at), mean)
        for at in range(half, slopes.size, _TILE):
            store(slopes, at, times(subtract(load(slopes, at), mean), load(weights, at)))
