"""A matrix as a product of simpler ones: Cholesky, QR and singular values."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ... import return_types as results
from ...backend.arrays import Array, filled
from ...core.basics import named, zeros_like
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.machine.blas import on_one_thread
from ..api import op
from ..elementwise.compare import _where
from ..shape.join import _cat
from .lapack import (
    LinAlgError,
    adjoint,
    chain,
    failing_with,
    identity,
    mirrored,
    nothing_like,
    offsets,
    require_factorable,
)
from .solving import _solve_triangular, divided_by_triangle

if TYPE_CHECKING:
    from ..._tensor import Tensor

_INDEFINITE = (
    "cholesky() needs a positive-definite matrix, but this one is not. If only rounding is to blame, add a "
    "small multiple of the identity, or use float64."
)
_DIVERGED = "The singular value decomposition did not converge. Check the matrix for NaN and infinity."


def _lower_factor(x: Array) -> Array:
    with failing_with(_INDEFINITE, x):
        factor = on_one_thread(np.linalg.cholesky, x)
    if np.isnan(factor).any():  # which not every LAPACK counts as a failure
        raise LinAlgError(_INDEFINITE)
    return factor


def _cholesky_vjp(grad: Value, out: Value) -> Value:
    """`L⁻ᴴ S L⁻¹`, where `2S` is the lower triangle of `Lᴴ grad`, mirrored."""
    middle = mirrored(chain(adjoint(out), grad), upper=False) / 2
    return divided_by_triangle(_solve_triangular(adjoint(out), middle, True, False), out, upper=False)


_cholesky = Primitive(
    "cholesky", _lower_factor, Trait.STACKS, grad_fn="LinalgCholeskyExBackward0", holomorphic=False, x=_cholesky_vjp
)


@op
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """The lower triangular `L` for which `L @ L.mH` is `input`, or with `upper`, `L.mH`.

    Only that triangle of `input` is read. Raises `LinAlgError` unless the matrix is positive-definite.
    """
    require_factorable("cholesky", input, square=True)
    return named(adjoint(_cholesky(adjoint(input))), _cholesky.grad_fn) if upper else _cholesky(input)


def _first_failure(x: Array) -> int:
    """The size of the smallest top left corner of the matrix `x` that is not positive-definite, or else 0."""

    def fails(size: int) -> bool:
        try:
            _lower_factor(x[:size, :size])
        except LinAlgError:
            return True
        return False

    return bisect.bisect_left(range(len(x)), True, key=fails) if fails(len(x)) else 0


def _failures_among(x: Array) -> Array:
    try:
        _lower_factor(x)
    except LinAlgError:
        found = [_first_failure(matrix) for matrix in x.reshape(-1, *x.shape[-2:])]
        return np.asarray(found, np.int32, like=x).reshape(x.shape[:-2])
    return filled(x.shape[:-2], 0, x, np.int32)


_failures = Primitive("failures", _failures_among, Trait.STACKS)


@op
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> results.linalg_cholesky_ex:
    """`(L, info)`: `cholesky`, except that a failure is reported in `info`, unless `check_errors` is set.

    `info` is 0 for a positive-definite matrix. For any other it is the size of the smallest top left corner that
    is not, and the factor is NaN.
    """
    require_factorable("cholesky", input, square=True)
    info = _failures(adjoint(input) if upper else input)
    failed = info[..., None, None] > 0
    factor = cholesky(input if check_errors else _where(failed, identity(input), input), upper)
    return results.linalg_cholesky_ex(named(_where(failed, math.nan, factor), _cholesky.grad_fn), info)


def _filled(grad: Sequence[Value | None], out: Sequence[Value]) -> list[Value]:
    """The outputs' gradients, with zeros for the outputs that were not used."""
    return [zeros_like(value) if gradient is None else gradient for gradient, value in zip(grad, out)]


def _tall_qr_gradient(q: Value, r: Value, by_q: Value, by_r: Value) -> Value:
    """`(by_q + Q S) R⁻ᴴ`, where `S` is the Hermitian matrix with the upper triangle of `by_r Rᴴ - Qᴴ by_q`."""
    middle = mirrored(chain(by_r, adjoint(r)) - chain(adjoint(q), by_q), upper=True)
    return divided_by_triangle(by_q + chain(q, (middle + adjoint(middle)) / 2), adjoint(r), upper=False)


def _qr_vjp(grad: Sequence[Value | None], needs: Sequence[bool], out: Sequence[Value]) -> Sequence[Value | None]:
    (q, r), (by_q, by_r) = out, _filled(grad, out)
    rows, columns = r.shape[-2:]
    if rows > columns:
        raise RuntimeError("linalg.qr() of a tall matrix has no gradient with mode='complete'. Use mode='reduced'.")
    if rows == columns:
        return _tall_qr_gradient(q, r, by_q, by_r), None
    # The leading square of a wide matrix decides Q, and the rest of R is Qᴴ times the rest of the matrix.
    by_rest = by_r[..., rows:]
    by_q = by_q + chain(q, r[..., rows:], adjoint(by_rest))
    square = _tall_qr_gradient(q, r[..., :rows], by_q, by_r[..., :rows])
    return _cat(q.ndim - 1, (rows, columns - rows), square, chain(q, by_rest)), None


_qr = Primitive(
    "qr",
    lambda x, mode: tuple(on_one_thread(np.linalg.qr, x, mode)),
    Trait.STACKS,
    grad_fn="LinalgQrBackward0",
    vjp=_qr_vjp,
)


@op
def qr(A: Tensor, mode: str = "reduced") -> results.linalg_qr:
    """`Q` with orthonormal columns and an upper triangular `R`, whose product is `A`.

    `Q` has `min(m, n)` columns in the mode "reduced", is square in "complete", and is left empty in "r".
    """
    require_factorable("linalg.qr", A)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"linalg.qr() has the modes 'reduced', 'complete' and 'r', but got {mode!r}.")
    q, r = _qr.several(A, "reduced" if mode == "r" else mode)
    return results.linalg_qr(nothing_like(q) if mode == "r" else q, r)


def _finite(x: Array) -> Array:
    if not np.isfinite(x).all():  # on which LAPACK may never return
        raise LinAlgError(_DIVERGED)
    return x


def _decomposed(x: Array, full: bool) -> tuple[Array, ...]:
    with failing_with(_DIVERGED, x):
        return tuple(on_one_thread(np.linalg.svd, _finite(x), full))


def _svd_vjp(grad: Sequence[Value | None], needs: Sequence[bool], out: Sequence[Value]) -> Sequence[Value | None]:
    count = out[1].shape[-1]  # further singular vectors are arbitrary, and pass on no gradient
    u, vh, row, column = out[0][..., :count], out[2][..., :count, :], out[1][..., None, :], out[1][..., None]
    by_u, by_s, by_vh = _filled(grad, out)
    by_u, by_vh = by_u[..., :count], by_vh[..., :count, :]
    total = chain(u * by_s[..., None, :], vh)
    if grad[0] is None and grad[2] is None:
        return total, None
    # The vectors turn among themselves, the faster the closer their singular values...
    left, right = chain(adjoint(u), by_u), chain(by_vh, adjoint(vh))
    turn_u, turn_v = left - adjoint(left), adjoint(right) - right
    diagonal = offsets(left) == 0
    gaps = _where(diagonal, _where(row == 0, 1, 2 * row), row * row - column * column)
    total = total + chain(u, _where(diagonal, turn_u, turn_u * row + column * turn_v) / gaps, vh)
    # ...and those on the longer side also turn out of the space that they span.
    if grad[0] is not None and u.shape[-2] > count:
        total = total + chain((by_u - chain(u, left)) / row, vh)
    if grad[2] is not None and vh.shape[-1] > count:
        total = total + chain(u, (by_vh - chain(right, vh)) / column)
    return total, None


_svd = Primitive("svd", _decomposed, Trait.STACKS, grad_fn="LinalgSvdBackward0", vjp=_svd_vjp)


def _singular_values(x: Array) -> Array:
    with failing_with(_DIVERGED, x):
        values: Array = on_one_thread(np.linalg.svd, _finite(x), compute_uv=False)
    return values


def _svdvals_vjp(grad: Value, x: Value) -> Value:
    u, _, vh = _svd.several(x, False)
    return chain(u * grad[..., None, :], vh)


_svdvals = Primitive(
    "svdvals", _singular_values, Trait.STACKS, grad_fn="LinalgSvdBackward0", holomorphic=False, x=_svdvals_vjp
)


def _require_svd(function: str, A: Tensor, driver: str | None) -> None:
    require_factorable(function, A)
    if driver is not None:
        raise RuntimeError(f"{function}() offers no choice of driver, but got {driver!r}. Leave it out.")


@op
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> results.linalg_svd:
    """The singular value decomposition `A = U @ diag(S) @ Vh`, with `S` in descending order.

    `U` and `Vh` are square if `full_matrices`, and otherwise hold `min(m, n)` vectors. The sign of each pair of
    vectors is arbitrary, and they have a finite gradient only where the singular values are distinct.
    """
    _require_svd("linalg.svd", A, driver)
    return results.linalg_svd(*_svd.several(A, full_matrices))


@op
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, in descending order."""
    _require_svd("linalg.svdvals", A, driver)
    return _svdvals(A)
