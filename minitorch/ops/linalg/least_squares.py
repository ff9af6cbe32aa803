"""Matrices that may lack full rank: the rank, the pseudoinverse, and least squares."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from ... import return_types as results
from ...backend.arrays import Array, Shape
from ...core.basics import named
from ...core.primitive import Primitive
from ...core.state import Value
from ..api import op
from ..reduction.norms import vector_norm
from ..shape.reshaping import _reshape
from .decompositions import _svd, _svdvals
from .lapack import adjoint, chain, mirrored, nothing_like, require_factorable
from .solving import holds_vectors, require_system

if TYPE_CHECKING:
    from ..._tensor import Tensor

Tolerance: TypeAlias = "float | Tensor | None"


def _significant(s: Array, shape: Shape, atol: float | Array | None, rtol: float | Array | None) -> Array:
    """Which of the singular values `s`, of matrices of this shape, count as more than rounding error."""
    absolute, relative = (np.asarray(0.0 if tol is None else tol, like=s)[..., None] for tol in (atol, rtol))
    if rtol is None:
        relative = np.where(absolute > 0, 0, float(np.finfo(s.dtype).eps) * max(shape[-2:]))
    cutoff: Array = np.maximum(absolute, relative * s[..., :1])
    return s > cutoff


def _pseudoinverse(x: Array, atol: float | Array | None, rtol: float | Array | None, hermitian: bool) -> Array:
    u, s, vh = _svd.implementation(mirrored(cast("Value", x), upper=False) if hermitian else x, False)
    reciprocals = np.where(_significant(s, x.shape, atol, rtol), 1 / s, 0)
    return cast("Array", chain(adjoint(vh) * reciprocals[..., None, :], adjoint(u)))


def _pinv_vjp(grad: Value, x: Value, out: Value) -> Value:
    """The inverse's vjp, and a term each for the turning of the column space and the row space."""
    back = adjoint(out)
    columns, rows = chain(adjoint(grad), chain(out, back)), chain(back, chain(out, adjoint(grad)))
    return columns - chain(x, chain(out, columns)) + rows - chain(rows, chain(out, x)) - chain(back, chain(grad, back))


_pinv = Primitive("pinv", _pseudoinverse, grad_fn="LinalgPinvBackward0", holomorphic=False, x=_pinv_vjp)
_rank = Primitive("rank", lambda s, shape, atol, rtol: _significant(s, shape, atol, rtol).sum(-1, np.int64))


@op
def pinv(
    input: Tensor, rcond: Tolerance = None, hermitian: bool = False, *, atol: Tolerance = None, rtol: Tolerance = None
) -> Tensor:
    """The Moore-Penrose pseudoinverse. `rcond` is another name for `rtol`.

    Singular values up to `max(atol, rtol * largest)` count as zero. Unless `atol` is positive, `rtol` defaults
    to `max(m, n)` times the dtype's epsilon. With `hermitian`, only the lower triangle is read.
    """
    require_factorable("linalg.pinv", input, square=hermitian)
    if rcond is not None and rtol is not None:
        raise TypeError("linalg.pinv() got both rcond and rtol, which mean the same. Pass one.")
    return _pinv(input, atol, rtol if rcond is None else rcond, hermitian)


@op
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    """The older spelling of `linalg.pinv`."""
    return pinv(input, rcond)


@op
def matrix_rank(
    input: Tensor, tol: Tolerance = None, hermitian: bool = False, *, atol: Tolerance = None, rtol: Tolerance = None
) -> Tensor:
    """The number of singular values that `pinv` would keep. `tol` means `atol` with an `rtol` of 0."""
    require_factorable("linalg.matrix_rank", input, square=hermitian)
    if tol is not None:
        if atol is not None or rtol is not None:
            raise TypeError("linalg.matrix_rank() takes either tol, or atol and rtol.")
        atol, rtol = tol, 0.0
    return _rank(
        _svdvals(mirrored(input.detach(), upper=False) if hermitian else input.detach()), input._array.shape, atol, rtol
    )


@op
def lstsq(A: Tensor, B: Tensor, rcond: float | None = None, *, driver: str | None = None) -> results.linalg_lstsq:
    """The shortest `X` among those that minimise the squared error of `A @ X = B`, which is `pinv(A, rcond) @ B`.

    `driver` decides only which other results are filled in. "gelsy", the default, gives the rank; "gels" the
    squared residuals of a tall `A`; "gelsd" and "gelss" the rank, the singular values, and the residuals of a
    tall `A` of full rank.
    """
    driver = (driver or "gelsy").lower()
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"linalg.lstsq() has the drivers gels, gelsy, gelsd and gelss, but got {driver!r}.")
    vectors = A.ndim > 1 and holds_vectors(A, B)
    targets = _reshape(B, (*B.shape, 1)) if vectors else B
    require_system("linalg.lstsq", A, targets, square=False)
    solution, values = chain(_pinv(A, None, rcond, False), targets), _svdvals(A.detach())
    rank, (rows, columns) = _rank(values, A._array.shape, None, rcond), A._array.shape[-2:]
    fits = rows > columns and driver != "gelsy" and (driver == "gels" or bool((rank == columns).all()))
    return results.linalg_lstsq(
        named(_reshape(solution, solution._array.shape[:-1]) if vectors else solution, "LinalgLstsqBackward0"),
        vector_norm(chain(A, solution) - targets, dim=-2) ** 2 if fits else nothing_like(values),
        nothing_like(rank) if driver == "gels" else rank,
        values if driver in ("gelsd", "gelss") else nothing_like(values),
    )
