"""`softmax(query @ key.T * scale + mask) @ value` and its gradient, one tile of queries at a time.

A tile's scores fit in the cache, and under a causal mask it skips the keys that none of its queries may see. They
are stored as (..., keys, queries), so that the softmax runs down columns, many at once. The weights
stay undivided: it is cheaper to divide the output by their sums. With dropout, only the weights that are `kept` reach
the values, and the caller makes up for the rest.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, Shape, contiguous
from ...backend.devices import on_host
from ..dispatch import kernel
from ..linear.matmul import matmul
from ..reduction.sums import sum_down

TILE_QUERIES = 64
TILE_SCORES = 2**16


class Residuals(NamedTuple):
    """What the backward pass needs. A Numba kernel keeps only the mask, and finds the weights again."""

    weights: list[Array]  # of each tile, before they are divided by their sums
    sums: Array | None
    mask: Array | None  # `by_key`


def by_key(mask: Array, query: Array, key: Array) -> Array:
    """A copy of the mask, as (..., keys, queries)."""
    return np.broadcast_to(mask.swapaxes(-1, -2).copy(), (*key.shape[:-1], query.shape[-2]))


def _tiles(query: Array, key: Array, causal: bool) -> Iterator[tuple[slice, slice, slice]]:
    """The part of the first dimension, the queries and the keys of each tile. A part's widest tile comes first."""
    batch, *heads, queries, _ = query.shape
    if not on_host(query):  # a GPU does best with everything at once
        yield slice(None), slice(0, queries), slice(None)
        return
    height = TILE_QUERIES if causal else 4 * TILE_QUERIES
    depth = max(TILE_SCORES // (math.prod(heads) * min(height, queries) * key.shape[-2]), 1)
    for first in range(0, batch, depth):
        for start in reversed(range(0, queries, height)):
            stop = min(start + height, queries)
            yield slice(first, first + depth), slice(start, stop), slice(stop if causal else None)


def _pair_up(keys: Array, queries: Array) -> Array:
    """The dot product of every key with every query, as (..., keys, queries)."""
    scores = pool.empty((*keys.shape[:-1], queries.shape[-2]), queries)
    matmul(keys, queries.swapaxes(-1, -2), out=scores)
    return scores


def _dropped(tile: Array, kept: Array | None, part: slice, queries: slice, keys: slice) -> Array:
    if kept is None:
        return tile
    out: Array = np.multiply(tile, kept[part, ..., queries, keys].swapaxes(-1, -2), out=pool.empty(tile.shape, tile))
    return out


def laid_out_like(model: Array, shape: Shape) -> Array:
    """An unfilled array. If `model` is a transposed (batch, time, heads, size), so is this: heads merge for free."""
    if model.ndim == 4 and model.strides[1] < model.strides[2] and model.shape == shape:
        return pool.empty((shape[0], shape[2], shape[1], shape[3]), model).swapaxes(1, 2)
    return pool.empty(shape, model)


@kernel(cuda=".dot_product_cuda")
def lower_scores(scores: Array, diagonal: int | None) -> None:
    """Subtract from (..., keys, queries) each query's best score, so that `exp` cannot overflow.

    Given a `diagonal`, first hide from query i the keys after `diagonal + i`.
    """
    if diagonal is not None:
        late = scores[..., diagonal:, :]
        hidden = np.arange(late.shape[-2], like=scores)[:, None] > np.arange(late.shape[-1], like=scores)
        np.copyto(late, -np.inf, where=hidden)  # adding -inf would let a NaN through
    scores -= np.maximum(scores.max(-2, keepdims=True), np.finfo(scores.dtype).min)  # a query may see nothing but -inf


@kernel(cuda=".dot_product_cuda")
def weigh_gradient(grad_weights: Array, baseline: Array, weights: Array) -> None:
    """Turn the gradient of the weights into that of the scores. `baseline` has an entry for each query."""
    grad_weights -= baseline[..., None, :]
    grad_weights *= weights


def _is_large(query: Array, key: Array, *_: object) -> bool:
    """Whether this is real work, with enough queries to fill a Numba kernel's lanes."""
    return query.size * key.shape[-2] >= 2**19 and query.shape[-2] >= 8 and query.ndim <= 4 and query.dtype.char == "f"


@kernel(numba=".dot_product_numba", when=_is_large)
def forward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    kept: Array | None,
    scale: float,
    causal: bool,
    keep: bool,
) -> tuple[Array, Residuals]:
    """The arrays have the same leading dimensions, at least one, and are not empty. Only `mask` may broadcast."""
    output = laid_out_like(query, (*query.shape[:-1], value.shape[-1]))
    sums, tiles = laid_out_like(query[..., :1], (*query.shape[:-1], 1)), []
    scaled = np.multiply(query, scale, out=laid_out_like(query, query.shape))
    if mask is not None:
        mask = by_key(mask, query, key)
    for part, queries, keys in _tiles(query, key, causal):
        weights = _pair_up(key[part, ..., keys, :], scaled[part, ..., queries, :])
        if mask is not None:
            weights += mask[part, ..., keys, queries]
        lower_scores(weights, queries.start if causal else None)
        np.exp(weights, out=weights)
        sums[part, ..., queries, 0] = sum_down(weights)
        used = _dropped(weights, kept, part, queries, keys)
        matmul(used.swapaxes(-1, -2), value[part, ..., keys, :], out=output[part, ..., queries, :])
        if keep:
            tiles.append(weights)
    np.maximum(sums, 1, out=sums)  # the best key weighs 1, so this changes only the 0 of a query that sees none
    output /= sums
    return output, Residuals(tiles, sums, None)


@kernel(numba=".dot_product_numba", when=lambda grad, needs, residuals, *_: residuals.sums is None)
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
) -> list[Array]:
    """A score's gradient is its weight times `grad · (value - out)`."""
    tiles, sums, mask = residuals
    if sums is None:  # the Numba kernels were switched off after the forward pass
        mask = None if mask is None else mask.swapaxes(-1, -2)
        redone = forward.reference(query, key, value, mask, kept, scale, causal, True)[1]
        return backward.reference(grad, needs, redone, query, key, value, kept, scale, causal, out)
    grad = np.divide(grad, sums, out=laid_out_like(out, out.shape))
    baseline = np.einsum("...i,...i->...", grad, out)
    grad_query, grad_key, grad_value = (laid_out_like(x, x.shape) for x in (query, key, value))
    for (part, queries, keys), weights in zip(_tiles(query, key, causal), tiles):
        grad_tile = grad[part, ..., queries, :]
        grad_scores = _dropped(_pair_up(value[part, ..., keys, :], grad_tile), kept, part, queries, keys)
        weigh_gradient(grad_scores, contiguous(baseline[part, ..., queries]), weights)
        matmul(grad_scores.swapaxes(-1, -2), key[part, ..., keys, :], out=grad_query[part, ..., queries, :])
        first = queries.stop == query.shape[-2]
        _add_product(grad_key[part], grad_scores, query[part, ..., queries, :], first)
        _add_product(grad_value[part], _dropped(weights, kept, part, queries, keys), grad_tile, first)
    grad_query *= scale
    grad_key *= scale
    return [grad_query, grad_key, grad_value]


def _add_product(total: Array, x: Array, y: Array, first: bool) -> None:
    """Add `x @ y` to the first rows of `total`, which holds nothing yet if `first`."""
    rows = total[..., : x.shape[-2], :]
    if first:
        matmul(x, y, out=rows)
        total[..., x.shape[-2] :, :] = 0
    else:
        rows += matmul(x, y, out=laid_out_like(rows, rows.shape))
