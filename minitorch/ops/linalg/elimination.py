"""Gaussian elimination: a matrix as `P L U`, a permutation times a lower and an upper triangle."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ... import return_types as results
from ...backend.arrays import Array
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ..api import op
from ..checks import require_all
from .lapack import adjoint, chain, identity, nothing_like, require_factorable, require_matrices, triangle
from .solving import _solve_triangular, divided_by_triangle, require_system

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _swap_rows(matrices: Array, row: int, others: Array) -> None:
    """In each matrix of a stack, exchange `row` with that matrix's row among `others`."""
    each = np.arange(len(matrices), like=matrices)
    matrices[each, others], matrices[:, row] = matrices[:, row].copy(), matrices[each, others]


def _eliminated(x: Array) -> tuple[Array, Array]:
    """`L` below the diagonal and `U` on and above it, and for each row the one that took its place, from 1."""
    *batch, rows, columns = x.shape
    packed = x.copy().reshape(int(np.prod(batch)), rows, columns)
    pivots = np.zeros_like(x, np.int32, shape=(len(packed), min(rows, columns)))
    for k in range(min(rows, columns)):
        candidates = packed[:, k:, k]
        pivots[:, k] = k + (abs(candidates.real) + abs(candidates.imag)).argmax(-1)
        _swap_rows(packed, k, pivots[:, k])
        pivot = packed[:, k, k, None]
        packed[:, k + 1 :, k] /= pivot + (pivot == 0)  # there are only zeros below a zero
        packed[:, k + 1 :, k + 1 :] -= packed[:, k + 1 :, k, None] * packed[:, k, None, k + 1 :]
    return packed.reshape(x.shape), (pivots + 1).reshape(*batch, pivots.shape[1])


def _permutation_matrix(pivots: Array, packed: Array) -> Array:
    *batch, rows, _ = packed.shape
    matrices = np.zeros_like(packed, shape=(int(np.prod(batch)), rows, rows))
    diagonal = np.arange(rows, like=packed)
    matrices[:, diagonal, diagonal] = 1
    for k in reversed(range(pivots.shape[-1])):
        _swap_rows(matrices, k, pivots[..., k].reshape(-1) - 1)
    return matrices.reshape(*batch, rows, rows)


_permutation = Primitive("permutation", _permutation_matrix, Trait.STACKS)


def _elimination_vjp(grad: Sequence[Value], needs: Sequence[bool], out: Sequence[Value]) -> Sequence[Value | None]:
    """`P L⁻ᴴ F U⁻ᴴ`, where `F` is `Lᴴ grad` below the diagonal and `grad Uᴴ` elsewhere.

    The factors of a matrix that is not square are made square with parts of the identity.
    """
    (packed, pivots), by_packed = out, grad[0]
    fit = identity(adjoint(packed))
    lower, upper = triangle(chain(packed, fit), upper=False, strict=True), triangle(chain(fit, packed), upper=True)
    lower, upper = lower + identity(lower), upper + (identity(upper) - chain(fit, adjoint(fit)))
    middle = triangle(chain(adjoint(lower), by_packed), upper=False, strict=True)
    middle = middle + triangle(chain(by_packed, adjoint(upper)), upper=True)
    gradient = divided_by_triangle(_solve_triangular(adjoint(lower), middle, True, True), adjoint(upper), upper=False)
    return (chain(_permutation(pivots, packed), gradient),)


_eliminate = Primitive(
    "eliminate", _eliminated, Trait.STACKS, grad_fn="LinalgLuFactorExBackward0", vjp=_elimination_vjp
)


def _first_zero_on_diagonal(x: Array) -> Array:
    """Its place, counting from 1, or 0 if there is none."""
    is_zero = np.diagonal(x, 0, -2, -1) == 0
    place: Array = ((is_zero.cumsum(-1) == 0).sum(-1) + 1) * is_zero.any(-1)
    return place.astype(np.int32)


_first_zero = Primitive("first_zero", _first_zero_on_diagonal, Trait.STACKS)


@op
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> results.linalg_lu_factor_ex:
    """`(LU, pivots, info)`: `lu_factor`, except that a singular matrix is no error unless `check_errors` is set.

    `info` is the place of the first zero on the diagonal of `U`, counting from 1, or else 0.
    """
    require_factorable("linalg.lu_factor", A)
    if not pivot:
        raise RuntimeError("An LU decomposition without row exchanges is unstable, and not offered. Use pivot=True.")
    packed, pivots = _eliminate.several(A)
    info = _first_zero(packed)
    if check_errors:
        require_all(info == 0, "linalg.lu_factor() found a singular matrix. linalg.lu() and lu_factor_ex() accept it.")
    return results.linalg_lu_factor_ex(packed, pivots, info)


@op
def lu_factor(A: Tensor, *, pivot: bool = True) -> results.linalg_lu_factor:
    """`(LU, pivots)`: the factors of `lu` in the compact form that `lu_solve` takes.

    `LU` holds both triangles. Step `k` exchanged row `k` with row `pivots[k] - 1`.
    """
    return results.linalg_lu_factor(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def _checked_permutation(function: str, packed: Tensor, pivots: Tensor) -> Tensor:
    *batch, rows, columns = packed.shape
    shape = (*batch, min(rows, columns))
    if pivots._array.dtype != np.int32 or pivots.shape != shape:
        raise RuntimeError(
            f"{function}() needs int32 pivots of shape {shape}, but got {pivots.dtype} of shape "
            f"{pivots._array.shape}. Pass what linalg.lu_factor() returned."
        )
    require_all((pivots >= 1) & (pivots <= rows), f"{function}() needs pivots from 1 to {rows}.")
    return _permutation(pivots, packed)


@op
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> results.lu_unpack:
    """`(P, L, U)` from the result of `linalg.lu_factor`. The parts that are not asked for are empty."""
    require_matrices("lu_unpack", LU_data)
    permutation = _checked_permutation("lu_unpack", LU_data, LU_pivots) if unpack_pivots else nothing_like(LU_data)
    if not unpack_data:
        return results.lu_unpack(permutation, nothing_like(LU_data), nothing_like(LU_data))
    size = min(LU_data.shape[-2:])
    lower = triangle(LU_data[..., :size], upper=False, strict=True)
    return results.lu_unpack(permutation, lower + identity(lower), triangle(LU_data[..., :size, :], upper=True))


@op
def lu(A: Tensor, *, pivot: bool = True) -> results.linalg_lu:
    """`(P, L, U)` for which `P @ L @ U` is `A`. `P` permutes rows, and the diagonal of `L` holds ones."""
    return results.linalg_lu(*lu_unpack(*lu_factor_ex(A, pivot=pivot)[:2]))


@op
def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    """`solve(A, B)` for matrices `B`, given `lu_factor(A)`. With `adjoint`, the system is that of `A.mH`."""
    require_system("linalg.lu_solve", LU, B, left)
    permutation = _checked_permutation("linalg.lu_solve", LU, pivots)
    x = B if left else B.mH  # X A = B is Aᴴ Xᴴ = Bᴴ
    if adjoint == left:
        x = chain(permutation, _solve_triangular(LU.mH, _solve_triangular(LU.mH, x, False, False), True, True))
    else:
        x = _solve_triangular(LU, _solve_triangular(LU, chain(permutation.mT, x), False, True), True, False)
    return x if left else x.mH.contiguous()
