"""The plain arithmetic of attention's softmax, one matrix of (keys, queries) at a time."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from .compiling import alike, compiled, plain, rounded


def lower_scores(scores: Array, diagonal: int | None) -> object:
    if not plain(scores) or not scores.size:
        return NotImplemented
    keys, queries = scores.shape[-2:]
    peaks, numbers = np.empty(queries, scores.dtype), rounded(scores, -np.inf, 0, np.finfo(scores.dtype).min)
    _lower(scores.reshape(-1, keys, queries), keys if diagonal is None else diagonal, peaks, *numbers)
    return None


def weigh_gradient(grad_weights: Array, baseline: Array, weights: Array) -> object:
    *heads, keys, queries = weights.shape
    if not (alike(grad_weights, weights) and plain(weights, baseline)) or baseline.shape != (*heads, queries):
        return NotImplemented
    _weigh(grad_weights.reshape(-1, keys, queries), baseline.reshape(-1, queries), weights.reshape(-1, keys, queries))
    return None


@compiled
def _lower(scores: Array, diagonal: int, peaks: Array, hidden: float, seen: float, least: float) -> None:
    heads, keys, queries = scores.shape
    for head in range(heads):
        for j in range(queries):
            peaks[j] = least
        for key in range(keys):
            first = np.int32(key - diagonal)  # the first query that sees this key
            for j in range(queries):
                scores[head, key, j] = score = scores[head, key, j] + (hidden if np.int32(j) < first else seen)
                peaks[j] = np.maximum(peaks[j], score)
        for key in range(keys):
            for j in range(queries):
                scores[head, key, j] -= peaks[j]


@compiled
def _weigh(grads: Array, baseline: Array, weights: Array) -> None:
    heads, keys, queries = grads.shape
    for head in range(heads):
        for key in range(keys):
            for j in range(queries):
                grads[head, key, j] = (grads[head, key, j] - baseline[head, j]) * weights[head, key, j]
