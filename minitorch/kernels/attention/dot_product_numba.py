"""Attention for one head and sixteen queries at a time, all within the cache.

The scores are a matrix of (keys, queries), so each query has a lane. The weights are not kept: the backward pass
makes them again.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...backend.arrays import Array
from ..machine.compiling import as_written, inner
from ..machine.gemm import NO_ROWS, copy
from ..machine.matrices import rows_of, submatrix
from ..machine.parallel import forked, parts_for, portion, room_for, shared
from ..machine.simd import NARROW, exp, filled, in_lanes, larger, load, multiply_add, store, where
from ..machine.small_gemm import multiply
from .dot_product import Residuals, by_key, laid_out_like

_TILE = 16
_HIDDEN = np.tri(_TILE, k=-1, dtype=np.float32)  # from each query, the keys after it
_LOWEST, _TINY = np.finfo(np.float32).min, np.finfo(np.float32).tiny


def _stacked(*arrays: Array) -> list[Array]:
    return [x if x.ndim == 4 else x[None] for x in arrays]


def _room(query: Array, key: Array, value: Array) -> tuple[int, Array]:
    """The number of parts, and for each three matrices with a column for each query of a tile."""
    parts = parts_for(query.size * key.shape[-2] // NARROW)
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
    return out, Residuals([], None, offsets)


def _stacked_mask(mask: Array | None) -> Array | None:
    return mask if mask is None else _stacked(mask)[0]


def backward(
    grad: Array,
    needs: Sequence[bool],
    residuals: Residuals,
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
    _backward(parts, *arrays, _stacked_mask(residuals.mask), room, np.float32(scale), causal)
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
    room: Array,
    scale: float,
    causal: bool,
) -> None:
    as_written()
    if forked(part, parts):
        return
    (batch, heads, queries, size), (_, _, keys, width) = query.shape, value.shape
    columns, zeros = submatrix(room, (part, 0, 0, 0), size, _TILE), submatrix(room, (0, 0, 0, 0), NO_ROWS, 0)
    for each in portion(part, parts, batch * heads):
        outer, head = each // heads, each % heads
        for first in range(0, queries, _TILE):
            count, top, tile = min(queries - first, _TILE), (outer, head, 0, 0), (outer, head, first, 0)
            seen = min(first + count, keys) if causal else keys
            weights = submatrix(room, (part, 1, 0, 0), seen, _TILE)
            _scores(submatrix(query, tile, count, size), submatrix(key, top, seen, size), columns, weights, scale)
            _add_mask(weights, mask, outer, head, first, count)
            _softmax(weights, first if causal else seen)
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
    room: Array,
    scale: float,
    causal: bool,
) -> None:
    """The last tile comes first, since it sees the most keys."""
    as_written()
    if forked(part, parts):
        return
    (batch, heads, queries, size), (_, _, keys, width) = query.shape, value.shape
    columns, zeros = submatrix(room, (part, 0, 0, 0), size, _TILE), submatrix(room, (0, 0, 0, 0), NO_ROWS, 0)
    for each in portion(part, parts, batch * heads):
        outer, head = each // heads, each % heads
        for first in range((queries - 1) // _TILE * _TILE, -1, -_TILE):
            count, top, tile = min(queries - first, _TILE), (outer, head, 0, 0), (outer, head, first, 0)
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
            _softmax_back(slopes, weights)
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
