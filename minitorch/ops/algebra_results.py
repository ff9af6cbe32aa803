"""The named tuples that linear algebra returns. Each class has the name of its operation."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..return_types import _printed

if TYPE_CHECKING:
    from .._tensor import Tensor


class slogdet(NamedTuple):
    """The sign of a determinant, and the logarithm of its size."""

    sign: Tensor
    logabsdet: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_slogdet(slogdet):
    """The same, from `linalg.slogdet`."""


class qr(NamedTuple):
    """A matrix with orthonormal columns, and an upper triangular one."""

    Q: Tensor
    R: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_qr(qr):
    """The same, from `linalg.qr`."""


class linalg_eig(NamedTuple):
    """Eigenvalues, and a column of `eigenvectors` for each."""

    eigenvalues: Tensor
    eigenvectors: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_eigh(linalg_eig):
    """The same, of a Hermitian matrix."""


class svd(NamedTuple):
    """Left singular vectors as columns, singular values, and right singular vectors as columns."""

    U: Tensor
    S: Tensor
    V: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_svd(NamedTuple):
    """Left singular vectors as columns, singular values, and right singular vectors as conjugated rows."""

    U: Tensor
    S: Tensor
    Vh: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_lstsq(NamedTuple):
    """A least-squares solution, and what was learnt on the way to it."""

    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_cholesky_ex(NamedTuple):
    """Cholesky factors, and for each matrix 0, or the size of its first corner that is not positive-definite."""

    L: Tensor
    info: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class triangular_solve(NamedTuple):
    """The solution of a triangular system, and a copy of its matrix."""

    solution: Tensor
    cloned_coefficient: Tensor

    def __repr__(self) -> str:
        return _printed(self)
