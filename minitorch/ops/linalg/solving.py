"""Inverses, and systems of linear equations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...core.basics import named
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.machine.blas import on_one_thread
from ..api import op
from ..checks import require_same_dtype
from ..shape.reshaping import _reshape, _transpose
from .lapack import adjoint, chain, failing_with, identity, require_factorable, triangle
from .matrix import _matmul, batch_shape

if TYPE_CHECKING:
    from ..._tensor import Tensor

_SINGULAR = "The matrix is singular, so it has no inverse. linalg.pinv() and linalg.lstsq() accept such matrices."


def _inverted(x: Array) -> Array:
    with failing_with(_SINGULAR, x):
        return on_one_thread(np.linalg.inv, x)


_inv = Primitive(
    "inv",
    _inverted,
    Trait.STACKS,
    grad_fn="LinalgInvExBackward0",
    holomorphic=False,
    x=lambda grad, out: -chain(adjoint(out), grad, adjoint(out)),
)


@op
def inv(A: Tensor) -> Tensor:
    """The inverse of each square matrix. Raises `LinAlgError` if one is singular."""
    require_factorable("linalg.inv", A, square=True)
    return _inv(A)


def _solved(a: Array, b: Array) -> Array:
    batch = batch_shape("linalg.solve", a.shape, b.shape)
    if batch and a.ndim == 2 and b.size:  # factor the one matrix once, with every right-hand side as a column
        columns = np.moveaxis(b, -2, 0)
        return np.moveaxis(_solved(a, columns.reshape(len(a), -1)).reshape(columns.shape), 0, -2)
    with failing_with(_SINGULAR, a):
        return on_one_thread(
            np.linalg.solve, np.broadcast_to(a, batch + a.shape[-2:]), np.broadcast_to(b, batch + b.shape[-2:])
        )


def _solve_vjp(grad: Value, needs: Sequence[bool], a: Value, out: Value) -> Sequence[Value | None]:
    gradient = _solve(adjoint(a), grad)
    return -chain(gradient, adjoint(out)) if needs[0] else None, gradient


_solve: Primitive = Primitive("solve", _solved, grad_fn="LinalgSolveExBackward0", vjp=_solve_vjp)


def holds_vectors(A: Tensor, B: Tensor) -> bool:
    """Whether `B` is one vector, or one vector for each matrix of `A`."""
    return B.ndim == 1 or B._array.shape == A._array.shape[:-1]


def require_system(function: str, A: Tensor, B: Tensor, left: bool = True, square: bool = True) -> None:
    """`A @ X = B`, or if not `left` then `X @ A = B`, is an equation between matrices."""
    require_factorable(function, A, square)
    require_factorable(function, B)
    require_same_dtype(function, A, B)
    batch_shape(function, A._array.shape, B._array.shape)
    axis, lines = (-2, "rows") if left else (-1, "columns")
    if A.shape[axis] != B.shape[axis]:
        raise RuntimeError(
            f"{function}() needs both sides to have equally many {lines}, but got shapes {A._array.shape} and "
            f"{B._array.shape}."
        )


@op
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """The `X` for which `A @ X = B`, or `X @ A = B` if not `left`. Raises `LinAlgError` if `A` is singular.

    `B` holds vectors if it is 1-D or has the shape `A.shape[:-1]`, and otherwise matrices.
    """
    if left and A.ndim > 1 and holds_vectors(A, B):
        columns = _reshape(B, (*B.shape, 1))
        require_system("linalg.solve", A, columns)
        solution = _solve(A, columns)
        return _reshape.named(_solve.grad_fn)(solution, solution._array.shape[:-1])
    require_system("linalg.solve", A, B, left)
    return _solve(A, B) if left else named(adjoint(_solve(adjoint(A), adjoint(B))).contiguous(), _solve.grad_fn)


def _substitute(a: Array, x: Array, upper: bool, unit: bool) -> None:
    """Overwrite `x` with `a⁻¹ x`: solve for one half of the unknowns, and take it out of the other half."""
    half = a.shape[-1] // 2
    if half:
        first, second = (slice(half, None), slice(half)) if upper else (slice(half), slice(half, None))
        _substitute(a[..., first, first], x[..., first, :], upper, unit)
        x[..., second, :] -= _matmul(a[..., second, first], x[..., first, :])
        _substitute(a[..., second, second], x[..., second, :], upper, unit)
    elif x.size and not unit:
        x /= a


def _substituted(a: Array, b: Array, upper: bool, unit: bool) -> Array:
    x = np.broadcast_to(b, batch_shape("linalg.solve_triangular", a.shape, b.shape) + b.shape[-2:]).copy()
    _substitute(a, x, upper, unit)
    return x


def _triangular_vjp(
    grad: Value, needs: Sequence[bool], a: Value, upper: bool, unit: bool, out: Value
) -> Sequence[Value | None]:
    gradient = _solve_triangular(adjoint(a), grad, not upper, unit)
    return triangle(-chain(gradient, adjoint(out)), upper, strict=unit) if needs[0] else None, gradient, None, None


_solve_triangular: Primitive = Primitive(
    "solve_triangular", _substituted, grad_fn="LinalgSolveTriangularBackward0", vjp=_triangular_vjp
)


def divided_by_triangle(b: Value, a: Value, upper: bool, unit: bool = False) -> Value:
    """`b a⁻¹` for a triangular `a`."""
    return _transpose(_solve_triangular(_transpose(a, -1, -2), _transpose(b, -1, -2), not upper, unit), -1, -2)


@op
def solve_triangular(A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Tensor:
    """`solve` for a triangular `A`, whose other triangle is not read. A zero on its diagonal gives infinities.

    With `unitriangular`, the diagonal is taken to hold ones.
    """
    require_system("linalg.solve_triangular", A, B, left)
    if left:
        return _solve_triangular(A, B, upper, unitriangular)
    return named(divided_by_triangle(B, A, upper, unitriangular), _solve_triangular.grad_fn)


def _cholesky_solve_vjp(grad: Value, needs: Sequence[bool], lower: Value, out: Value) -> Sequence[Value | None]:
    """That of `solve(L Lᴴ, B)`. As in PyTorch, the zeros above the diagonal of `L` get a gradient too."""
    gradient = _cholesky_solve(lower, grad)
    outer = chain(gradient, adjoint(out))
    return -chain(outer + adjoint(outer), lower) if needs[0] else None, gradient


_cholesky_solve: Primitive = Primitive(
    "cholesky_solve",
    lambda lower, b: _solve_triangular(adjoint(lower), _solve_triangular(lower, b, False, False), True, False),
    vjp=_cholesky_solve_vjp,
)


@op
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """The `X` for which `A @ X = input`, given the Cholesky factor `input2` of `A`."""
    require_system("cholesky_solve", input2, input)
    return _cholesky_solve(adjoint(input2) if upper else input2, input)


@op
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `input`."""
    require_factorable("cholesky_inverse", input, square=True)
    return named(cholesky_solve(identity(input), input, upper), "CholeskyInverseBackward0")


@op
def inverse(input: Tensor) -> Tensor:
    """The older spelling of `linalg.inv`."""
    return inv(input)
