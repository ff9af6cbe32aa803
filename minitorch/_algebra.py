"""The top-level names of linear algebra."""

from .ops.decompositions import cholesky
from .ops.determinants import det, logdet, slogdet
from .ops.elimination import lu_unpack
from .ops.least_squares import pinverse
from .ops.matrix_functions import matrix_exp, matrix_power
from .ops.older_algebra import qr, svd, triangular_solve
from .ops.products import cross, kron
from .ops.solving import cholesky_inverse, cholesky_solve, inverse

__all__ = [
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "cross",
    "det",
    "inverse",
    "kron",
    "logdet",
    "lu_unpack",
    "matrix_exp",
    "matrix_power",
    "pinverse",
    "qr",
    "slogdet",
    "svd",
    "triangular_solve",
]
