"""The named tuples that operations with several results return. Each class has the name of its operation."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .backend.namespaces import publish
from .backend.spelling import qualified

if TYPE_CHECKING:
    from ._tensor import Tensor

__all__ = [
    "aminmax", "cummax", "cummin", "histogram", "histogramdd", "kthvalue", "linalg_cholesky_ex", "linalg_eig",
    "linalg_eigh", "linalg_inv_ex", "linalg_lstsq", "linalg_lu", "linalg_lu_factor", "linalg_lu_factor_ex", "linalg_qr",
    "linalg_slogdet", "linalg_solve_ex", "linalg_svd", "lu_unpack", "max", "median", "min", "mode", "nanmedian", "qr",
    "slogdet", "sort", "svd", "topk", "triangular_solve",
]  # fmt: skip


def _printed(results: NamedTuple) -> str:
    fields = ",\n".join(f"{name}={value!r}" for name, value in results._asdict().items())
    return qualified(f"return_types.{type(results).__name__}(\n{fields})")


class Selection(NamedTuple):
    """Elements chosen along a dimension, and their positions in it."""

    values: Tensor
    indices: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class max(Selection):
    """The largest elements, and their positions."""


class min(Selection):
    """The smallest elements, and their positions."""


class cummax(Selection):
    """The largest elements so far, and their positions."""


class cummin(Selection):
    """The smallest elements so far, and their positions."""


class sort(Selection):
    """The elements in order, and their positions."""


class topk(Selection):
    """The first k elements in order, and their positions."""


class kthvalue(Selection):
    """The kth smallest elements, and their positions."""


class median(Selection):
    """The middle elements, and their positions."""


class nanmedian(Selection):
    """The middle elements apart from NaNs, and their positions."""


class mode(Selection):
    """The most frequent elements, and their positions."""


class aminmax(NamedTuple):
    """The smallest and the largest values."""

    min: Tensor
    max: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class histogramdd(NamedTuple):
    hist: Tensor
    bin_edges: tuple[Tensor, ...]


class histogram(NamedTuple):
    """What falls in each bin, and where the bins begin and end."""

    hist: Tensor
    bin_edges: Tensor

    def __repr__(self) -> str:
        return _printed(self)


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


class lu_unpack(NamedTuple):
    """A permutation matrix, a lower triangle and an upper one."""

    P: Tensor
    L: Tensor
    U: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_lu(lu_unpack):
    """The same, from `linalg.lu`."""


class linalg_lu_factor(NamedTuple):
    """Both triangles of an LU decomposition in one matrix, and its row exchanges."""

    LU: Tensor
    pivots: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_lu_factor_ex(NamedTuple):
    """The same, and for each matrix 0, or the place of its first zero pivot."""

    LU: Tensor
    pivots: Tensor
    info: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_solve_ex(NamedTuple):
    """Solutions, and for each matrix 0, or the place of its first zero pivot."""

    result: Tensor
    info: Tensor

    def __repr__(self) -> str:
        return _printed(self)


class linalg_inv_ex(NamedTuple):
    """Inverses, and for each matrix 0, or the place of its first zero pivot."""

    inverse: Tensor
    info: Tensor

    def __repr__(self) -> str:
        return _printed(self)


publish(__name__)
