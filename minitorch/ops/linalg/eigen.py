"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from ... import return_types as results
from ...backend.arrays import Array
from ...core.basics import zeros_like
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.machine.blas import on_one_thread
from ..api import op
from ..elementwise.compare import _where
from ..reduction.sums import _sum
from .lapack import LinAlgError, adjoint, chain, failing_with, offsets, require_factorable
from .solving import _solve

if TYPE_CHECKING:
    from ..._tensor import Tensor

Side: TypeAlias = Literal["L", "U"]

_DIVERGED = "The eigenvalues did not converge. Check the matrix for NaN and infinity."


def _over_gaps(x: Value, values: Value) -> Value:
    """`x[i, j] / (values[j] - values[i])`, with zeros on the diagonal."""
    diagonal = offsets(x) == 0
    return _where(diagonal, 0, x) / _where(diagonal, 1, values[..., None, :] - values[..., None])


def _hermitian_pairs(x: Array, side: Side) -> tuple[Array, ...]:
    with failing_with(_DIVERGED, x):
        return tuple(on_one_thread(np.linalg.eigh, x, side))


def _eigh_vjp(grad: Sequence[Value | None], needs: Sequence[bool], out: Sequence[Value]) -> Sequence[Value | None]:
    (values, vectors), (by_values, by_vectors) = out, grad
    total = zeros_like(vectors) if by_values is None else vectors * by_values[..., None, :]
    if by_vectors is not None:
        turn = chain(adjoint(vectors), by_vectors)
        total = total + chain(vectors, _over_gaps((turn - adjoint(turn)) / 2, values))
    return chain(total, adjoint(vectors)), None


_eigh = Primitive("eigh", _hermitian_pairs, Trait.STACKS, grad_fn="LinalgEighBackward0", vjp=_eigh_vjp)


def _hermitian_values(x: Array, side: Side) -> Array:
    with failing_with(_DIVERGED, x):
        return on_one_thread(np.linalg.eigvalsh, x, side)


_eigvalsh = Primitive(
    "eigvalsh",
    _hermitian_values,
    Trait.STACKS,
    grad_fn="LinalgEighBackward0",
    holomorphic=False,
    x=lambda grad, x, side: _eigh_vjp((grad, None), (), _eigh.several(x, side))[0],
)


def _side(function: str, input: Tensor, UPLO: str) -> str:
    require_factorable(function, input, square=True)
    if UPLO not in ("L", "U", "l", "u"):
        raise RuntimeError(f"{function}() expects UPLO to be 'L' or 'U', but got {UPLO!r}.")
    return UPLO.upper()


@op
def eigh(input: Tensor, UPLO: str = "L") -> results.linalg_eigh:
    """The eigenvalues of a symmetric or Hermitian matrix in ascending order, and its eigenvectors as columns.

    Only the lower ("L") or upper ("U") triangle is read. The sign of each eigenvector is arbitrary, and they
    have a finite gradient only where the eigenvalues are distinct.
    """
    return results.linalg_eigh(*_eigh.several(input, _side("linalg.eigh", input, UPLO)))


@op
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """The eigenvalues alone of `eigh`."""
    return _eigvalsh(input, _side("linalg.eigvalsh", input, UPLO))


def _general_pairs(x: Array) -> tuple[Array, ...]:
    if not np.isfinite(x).all():  # on which cuSOLVER reports an internal error
        raise LinAlgError(_DIVERGED)
    with failing_with(_DIVERGED, x):
        return tuple([part.astype(np.result_type(x.dtype, np.complex64)) for part in on_one_thread(np.linalg.eig, x)])


def _eig_vjp(grad: Sequence[Value | None], needs: Sequence[bool], out: Sequence[Value]) -> Sequence[Value]:
    (values, vectors), (by_values, by_vectors) = out, grad
    middle = zeros_like(vectors) if by_values is None else _where(offsets(vectors) == 0, by_values[..., None, :], 0)
    if by_vectors is not None:  # each has length 1, so the part of its gradient that would stretch it is dropped
        stretch = _sum(vectors.conj() * by_vectors, (vectors.ndim - 2,), True)
        turn = chain(adjoint(vectors), by_vectors - vectors * (stretch + stretch.conj()) / 2)
        middle = middle + _over_gaps(turn, values.conj())
    return [_solve(adjoint(vectors), chain(middle, adjoint(vectors)))]


_eig = Primitive("eig", _general_pairs, Trait.STACKS, grad_fn="LinalgEigBackward0", vjp=_eig_vjp)


@op
def eig(input: Tensor) -> results.linalg_eig:
    """The eigenvalues of any square matrix, in no set order, and its unit eigenvectors as columns. Both are complex.

    The phase of each eigenvector is arbitrary, so the gradient is right only for a loss that does not depend on it.
    """
    require_factorable("linalg.eig", input, square=True)
    return results.linalg_eig(*_eig.several(input))


@op
def eigvals(input: Tensor) -> Tensor:
    """The eigenvalues alone of `eig`."""
    require_factorable("linalg.eigvals", input, square=True)
    return _eig.several(input)[0]
