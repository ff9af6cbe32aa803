"""Other forms of `inv` and `solve`: those that report a singular matrix, and those for more than two dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .. import return_types as results
from .._tensor import Tensor
from ..ops.api import op
from ..ops.checks import require_all
from ..ops.linalg.elimination import lu_factor_ex, lu_solve
from ..ops.linalg.lapack import LinAlgError, identity, require_factorable
from ..ops.linalg.solving import holds_vectors, inv, solve


@op
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> results.linalg_solve_ex:
    """`(result, info)`: `solve`, except that a singular matrix gives infinities or NaN, and an `info` above 0."""
    require_factorable("linalg.solve_ex", A, square=True)
    packed, pivots, info = lu_factor_ex(A)
    if check_errors:
        require_all(info == 0, "The matrix is singular. linalg.pinv() and linalg.lstsq() accept that.", LinAlgError)
    if left and holds_vectors(A, B):
        return results.linalg_solve_ex(lu_solve(packed, pivots, B[..., None])[..., 0], info)
    return results.linalg_solve_ex(lu_solve(packed, pivots, B, left=left), info)


@op
def inv_ex(A: Tensor, *, check_errors: bool = False) -> results.linalg_inv_ex:
    """`(inverse, info)`: `inv`, except that a singular matrix gives infinities or NaN, and an `info` above 0."""
    require_factorable("linalg.inv_ex", A, square=True)
    return results.linalg_inv_ex(*solve_ex(A, identity(A).expand(A.shape), check_errors=check_errors))


def _as_square(function: str, A: Tensor, split: int) -> Tensor:
    """`A` as the matrix whose rows are numbered by its first `split` dimensions."""
    rows, columns = math.prod(A.shape[:split]), math.prod(A.shape[split:])
    if rows != columns:
        raise RuntimeError(
            f"{function}() needs the first {split} dimensions of shape {tuple(A.shape)} to hold as many elements as "
            f"the others, but they hold {rows} and {columns}."
        )
    return A.reshape(rows, columns)


@op
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    """The tensor that undoes `input` in `tensordot(..., input, ind)`."""
    if not 1 <= ind <= input.ndim:
        raise RuntimeError(f"linalg.tensorinv() needs an ind from 1 to {input.ndim}, but got {ind}.")
    return inv(_as_square("linalg.tensorinv", input, ind)).reshape(input.shape[ind:] + input.shape[:ind])


@op
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """The `X` for which `tensordot(input, X, X.ndim)` is `other`, once any `dims` of `input` are moved to its end."""
    if dims is not None:
        input = input.movedim(dims, list(range(-len(dims), 0)))
    return solve(_as_square("linalg.tensorsolve", input, other.ndim), other.flatten()).reshape(
        input.shape[other.ndim :]
    )
