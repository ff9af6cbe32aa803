"""The functions whose arguments differ here from those of their namesakes at the top level."""

from __future__ import annotations

from .. import return_types as results
from .._tensor import Tensor
from ..ops.api import op
from ..ops.checks import require_inexact, require_same_dtype
from ..ops.linalg import determinants, products
from ..ops.shape import diagonals


@op
def det(A: Tensor) -> Tensor:
    """The determinant of each square matrix. Its gradient is finite at singular matrices too."""
    return determinants.det(A)


@op
def slogdet(A: Tensor) -> results.linalg_slogdet:
    """`(sign, logabsdet)`, where the determinant is `sign * exp(logabsdet)`."""
    return results.linalg_slogdet(*determinants.slogdet(A))


@op
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross product of the 3-vectors along `dim`."""
    return products.cross(input, other, dim)


@op
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """A view of the diagonal of each matrix in a batch."""
    return diagonals.diagonal(A, offset, dim1, dim2)


@op
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """`sum(conj(x) * y)` along `dim`, after broadcasting."""
    require_inexact(x, "linalg.vecdot")
    require_same_dtype("linalg.vecdot", x, y)
    return (x.conj() * y).sum(dim)


@op
def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The Vandermonde matrix of each vector: the columns `1, x, x², ...`, of which there are `N` or else `len(x)`."""
    if x._array.dtype.kind == "b" or (x.is_floating_point() and x.dtype.itemsize < 4):
        raise RuntimeError(f"linalg.vander() needs integers or full-size floats, but got {x.dtype}. Use .float().")
    x = x if x.ndim else x.unsqueeze(0)
    if (count := x.shape[-1] if N is None else N) < 2:
        raise RuntimeError(f"linalg.vander() needs N of at least 2, but got {count}.")
    return products.powers(x, count)
