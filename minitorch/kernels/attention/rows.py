"""Attention within rows of unequal length. The arrays are (values, heads, size), and splits cut them into rows.

The queries of row i see only the keys of row i. Rows of equal lengths make a dense batch, so nothing is padded.
Dropout's flags lie end to end in `kept`: a block of (heads, queries, keys) for each row.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...backend.arrays import Array, filled
from ...backend.devices import CPU, move
from ..dispatch import kernel
from ..segments.runs import splits_of
from ..segments.stacks import alike, places
from . import dot_product
from .dot_product import Residuals


class Batch(NamedTuple):
    """Some rows of equal lengths: where their queries, their keys and their flags are."""

    queries: Array | slice
    keys: Array | slice
    pairs: Array | slice | None
    shape: tuple[int, int, int, int]  # (rows, heads, queries, keys)


def batches(query_splits: Array, key_splits: Array, heads: int, with_pairs: bool) -> Iterator[Batch]:
    """The rows that have both queries and keys."""
    query_splits, key_splits = move(query_splits, CPU), move(key_splits, CPU)
    queries, keys = np.diff(query_splits), np.diff(key_splits)
    pair_splits = splits_of(heads * queries * keys)
    for rows, (height, width) in alike(queries, keys):
        pairs = places(pair_splits, rows) if with_pairs else None
        yield Batch(places(query_splits, rows), places(key_splits, rows), pairs, (len(rows), heads, height, width))


def _stacked(x: Array, rows: Array | slice, batch: Batch) -> Array:
    """As (rows, heads, length, size)."""
    return x[rows].reshape(batch.shape[0], -1, *x.shape[1:]).swapaxes(1, 2)


def _unstacked(stack: Array) -> Array:
    return stack.swapaxes(1, 2).reshape(-1, stack.shape[1], stack.shape[3])


def _inputs(batch: Batch, query: Array, key: Array, value: Array) -> tuple[Array, Array, Array]:
    return _stacked(query, batch.queries, batch), _stacked(key, batch.keys, batch), _stacked(value, batch.keys, batch)


def _flags(kept: Array | None, batch: Batch) -> Array | None:
    return None if kept is None else kept[batch.pairs].reshape(batch.shape)


@kernel(numba=".dot_product_numba", when=lambda query, key, *_: query.size + key.size >= 2**13)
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
) -> tuple[Array, list[Residuals] | None]:
    """A query in a row without keys gets zeros. The Numba kernel leaves no residuals."""
    out, residuals = filled((*query.shape[:2], value.shape[2]), 0, query), []
    for batch in batches(query_splits, key_splits, query.shape[1], kept is not None):
        inputs = _inputs(batch, query, key, value)
        stack, left = dot_product.forward.reference(*inputs, None, _flags(kept, batch), scale, causal, keep)
        out[batch.queries] = _unstacked(stack)
        residuals.append(left)
    return out, residuals


@kernel(numba=".dot_product_numba", when=lambda grad, needs, residuals, *_: residuals is None)
def backward_rows(
    grad: Array,
    needs: Sequence[bool],
    residuals: list[Residuals] | None,
    query: Array,
    key: Array,
    value: Array,
    kept: Array | None,
    query_splits: Array,
    key_splits: Array,
    scale: float,
    causal: bool,
    out: Array,
) -> list[Array]:
    grads = [filled(x.shape, 0, x) for x in (query, key, value)]
    for number, batch in enumerate(batches(query_splits, key_splits, query.shape[1], kept is not None)):
        left = Residuals([], None, None) if residuals is None else residuals[number]
        seed, stack = _stacked(grad, batch.queries, batch), _stacked(out, batch.queries, batch)
        inputs = *_inputs(batch, query, key, value), _flags(kept, batch)
        parts = dot_product.backward.reference(seed, needs, left, *inputs, scale, causal, stack)
        for total, rows, part in zip(grads, (batch.queries, batch.keys, batch.keys), parts):
            total[rows] = _unstacked(part)
    return grads
