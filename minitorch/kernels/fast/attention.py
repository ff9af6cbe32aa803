"""The first half of attention's softmax."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from .compiling import compiled, plain, rounded


def lower_scores(scores: Array, diagonal: int | None) -> object:
    if not plain(scores):
        return NotImplemented
    keys, heads, queries = scores.shape
    peaks = np.full(heads * queries, np.finfo(scores.dtype).min, scores.dtype)
    last_keys = np.arange(heads * queries, dtype=np.int32) % queries + (keys if diagonal is None else diagonal)
    _lower(scores.reshape(keys, len(peaks)), last_keys, peaks, *rounded(scores, -np.inf, 0))
    return None


@compiled
def _lower(scores: Array, last_keys: Array, peaks: Array, hidden: float, seen: float) -> None:
    for key in range(len(scores)):
        row = scores[key]
        for j in range(len(peaks)):
            row[j] = score = row[j] + (hidden if key > last_keys[j] else seen)
            peaks[j] = score if (score > peaks[j]) | (score != score) else peaks[j]
    for key in range(len(scores)):
        row = scores[key]
        for j in range(len(peaks)):
            row[j] -= peaks[j]
