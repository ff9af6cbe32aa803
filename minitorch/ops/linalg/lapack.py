"""What the routines of `linalg` share: their checks, their error, and the notation of their vjps."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import on_host
from ...core.primitive import Primitive
from ...core.state import Value
from ..shape.diagonals import _triangle
from ..shape.reshaping import _transpose
from .matrix import _matmul

if TYPE_CHECKING:
    from ..._tensor import Tensor


class LinAlgError(RuntimeError):
    """A matrix is singular or not positive-definite, or its decomposition did not converge."""

    __module__ = "minitorch.linalg"


@contextlib.contextmanager
def failing_with(message: str, x: Array) -> Iterator[None]:
    """Raise `LinAlgError(message)` if a routine fails on `x`. Unless told otherwise, CuPy returns garbage."""
    strict = contextlib.nullcontext() if on_host(x) else importlib.import_module("cupyx").errstate(linalg="raise")
    try:
        with strict:
            yield
    except np.linalg.LinAlgError:
        raise LinAlgError(message) from None


def require_matrices(function: str, input: Tensor, square: bool = False) -> None:
    shape = input._array.shape
    if len(shape) < 2 or (square and shape[-1] != shape[-2]):
        raise RuntimeError(
            f"{function}() needs a {'square ' * square}matrix, or a batch of them, but got shape {shape}."
        )


def require_factorable(function: str, input: Tensor, square: bool = False) -> None:
    """`input` holds matrices in one of the four dtypes that LAPACK has."""
    require_matrices(function, input, square)
    if input._array.dtype.char not in "fdFD":
        raise NotImplementedError(
            f"{function}() needs a float32, float64 or complex tensor, but got {input.dtype}. Convert it with .float()."
        )


def adjoint(x: Value) -> Value:
    """The conjugate transpose, written xᴴ."""
    return _transpose(x, -1, -2).conj()


def chain(first: Value, *others: Value) -> Value:
    """The matrix product of all the arguments."""
    for other in others:
        first = _matmul(first, other)
    return first


def _offsets(x: Array) -> Array:
    rows, columns = (np.arange(size, like=x) for size in x.shape[-2:])
    return columns - rows[:, None]


offsets = Primitive("offsets", _offsets)
"""For each place in a matrix, how far it lies above the diagonal."""

identity = Primitive("identity_like", lambda x: (_offsets(x) == 0).astype(x.dtype))

nothing_like = Primitive("nothing_like", lambda x: np.zeros_like(x, shape=(0,)))
"""The empty vector that stands for a result which was not asked for."""


def triangle(x: Value, upper: bool, strict: bool = False) -> Value:
    """`x` with zeros outside one triangle. A `strict` triangle lacks the diagonal."""
    return _triangle(x, int(strict) if upper else -int(strict), not upper)


def mirrored(x: Value, upper: bool) -> Value:
    """One triangle of `x`, with its adjoint in place of the other."""
    return triangle(x, upper) + adjoint(triangle(x, upper, strict=True))
