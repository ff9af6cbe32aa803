"""The methods of linear algebra."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ...ops.linalg import (
    decompositions,
    determinants,
    einsum,
    least_squares,
    legacy,
    matrix,
    matrix_functions,
    products,
    solving,
)

if TYPE_CHECKING:
    from ...backend.arrays import Array
    from .. import Tensor


class AlgebraMethods:
    matmul = matrix.matmul
    mm = matrix.mm
    bmm = matrix.bmm
    mv = matrix.mv
    dot = matrix.dot
    vdot = matrix.vdot
    outer = matrix.outer
    ger = matrix.ger
    inner = einsum.inner
    cross = products.cross
    kron = products.kron

    addmm = matrix.addmm
    addmv = matrix.addmv
    baddbmm = matrix.baddbmm
    addbmm = matrix.addbmm
    addr = matrix.addr
    addmm_ = matrix.addmm_
    addmv_ = matrix.addmv_
    baddbmm_ = matrix.baddbmm_
    addbmm_ = matrix.addbmm_
    addr_ = matrix.addr_

    det = determinants.det
    logdet = determinants.logdet
    slogdet = determinants.slogdet
    inverse = solving.inverse
    cholesky_solve = solving.cholesky_solve
    lu = legacy.lu
    lu_solve = legacy.lu_solve
    cholesky_inverse = solving.cholesky_inverse
    pinverse = least_squares.pinverse
    cholesky = decompositions.cholesky
    qr = legacy.qr
    svd = legacy.svd
    triangular_solve = legacy.triangular_solve
    matrix_power = matrix_functions.matrix_power
    matrix_exp = matrix_functions.matrix_exp

    __matmul__ = matrix.matmul_operator

    def __rmatmul__(self, other: Tensor | Array) -> Tensor:
        return matrix.matmul_operator(other, cast("Tensor", self))
