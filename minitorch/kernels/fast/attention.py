"""Attention for one head and sixteen queries at a time, all within the cache.

The scores are a matrix of (keys, queries), so each query has a lane. The weights are not kept: from each query's
best score and total, the backward pass makes them again.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import types

from ...backend.arrays import Array
from ..attention import Summary, laid_out_like
from .compiling import compiled, for_any_layout
from .lanes import WIDTH, add, exp, larger, load, multiply_add, spread, store, subtract, zeros

_TILE = 2 * WIDTH
_HIDDEN = np.where(np.tri(_TILE, k=-1), -np.inf, 0).astype(np.float32)  # from each query, the keys after it
_LOWEST = np.finfo(np.float32).min
_READ, _WRITTEN = (types.Array(types.float32, 4, "A", readonly=readonly) for readonly in (True, False))
_NO_MASK = np.zeros((0, 0, 0, 0), np.float32)


def _stacked(*arrays: Array) -> list[Array]:
    return [x[(None,) * (4 - x.ndim)] for x in arrays]


def forward(
    query: Array, key: Array, value: Array, mask: Array | None, scale: float, causal: bool, keep: bool
) -> object:
    *heads, queries, size = query.shape
    if key.shape != (*heads, value.shape[-2], size) or value.shape[:-1] != key.shape[:-1]:
        return NotImplemented
    out, figures = laid_out_like(query, (*heads, queries, value.shape[-1])), np.empty((*heads, 2, queries), np.float32)
    mask = None if mask is None else np.broadcast_to(mask, (*heads, queries, key.shape[-2]))
    _forward(*_stacked(query, key, value, _NO_MASK if mask is None else mask, out, figures), scale, causal)
    return out, Summary(figures, mask)


def backward(
    grad: Array,
    needs: Sequence[bool],
    work: Summary,
    query: Array,
    key: Array,
    value: Array,
    scale: float,
    causal: bool,
    out: Array,
) -> object:
    if grad.shape != out.shape:
        return NotImplemented
    grads, mask = [laid_out_like(x, x.shape) for x in (query, key, value)], _NO_MASK if work.mask is None else work.mask
    _backward(*_stacked(query, key, value, mask, out, work.figures, grad, *grads), scale, causal)
    return grads


@compiled
def _room(rows: int, columns: int) -> Array:
    """Zeros, in whole tiles."""
    return np.zeros((-(-rows // _TILE) * _TILE, -(-columns // _TILE) * _TILE), np.float32)


@compiled
def _copy(source: Array, first: int, count: int, factor: float, rows: Array, columns: Array | None) -> None:
    """Put `factor` times some rows of `source` into `rows`, and their transpose into `columns`."""
    for row in range(count):
        line = np.uint64(first + row)
        for i in range(source.shape[1]):
            rows[row, i] = number = source[line, i] * factor
            if columns is not None:
                columns[i, row] = number


@compiled
def _multiply(x: Array, transposed: bool, y: Array, out: Array, rows: int, depth: int, add_to: bool) -> None:
    """`out[:rows] = x[:rows, :depth] @ y[:depth]`, four rows by sixteen columns at a time, summed in registers."""
    width = y.shape[1]
    down, across = (1, x.shape[1]) if transposed else (x.shape[1], 1)
    for top in range(0, rows, 4):
        for left in range(0, width, _TILE):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zeros()
            for k in range(depth):
                a, b, at = load(y, k * width + left), load(y, k * width + left + WIDTH), top * down + k * across
                w0, w1, w2, w3 = spread(x, at), spread(x, at + down), spread(x, at + 2 * down), spread(x, at + 3 * down)
                a0, b0 = multiply_add(w0, a, a0), multiply_add(w0, b, b0)
                a1, b1 = multiply_add(w1, a, a1), multiply_add(w1, b, b1)
                a2, b2 = multiply_add(w2, a, a2), multiply_add(w2, b, b2)
                a3, b3 = multiply_add(w3, a, a3), multiply_add(w3, b, b3)
            for row, a, b in ((top, a0, b0), (top + 1, a1, b1), (top + 2, a2, b2), (top + 3, a3, b3)):
                at = row * width + left
                store(out, at, add(a, load(out, at)) if add_to else a)
                store(out, at + WIDTH, add(b, load(out, at + WIDTH)) if add_to else b)


@compiled
def _hide(scores: Array, mask: Array, outer: int, inner: int, first: int, count: int, seen: int, causal: bool) -> None:
    for query in range(count if mask.size else 0):
        for key in range(seen):
            scores[key, query] += mask[outer, inner, np.uint64(first + query), key]
    for at in range(0, (seen - first) * _TILE if causal else 0, WIDTH):
        store(scores, first * _TILE + at, add(load(scores, first * _TILE + at), load(_HIDDEN, at)))


@for_any_layout(*[_READ] * 4, _WRITTEN, _WRITTEN, types.float32, types.boolean)
def _forward(
    query: Array, key: Array, value: Array, mask: Array, out: Array, figures: Array, scale: float, causal: bool
) -> None:
    queries, size, keys, width, one = query.shape[2], query.shape[3], key.shape[2], value.shape[3], np.float32(1)
    k, v, q, q_columns = _room(keys, size), _room(keys, width), _room(_TILE, size), _room(size, _TILE)
    scores, mixed, notes = _room(keys, _TILE), _room(_TILE, width), _room(2, _TILE)
    for outer, inner in np.ndindex(query.shape[:2]):
        _copy(key[outer, inner], 0, keys, one, k, None)
        _copy(value[outer, inner], 0, keys, one, v, None)
        for first in range(0, queries, _TILE):
            count = min(queries - first, _TILE)
            seen = min(first + _TILE, keys) if causal else keys
            _copy(query[outer, inner], first, count, scale, q, q_columns)
            _multiply(k, False, q_columns, scores, seen, size, False)
            _hide(scores, mask, outer, inner, first, count, seen, causal)
            notes[0, 0] = _LOWEST  # a query may see nothing but -inf
            best = lowest = spread(notes, 0)
            for half in range(0, _TILE, WIDTH):
                best, total = lowest, zeros()
                for at in range(half, seen * _TILE, _TILE):
                    best = larger(load(scores, at), best)
                for at in range(half, seen * _TILE, _TILE):
                    weight = exp(subtract(load(scores, at), best))
                    total = add(total, weight)
                    store(scores, at, weight)
                store(notes, half, best)
                store(notes, _TILE + half, total)
            _multiply(scores, True, v, mixed, count, seen, False)
            for row in range(count):
                line, share = np.uint64(first + row), one / (notes[1, row] or one)
                figures[outer, inner, 0, line], figures[outer, inner, 1, line] = notes[0, row], share
                for i in range(width):
                    out[outer, inner, line, i] = mixed[row, i] * share


@for_any_layout(*[_READ] * 7, *[_WRITTEN] * 3, types.float32, types.boolean)
def _backward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array,
    out: Array,
    figures: Array,
    grad: Array,
    grad_query: Array,
    grad_key: Array,
    grad_value: Array,
    scale: float,
    causal: bool,
) -> None:
    """A score's gradient is its weight times `grad · (value - out)`. The weights' divisor is folded into `grad`."""
    queries, size, keys, width, one = query.shape[2], query.shape[3], key.shape[2], value.shape[3], np.float32(1)
    k, v, q, q_columns = _room(keys, size), _room(keys, width), _room(_TILE, size), _room(size, _TILE)
    weights, slopes, notes = _room(keys, _TILE), _room(keys, _TILE), _room(2, _TILE)
    g, g_columns, for_q = _room(_TILE, width), _room(width, _TILE), _room(_TILE, size)
    for outer, inner in np.ndindex(query.shape[:2]):
        _copy(key[outer, inner], 0, keys, one, k, None)
        _copy(value[outer, inner], 0, keys, one, v, None)
        for_k, for_v = _room(keys, size), _room(keys, width)
        for first in range(0, queries, _TILE):
            count = min(queries - first, _TILE)
            seen = min(first + _TILE, keys) if causal else keys
            _copy(query[outer, inner], first, count, scale, q, q_columns)
            for row in range(count):
                line, baseline = np.uint64(first + row), np.float32(0)
                for i in range(width):
                    g[row, i] = g_columns[i, row] = number = (
                        grad[outer, inner, line, i] * figures[outer, inner, 1, line]
                    )
                    baseline += number * out[outer, inner, line, i]
                notes[0, row], notes[1, row] = figures[outer, inner, 0, line], baseline
            _multiply(k, False, q_columns, weights, seen, size, False)
            _hide(weights, mask, outer, inner, first, count, seen, causal)
            _multiply(v, False, g_columns, slopes, seen, width, False)
            for at in range(0, seen * _TILE, WIDTH):
                weight = exp(subtract(load(weights, at), load(notes, at % _TILE)))
                store(weights, at, weight)
                store(
                    slopes,
                    at,
                    multiply_add(subtract(load(slopes, at), load(notes, _TILE + at % _TILE)), weight, zeros()),
                )
            _multiply(slopes, True, k, for_q, count, seen, False)
            _multiply(slopes, False, q, for_k, seen, count, True)
            _multiply(weights, False, g, for_v, seen, count, True)
            _put(for_q, count, scale, grad_query[outer, inner], first)
        _put(for_k, keys, one, grad_key[outer, inner], 0)
        _put(for_v, keys, one, grad_value[outer, inner], 0)


@compiled
def _put(rows: Array, count: int, factor: float, target: Array, first: int) -> None:
    for row in range(count):
        for i in range(target.shape[1]):
            target[np.uint64(first + row), i] = rows[row, i] * factor
