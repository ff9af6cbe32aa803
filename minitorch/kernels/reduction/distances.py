"""The distance from each row of one matrix to each of another, a block of pairs at a time.

All the differences at once would take rows x rows x columns of memory.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...backend.arrays import Array

_BLOCK = 2**17  # differences held at once


def _differences(a: Array, b: Array) -> Iterator[tuple[slice, Array]]:
    """Some rows of `a`, and their differences from every row of `b`."""
    step = max(_BLOCK // max(math.prod(np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:]), 1), 1)
    for start in range(0, a.shape[-2] or 1, step):
        rows = slice(start, start + step)
        yield rows, a[..., rows, None, :] - b[..., None, :, :]


def distances(a: Array, b: Array, p: float) -> Array:
    """out[..., i, j] is the norm of order `p` of a[..., i, :] - b[..., j, :]."""
    return np.concatenate([np.linalg.norm(block, p, -1) for _, block in _differences(a, b)], -2)


def distances_backward(grad: Array, a: Array, b: Array, p: float, out: Array) -> tuple[Array, Array]:
    """The slope of a norm along a difference d is sign(d) (|d| / norm)^(p - 1), and is taken as 0 where d is."""
    by_a, by_b = [], np.zeros_like(b, shape=out.shape[:-2] + b.shape[-2:])
    for rows, block in _differences(a, b):
        norms = out[..., rows, :, None]
        if p == 2:
            slopes = block / np.where(norms == 0, 1, norms)
        elif p in (0, 1):
            slopes = (block > 0).astype(block.dtype) - (block < 0) if p else np.zeros_like(block)
        else:
            sizes = abs(block) == norms if p == math.inf else (abs(block) / norms) ** (p - 1)
            slopes = np.where(block == 0, 0, np.sign(block) * sizes)
        slopes *= grad[..., rows, :, None]
        by_a.append(slopes.sum(-2))
        by_b -= slopes.sum(-3)
    return np.concatenate(by_a, -2), by_b
