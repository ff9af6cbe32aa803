"""Long products of matrices: chains, powers and the exponential."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array
from ...backend.promotion import promote_types
from ...core import basics
from ...core.basics import named
from ...core.primitive import Primitive, Trait
from ..api import op
from ..checks import integer, require_inexact
from ..elementwise.compare import _where
from ..operands import as_dtype
from .lapack import identity, require_matrices
from .matrix import matmul
from .solving import inv

if TYPE_CHECKING:
    from ..._tensor import Tensor


@op
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of two or more matrices, in the order that costs least. The first and last may be vectors."""
    shapes = [tensor._array.shape for tensor in tensors]
    if len(shapes) < 2 or {len(shapes[0]), len(shapes[-1])} - {1, 2} or any(len(shape) != 2 for shape in shapes[1:-1]):
        raise RuntimeError(
            f"linalg.multi_dot() needs two or more matrices, of which the first and last may be vectors, but got "
            f"shapes {shapes}."
        )
    sizes = [(1, *shapes[0])[-2], *(shape[0] for shape in shapes[1:]), (*shapes[-1], 1)[1]]

    @functools.cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The fewest multiplications for `tensors[start:stop]`, and where to cut it for that."""
        costs = (
            (cheapest(start, cut)[0] + cheapest(cut, stop)[0] + sizes[start] * sizes[cut] * sizes[stop], cut)
            for cut in range(start + 1, stop)
        )
        return min(costs, default=(0, start))

    return _multiplied(tensors, 0, len(tensors), cheapest)


def _multiplied(
    tensors: Sequence[Tensor], start: int, stop: int, plan: Callable[[int, int], tuple[int, int]]
) -> Tensor:
    if stop - start == 1:
        return tensors[start]
    _, cut = plan(start, stop)
    return matmul(_multiplied(tensors, start, cut, plan), _multiplied(tensors, cut, stop, plan))


@op
def matrix_power(input: Tensor, n: int) -> Tensor:
    """A square matrix multiplied by itself `n` times, by repeated squaring. A negative `n` takes the inverse."""
    require_matrices("matrix_power", input, square=True)
    n = integer(n, "n")
    if n < 0:
        return matrix_power(inv(input), -n)
    if n == 0:  # selecting nothing from `input` keeps the result in the graph
        return _where(basics.zeros_like(input) != 0, input, identity(input))
    if n == 1:
        return basics.copy(input, "C")
    half = input if n < 4 else matrix_power(input, n // 2)
    return matmul(matmul(half, half), input) if n % 2 else matmul(half, half)


def _count_halvings(x: Array) -> Array:
    """How often each matrix must be halved before its elements' sizes add up to at most 1/4 in every row."""
    size = np.abs(x).sum(-1, keepdims=True).max(-2, keepdims=True)
    return np.where(np.isfinite(size), np.ceil(np.log2(np.maximum(4 * size, 1))), 0)


_halvings = Primitive("halvings", _count_halvings, Trait.STACKS)
_TERMS = 12  # of the series, after which its remainder at 1/4 is below float64's rounding error


@op
def matrix_exp(input: Tensor) -> Tensor:
    """The matrix exponential `I + A + A²/2! + ...`. The series is summed for `A / 2ᵏ`, and squared `k` times."""
    require_matrices("matrix_exp", input, square=True)
    require_inexact(input, "matrix_exp")
    if not input._array.size:
        return basics.copy(input, "C")
    wide = as_dtype(input, promote_types(input.dtype, dtypes.float64))  # each squaring doubles the error
    halvings = _halvings(wide)
    small = wide * 0.5**halvings
    result = one = identity(wide)
    for term in range(_TERMS, 0, -1):
        result = one + matmul(small, result) / term
    for done in range(int(halvings.max())):
        result = _where(halvings > done, matmul(result, result), result)
    return named(as_dtype(result, input.dtype), "LinalgMatrixExpBackward0")
