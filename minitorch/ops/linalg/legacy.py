"""The decompositions as they were spelled before `linalg`, with other arguments and results."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ... import return_types as results
from ...core import basics
from ..api import op
from . import decompositions, elimination
from .lapack import adjoint
from .solving import require_system, solve_triangular

if TYPE_CHECKING:
    from ..._tensor import Tensor


@op
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> results.svd:
    """`(U, S, V)`, where `input` is `U @ diag(S) @ V.mH`. Note that `linalg.svd` gives `V.mH` for `V`.

    With `some`, `U` and `V` hold `min(m, n)` vectors. Without `compute_uv`, they are squares of zeros.
    """
    if compute_uv:
        u, s, vh = decompositions.svd(input, not some)
        return results.svd(u, s, adjoint(vh))
    s = decompositions.svdvals(input)
    *batch, rows, columns = input.shape
    return results.svd(input.new_zeros(*batch, rows, rows), s, input.new_zeros(*batch, columns, columns))


@op
def qr(input: Tensor, some: bool = True) -> results.qr:
    """`linalg.qr`, in the mode "reduced" if `some`, and otherwise "complete"."""
    return results.qr(*decompositions.qr(input, "reduced" if some else "complete"))


@op
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> results.triangular_solve:
    """`linalg.solve_triangular(A, input)`, for the transpose of `A` if asked, and a copy of `A`."""
    require_system("triangular_solve", A, input)
    matrix = A.transpose(-1, -2) if transpose else A
    solution = solve_triangular(matrix, input, upper=upper != transpose, unitriangular=unitriangular)
    return results.triangular_solve(solution, basics.copy(A.expand(*solution.shape[:-2], -1, -1), "C"))


@op
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    """`linalg.lu_factor`, and with `get_infos` the `info` of `lu_factor_ex` too. Note that `linalg.lu` differs."""
    return tuple(elimination.lu_factor_ex(A, pivot=pivot)[: 2 + get_infos])


@op
def lu_solve(b: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    """`linalg.lu_solve`, with the right-hand side first."""
    return elimination.lu_solve(LU_data, LU_pivots, b)
