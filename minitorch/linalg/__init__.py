"""Linear algebra. A matrix is a tensor's last two dimensions, and any before them are a batch."""

from ..backend.namespaces import publish as _publish
from ..ops.linalg.decompositions import cholesky, cholesky_ex, qr, svd, svdvals
from ..ops.linalg.eigen import eig, eigh, eigvals, eigvalsh
from ..ops.linalg.elimination import lu, lu_factor, lu_factor_ex, lu_solve
from ..ops.linalg.lapack import LinAlgError
from ..ops.linalg.least_squares import lstsq, matrix_rank, pinv
from ..ops.linalg.matrix import matmul
from ..ops.linalg.matrix_functions import matrix_exp, matrix_power, multi_dot
from ..ops.linalg.solving import inv, solve, solve_triangular
from ..ops.reduction.norms import vector_norm
from ._norms import cond, matrix_norm, norm
from ._spellings import cross, det, diagonal, slogdet, vander, vecdot
from ._systems import inv_ex, solve_ex, tensorinv, tensorsolve

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_ex",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "inv_ex",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_factor_ex",
    "lu_solve",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "multi_dot",
    "norm",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_ex",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensorinv",
    "tensorsolve",
    "vander",
    "vecdot",
    "vector_norm",
]

_publish(__name__)
