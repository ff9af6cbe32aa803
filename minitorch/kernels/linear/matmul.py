"""`np.matmul` on the thread pool: a large product is cut into pieces, and BLAS multiplies each on one thread.

BLAS rounds a piece according to its shape. So the cuts depend on the shapes and the machine, and never on how many
threads there are to share the pieces.
"""

from __future__ import annotations

import functools
import itertools
import math
import os

import numpy as np
from numpy import ndarray

from ...backend.arrays import Array, Shape
from ..dispatch import kernel, numba_may_load
from ..machine.blas import on_one_thread
from ..machine.thread_pool import thread_pool

Piece = tuple[range, ...]  # of the result, along each of its axes

_WHEELS_OPENBLAS = np.show_config("dicts").get("Build Dependencies", {}).get("blas", {}).get("name") == "scipy-openblas"

# Costs are counted in multiplications. A small product gets one thread anyway, but MKL shares far smaller ones.
_SMALL, _SMALL_COMPLEX = (2**18, 2**12) if _WHEELS_OPENBLAS else (2**8, 2**8)
_SMALL_DEPTH = 2**13  # terms in one sum
_MEMORY_COST = 8  # of reading or writing an element
_WAKING_COST = 2**22  # of handing a piece to a worker that sleeps

_SIDE = 64  # a product as costly as that of two n by n matrices gets n // 64 pieces
_THINNEST = 8  # rows or columns in a piece
_STACK_WEIGHT = 64  # a cut between two matrices of a stack wastes less than a cut through them all
_CORES = os.cpu_count() or 1


def is_small(x: Array, y: Array) -> bool:
    """Whether `x @ y` can go straight to NumPy."""
    depth: int = x.shape[-1]
    return x.size * y.size <= depth * (_SMALL_COMPLEX if x.dtype.kind == "c" else _SMALL) and depth <= _SMALL_DEPTH


def matmul(x: Array, y: Array, out: Array | None = None) -> Array:
    """`x @ y`, for operands of one dtype that do not overlap `out`."""
    if is_small(x, y) or type(x) is not ndarray:
        small: Array = np.matmul(x, y, out)
        return small
    shape, pieces = _plan(x.shape, y.shape)
    if len(pieces) == 1 or not (numba_may_load() or _threads_worth_waking(x.shape, y.shape, shape) > 1):
        whole: Array = on_one_thread(lambda: np.matmul(x, y, out))
        return whole
    return multiply_pieces(x, y, np.empty(shape, x.dtype) if out is None else out, pieces)


@kernel(numba=".matmul_numba")
def multiply_pieces(x: Array, y: Array, out: Array, pieces: tuple[Piece, ...]) -> Array:
    jobs = []
    for piece in pieces:
        *stack, rows, columns = (slice(span.start, span.stop) for span in piece)
        operands = _part(x, (*stack, rows, slice(None))), _part(y, (*stack, slice(None), columns))
        jobs.append(functools.partial(np.matmul, *operands, out[(*stack, rows, columns)]))
    on_one_thread(thread_pool.run, jobs, _threads_worth_waking(x.shape, y.shape, out.shape))
    return out


def _part(operand: Array, index: tuple[slice, ...]) -> Array:
    """`operand[index]`, but whole along the axes that it is broadcast along."""
    spans = zip(index[-operand.ndim :], operand.shape)
    return operand[tuple([span if length > 1 else slice(None) for span, length in spans])]


def _cost(x: Shape, y: Shape, out: Shape) -> int:
    return math.prod(out) * x[-1] + _MEMORY_COST * sum(map(math.prod, (x, y, out)))


@functools.lru_cache(256)
def _threads_worth_waking(x: Shape, y: Shape, out: Shape) -> int:
    """Without the Numba kernel, every worker is asleep when a product comes."""
    return _cost(x, y, out) // _WAKING_COST


@functools.lru_cache(256)
def _plan(x: Shape, y: Shape) -> tuple[Shape, tuple[Piece, ...]]:
    """The shape of the result, and its pieces. No sum is divided among them."""
    if len(x) == 1 or len(y) == 1:
        return (), ((),)
    shape = (*np.broadcast_shapes(x[:-2], y[:-2]), x[-2], y[-1])
    counts = _grid(shape, min(int(math.cbrt(_cost(x, y, shape))) // _SIDE, _CORES, math.prod(shape)))
    spans = [[range(length * i // n, length * (i + 1) // n) for i in range(n)] for length, n in zip(shape, counts)]
    return shape, tuple(itertools.product(*spans))


def _grid(shape: Shape, most: int) -> list[int]:
    """Into how many spans to cut each axis, for at most `most` pieces. The axis with the longest spans is cut next."""
    stacked, counts = len(shape) - 2, [1] * len(shape)
    weights, thinnest = [_STACK_WEIGHT] * stacked + [1, 1], [1] * stacked + [_THINNEST] * 2
    while axes := [
        axis
        for axis, count in enumerate(counts)
        if math.prod(counts) // count * (count + 1) <= most and shape[axis] // (count + 1) >= thinnest[axis]
    ]:
        counts[max(reversed(axes), key=lambda axis: shape[axis] * weights[axis] / counts[axis])] += 1
    return counts
