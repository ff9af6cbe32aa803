"""`tf.linalg`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minitorch as mt

from ..backend.namespaces import publish
from . import _arranging, _making
from ._convert import alike
from ._spelling import Axes, Dense, Given, Same, passing, spelled

__all__ = [
    "adjoint", "band_part", "cholesky", "cholesky_solve", "cross", "det", "diag", "diag_part", "eig", "eigh", "eigvals",
    "eigvalsh", "einsum", "expm", "eye", "inv", "logdet", "lstsq", "matmul", "matrix_rank", "matrix_transpose",
    "matvec", "norm", "pinv", "qr", "set_diag", "slogdet", "solve", "svd", "tensor_diag", "tensor_diag_part",
    "tensordot", "trace", "triangular_solve",
]  # fmt: skip


def _turned(matrix: mt.Tensor, transpose: bool, adjoint: bool) -> mt.Tensor:
    if transpose and adjoint:
        raise ValueError("A matrix can be transposed or made adjoint, but not both.")
    return matrix.mH if adjoint else matrix.mT if transpose else matrix


@spelled
def matmul(
    a: Same,
    b: Same,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
) -> mt.Tensor:
    """The product of matrices, or of batches of them. The last two arguments are hints that change no result."""
    if min(a.ndim, b.ndim) < 2:
        raise ValueError(f"matmul() needs matrices, but got shapes {tuple(a.shape)} and {tuple(b.shape)}. Use matvec.")
    return mt.matmul(_turned(a, transpose_a, adjoint_a), _turned(b, transpose_b, adjoint_b))


@spelled
def matvec(a: Same, b: Same, transpose_a: bool = False, adjoint_a: bool = False) -> mt.Tensor:
    """The product of a matrix and a vector, or of batches of them."""
    return (_turned(a, transpose_a, adjoint_a) @ b.unsqueeze(-1)).squeeze(-1)


@spelled
def tensordot(a: Same, b: Same, axes: Any) -> mt.Tensor:
    """The sum of products over the last `axes` dimensions of `a` and the first of `b`, or over two lists of axes."""
    return mt.tensordot(a, b, axes if isinstance(axes, int) else [[x] if isinstance(x, int) else x for x in axes])


@spelled
def einsum(equation: str, *inputs: Given) -> mt.Tensor:
    """The sum of products that `equation` spells out, such as "ij,jk->ik"."""
    operands = alike(inputs)
    return mt.einsum(equation, *operands).to(operands[0].dtype)


@spelled
def norm(tensor: Dense, ord: float | str = "euclidean", axis: Axes = None, keepdims: bool | None = None) -> mt.Tensor:
    """The norm of all the elements or of the vectors along one axis, or a matrix norm over two axes."""
    if axis is None or isinstance(axis, int) or len(axis) == 1:
        return mt.linalg.vector_norm(tensor, 2 if ord == "euclidean" else float(ord), axis, bool(keepdims))
    return mt.linalg.matrix_norm(tensor, "fro" if ord == "euclidean" else ord, axis, bool(keepdims))


@spelled
def matrix_transpose(a: Dense, conjugate: bool = False) -> mt.Tensor:
    """The last two dimensions swapped."""
    return _turned(a, not conjugate, conjugate)


@spelled
def diag(diagonal: Dense, *, k: int = 0) -> mt.Tensor:
    """Matrices with the vectors of the last dimension on their `k`-th diagonal."""
    return mt.diag_embed(diagonal, k)


@spelled
def diag_part(input: Dense, *, k: int = 0) -> mt.Tensor:
    """The `k`-th diagonal of each matrix."""
    return input.diagonal(k, -2, -1)


@spelled
def set_diag(input: Same, diagonal: Same, *, k: int = 0) -> mt.Tensor:
    """A copy with another `k`-th diagonal in each matrix."""
    return mt.diagonal_scatter(input, diagonal, k, -2, -1)


@spelled
def trace(x: Dense) -> mt.Tensor:
    """The sum of each matrix's diagonal."""
    return x.diagonal(0, -2, -1).sum(-1, dtype=x.dtype)


@spelled
def band_part(input: Dense, num_lower: int, num_upper: int) -> mt.Tensor:
    """Zeros, except for so many diagonals below and above the main one. A negative number keeps them all."""
    band = input if num_lower < 0 else input.triu(-num_lower)
    return band if num_upper < 0 else band.tril(num_upper)


@spelled
def inv(input: Dense, adjoint: bool = False) -> mt.Tensor:
    """The inverse of each matrix. `tf.inv` is the reciprocal instead."""
    return mt.linalg.inv(_turned(input, False, adjoint))


@spelled
def solve(matrix: Same, rhs: Same, adjoint: bool = False) -> mt.Tensor:
    """The `x` for which `matrix @ x` is `rhs`."""
    return mt.linalg.solve(_turned(matrix, False, adjoint), rhs)


@spelled
def triangular_solve(matrix: Same, rhs: Same, lower: bool = True, adjoint: bool = False) -> mt.Tensor:
    """`solve`, which reads only one triangle of the matrix."""
    return mt.linalg.solve_triangular(_turned(matrix, False, adjoint), rhs, upper=lower == adjoint)


@spelled
def cholesky_solve(chol: Same, rhs: Same) -> mt.Tensor:
    """`solve`, for the matrix whose Cholesky factor is `chol`."""
    return mt.cholesky_solve(rhs, chol.tril())


@spelled
def lstsq(matrix: Same, rhs: Same) -> mt.Tensor:
    """The `x` that brings `matrix @ x` closest to `rhs`."""
    return mt.linalg.lstsq(matrix, rhs)[0]


@spelled
def eigh(tensor: Dense) -> Sequence[mt.Tensor]:
    """The ascending eigenvalues of a Hermitian matrix, read from its lower triangle, and the vectors as columns."""
    return tuple(mt.linalg.eigh(tensor))


@spelled
def eig(tensor: Dense) -> Sequence[mt.Tensor]:
    """The eigenvalues, and the eigenvectors as columns."""
    return tuple(mt.linalg.eig(tensor))


@spelled
def svd(tensor: Dense, full_matrices: bool = False, compute_uv: bool = True) -> Any:
    """`(s, u, v)` with `tensor = u @ diag(s) @ adjoint(v)`, or `s` alone."""
    if not compute_uv:
        return mt.linalg.svdvals(tensor)
    left, values, right = mt.linalg.svd(tensor, full_matrices)
    return values, left, right.mH


@spelled
def qr(input: Dense, full_matrices: bool = False) -> Sequence[mt.Tensor]:
    """An orthonormal and an upper triangular matrix whose product is `input`."""
    return tuple(mt.linalg.qr(input, "complete" if full_matrices else "reduced"))


@spelled
def matrix_rank(a: Dense) -> mt.Tensor:
    """The number of independent rows of each matrix."""
    return mt.linalg.matrix_rank(a).int()


det = passing(mt.linalg.det, input="Dense")
slogdet = passing(mt.linalg.slogdet, input="Dense")
logdet = passing(mt.logdet, matrix="Dense")
cholesky = passing(mt.linalg.cholesky, input="Dense")
eigvalsh = passing(mt.linalg.eigvalsh, tensor="Dense")
eigvals = passing(mt.linalg.eigvals, tensor="Dense")
expm = passing(mt.linalg.matrix_exp, input="Dense")
pinv = passing(mt.linalg.pinv, a="Dense")
adjoint = passing(mt.adjoint, matrix="Dense")
cross = passing(mt.linalg.cross, a="Same", b="Same")
eye = _making.eye
tensor_diag = _arranging.diag
tensor_diag_part = _arranging.diag_part


publish(__name__)
