"""The Levenshtein distance between many pairs of sequences at once, on the CPU."""

import numpy as np

from ...backend.arrays import Array
from ..segments.runs import segment_ids, splits_of, walk

__all__ = ["edit_distances"]


def edit_distances(source: Array, source_splits: Array, target: Array, target_splits: Array) -> Array:
    """The fewest insertions, deletions and replacements that turn each segment of `source` into that of `target`.

    With D[i, j] the distance between the first i items of one and the first j of the other,

        D[i, j] = min(D[i - 1, j] + 1, D[i, j - 1] + 1, D[i - 1, j - 1] + (source[i - 1] != target[j - 1]))

    Row i of every pair's table lies in one vector. The longest sources come first, so those unfinished are a prefix.
    """
    order = np.argsort(-np.diff(source_splits), kind="stable")
    starts, lengths = source_splits[order], np.diff(source_splits)[order]
    splits = splits_of(np.diff(target_splits)[order] + 1)
    total = int(splits[-1])
    pair, column = segment_ids(splits, total), walk(splits, total, np.zeros_like(order))
    # Column 0 faces no item. It reads a neighbour's, and its result is overwritten.
    items = target[walk(splits, total, target_splits[order] - 1)] if len(target) else np.zeros(total, source.dtype)
    # Insertions are a running minimum of D - j. A steep drop before each pair keeps it from crossing over.
    slope = column + pair * (total + len(source))
    row = column.copy()
    for step, unfinished in enumerate(np.searchsorted(-lengths, -np.arange(lengths.max(initial=0))).tolist()):
        end = splits[unfinished]
        differs = source[starts[:unfinished] + step][pair[1:end]] != items[1:end]
        row[1:end] = np.minimum(row[1:end] + 1, row[: end - 1] + differs)
        row[splits[:unfinished]] = step + 1
        row[:end] = np.minimum.accumulate(row[:end] - slope[:end]) + slope[:end]
    distances = np.empty_like(order)
    distances[order] = row[splits[1:] - 1]
    return distances
