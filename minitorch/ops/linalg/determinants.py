"""Determinants, and their logarithms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ... import return_types as results
from ...backend.arrays import Array
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.linear.matmul import matmul
from ...kernels.machine.blas import on_one_thread
from ..api import op
from ..elementwise.compare import _where
from ..elementwise.pointwise import _log
from ..reduction.sums import _sum
from ..shape.reshaping import _transpose
from .decompositions import _decomposed
from .lapack import adjoint, chain, identity, require_factorable
from .solving import _inv, _inverted

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _cofactors_of(x: Array) -> Array:
    """The derivative of the determinant: `det(x) x⁻ᵀ`, which has a finite limit at singular matrices too."""
    determinant, one = _det.implementation(x)[..., None, None], identity.implementation(x)
    singular = determinant == 0
    cofactors: Array = determinant * _inverted(np.where(singular, one, x)).swapaxes(-1, -2)
    if singular.any():
        u, s, vh = _decomposed(np.where(singular, x, one), False)
        all_but_one = np.where(one == 1, 1, s[..., None, :]).prod(-1)
        limit = _det.implementation(matmul(u, vh))[..., None, None] * matmul(u * all_but_one[..., None, :], vh).conj()
        cofactors = np.where(singular, limit, cofactors)
    return cofactors


def _cofactors_vjp(grad: Value, x: Value, out: Value) -> Value:
    inverse = _transpose(_inv(x), -1, -2)
    return _sum(grad * out, (x.ndim - 2, x.ndim - 1), True) * inverse - chain(out, _transpose(grad, -1, -2), inverse)


_cofactors = Primitive("cofactors", _cofactors_of, Trait.STACKS, x=_cofactors_vjp)
_det = Primitive(
    "det",
    lambda x: on_one_thread(np.linalg.det, x),
    Trait.STACKS,
    grad_fn="LinalgDetBackward0",
    x=lambda grad, x: grad[..., None, None] * _cofactors(x),
)


@op
def det(input: Tensor) -> Tensor:
    """The determinant of each square matrix."""
    require_factorable("det", input, square=True)
    return _det(input)


def _slogdet_vjp(
    grad: Sequence[Value | None], needs: Sequence[bool], x: Value, out: Sequence[Value]
) -> Sequence[Value | None]:
    by_sign, weight = grad
    if by_sign is not None:  # a complex sign turns with the imaginary part of log(det)
        turn = by_sign * out[0].conj()
        weight = (turn - turn.conj()) / 2 + (0 if weight is None else weight)
    singular = out[1][..., None, None] == -math.inf  # no slope there, but the rest of the batch has one
    inverse = _where(singular, math.nan, _inv(_where(singular, identity(x), x)))
    return [None if weight is None else weight[..., None, None] * adjoint(inverse)]


_slogdet = Primitive(
    "slogdet",
    lambda x: tuple(on_one_thread(np.linalg.slogdet, x)),
    Trait.STACKS,
    grad_fn="LinalgSlogdetBackward0",
    vjp=_slogdet_vjp,
)


@op
def slogdet(input: Tensor) -> results.slogdet:
    """The sign of the determinant and the logarithm of its size, which does not overflow as `det` can."""
    require_factorable("slogdet", input, square=True)
    return results.slogdet(*_slogdet.several(input))


@op
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant: NaN if that is negative, and -inf if it is zero."""
    require_factorable("logdet", input, square=True)
    sign, size = _slogdet.several(input)
    if input.dtype.is_complex:
        return _log(sign) + size
    return _where(sign < 0, math.nan, size)
