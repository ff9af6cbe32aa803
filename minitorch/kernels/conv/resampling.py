"""Linear maps along one dimension, in which each output is a weighted sum of a few inputs.

Average pooling, interpolation and padding with copies all are such maps, one dimension after another.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ...backend import pool
from ...backend.arrays import Array, contiguous
from ...backend.devices import device_of, move, on_host
from ..dispatch import kernel
from ..linear.matmul import matmul
from ..precision import widening

_SPARSEST = 128  # BLAS beats picking rows until a matrix has about this many zeros for each entry


class Resampling:
    """A sparse matrix of `shape`, with `weights[i]` at `(targets[i], sources[i])`. Repeated entries add up."""

    def __init__(self, targets: Array, sources: Array, weights: Array, shape: tuple[int, int]) -> None:
        self.targets, self.sources, self.weights, self.shape = targets, sources, weights, shape

    @classmethod
    def from_taps(cls, positions: Array, weights: Array | float, length: int) -> Resampling:
        """`out[i] = Σ weights[k, i] * x[positions[k, i]]` over the taps `k`, less those that fall outside `x`."""
        inside = (positions >= 0) & (positions < length)
        weights = np.broadcast_to(weights, positions.shape)
        return cls(inside.nonzero()[1], positions[inside], weights[inside], (positions.shape[1], length))

    @functools.cached_property
    def transposed(self) -> Resampling:
        return Resampling(self.sources, self.targets, self.weights, self.shape[::-1])

    def dense(self) -> Array:
        """The matrix with its zeros. It is not kept, because it can be a hundred times the size of the rest."""
        places = self.targets * self.shape[1] + self.sources
        return np.bincount(places, self.weights, math.prod(self.shape)).reshape(self.shape)

    @functools.cached_property
    def by_target(self) -> tuple[Array, Array, Array]:
        """The compressed sparse rows: where each target's entries start, their sources, and their float32 weights."""
        order = np.argsort(self.targets, kind="stable")
        splits = np.searchsorted(self.targets[order], np.arange(self.shape[0] + 1))
        return splits, self.sources[order], self.weights[order].astype(np.float32)

    @functools.cached_property
    def rounds(self) -> list[Array]:
        """The entries, dealt into as few rounds as leave no target twice in one."""
        order = np.argsort(self.targets, kind="stable")
        turns = np.arange(len(order)) - np.searchsorted(self.targets[order], self.targets[order])
        return np.split(order[np.argsort(turns, kind="stable")], np.bincount(turns).cumsum()[:-1])


@widening
def resample(x: Array, axis: int, matrix: Resampling) -> Array:
    """Multiply each line of `x` along `axis` by `matrix`."""
    shape = (*x.shape[:axis], matrix.shape[0], *x.shape[axis + 1 :])
    lines = x.reshape(math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))
    return resample_lines(lines, matrix).reshape(shape)


@kernel(
    numba=".resampling_numba", when=lambda x, matrix: x.size >= 2**15 and min(matrix.shape) > 0 and x.dtype.char == "f"
)
def resample_lines(lines: Array, matrix: Resampling) -> Array:
    """`matrix @ lines`, for a stack of matrices."""
    out = pool.empty((len(lines), matrix.shape[0], lines.shape[2]), lines)
    dense_enough = math.prod(matrix.shape) <= min(_SPARSEST * len(matrix.weights), 2**20)
    if not (on_host(lines) and lines.dtype.kind == "f" and dense_enough and _by_product(lines, matrix, out)):
        _by_rounds(lines, matrix, out)
    return out


def _by_product(lines: Array, matrix: Resampling, out: Array) -> bool:
    """Try the dense matrix. Its zeros would spread an infinity or a NaN along the line, and then this fails."""
    dense = matrix.dense().astype(lines.dtype)
    with np.errstate(all="ignore"):
        if lines.shape[2] == 1:
            matmul(lines[..., 0], dense.T, out=out[..., 0])
        else:
            matmul(dense, contiguous(lines), out=out)
    return bool(np.isfinite(out).all())


def _by_rounds(lines: Array, matrix: Resampling, out: Array) -> None:
    place, rows = device_of(lines), contiguous(lines.swapaxes(0, 1))
    total = np.zeros_like(rows, shape=(matrix.shape[0], *rows.shape[1:]))
    for entries in matrix.rounds:
        terms = rows[move(matrix.sources[entries], place)]
        terms *= move(matrix.weights[entries, None, None].astype(rows.dtype), place)
        total[... if len(entries) == len(total) else move(matrix.targets[entries], place)] += terms
    out[...] = total.swapaxes(0, 1)
