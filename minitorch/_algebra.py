"""The top-level names of linear algebra."""

from .ops.linalg.decompositions import cholesky
from .ops.linalg.determinants import det, logdet, slogdet
from .ops.linalg.elimination import lu_unpack
from .ops.linalg.least_squares import pinverse
from .ops.linalg.legacy import lu, lu_solve, qr, svd, triangular_solve
from .ops.linalg.matrix_functions import matrix_exp, matrix_power
from .ops.linalg.products import cross, kron, vander
from .ops.linalg.solving import cholesky_inverse, cholesky_solve, inverse

__all__ = [
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "cross",
    "det",
    "inverse",
    "kron",
    "logdet",
    "lu",
    "lu_solve",
    "lu_unpack",
    "matrix_exp",
    "matrix_power",
    "pinverse",
    "qr",
    "slogdet",
    "svd",
    "triangular_solve",
    "vander",
]
