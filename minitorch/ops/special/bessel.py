"""The Bessel functions and orthogonal polynomials of `minitorch.special`. As in PyTorch, they have no gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...backend.domains import Domain
from ...core.primitive import Primitive
from ...kernels.special import bessel, polynomials
from ..api import elementwise_op
from ..elementwise.primitives import apply, elementwise
from ..operands import Operand

if TYPE_CHECKING:
    from ..._tensor import Tensor

_primitives: dict[str, Primitive] = {}  # each is made when it is first called


def _evaluate(name: str, routine: Callable[..., Array], *operands: Operand) -> Tensor:
    if name not in _primitives:
        _primitives[name] = elementwise(name, Domain.AS_FLOAT, routine)
    return apply(_primitives[name], *operands)


@elementwise_op
def airy_ai(input: Tensor) -> Tensor:
    """The Airy function Ai."""
    return _evaluate("airy_ai", bessel.airy_ai, input)


@elementwise_op
def bessel_j0(input: Tensor) -> Tensor:
    """The Bessel function of the first kind and order 0."""
    return _evaluate("bessel_j0", bessel.j(0), input)


@elementwise_op
def bessel_j1(input: Tensor) -> Tensor:
    """The Bessel function of the first kind and order 1."""
    return _evaluate("bessel_j1", bessel.j(1), input)


@elementwise_op
def bessel_y0(input: Tensor) -> Tensor:
    """The Bessel function of the second kind and order 0."""
    return _evaluate("bessel_y0", bessel.y(0), input)


@elementwise_op
def bessel_y1(input: Tensor) -> Tensor:
    """The Bessel function of the second kind and order 1."""
    return _evaluate("bessel_y1", bessel.y(1), input)


@elementwise_op
def modified_bessel_i0(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 0."""
    return _evaluate("modified_bessel_i0", bessel.i0, input)


@elementwise_op
def modified_bessel_i1(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 1."""
    return _evaluate("modified_bessel_i1", bessel.i1, input)


@elementwise_op
def modified_bessel_k0(input: Tensor) -> Tensor:
    """The modified Bessel function of the second kind and order 0."""
    return _evaluate("modified_bessel_k0", bessel.k(0, scaled=False), input)


@elementwise_op
def modified_bessel_k1(input: Tensor) -> Tensor:
    """The modified Bessel function of the second kind and order 1."""
    return _evaluate("modified_bessel_k1", bessel.k(1, scaled=False), input)


@elementwise_op
def scaled_modified_bessel_k0(input: Tensor) -> Tensor:
    """`exp(input) * modified_bessel_k0(input)`."""
    return _evaluate("scaled_modified_bessel_k0", bessel.k(0, scaled=True), input)


@elementwise_op
def scaled_modified_bessel_k1(input: Tensor) -> Tensor:
    """`exp(input) * modified_bessel_k1(input)`."""
    return _evaluate("scaled_modified_bessel_k1", bessel.k(1, scaled=True), input)


@elementwise_op
def spherical_bessel_j0(input: Tensor) -> Tensor:
    """`sin(input) / input`, and 1 at zero."""
    return _evaluate(
        "spherical_bessel_j0", lambda x: np.where(x == 0, 1, np.where(np.isinf(x), 0, np.sin(x) / x)), input
    )


@elementwise_op
def chebyshev_polynomial_t(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the first kind and degree `n`."""
    return _evaluate("chebyshev_polynomial_t", polynomials.chebyshev(1, 0), x, n)


@elementwise_op
def chebyshev_polynomial_u(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the second kind and degree `n`."""
    return _evaluate("chebyshev_polynomial_u", polynomials.chebyshev(2, 0), x, n)


@elementwise_op
def chebyshev_polynomial_v(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the third kind and degree `n`."""
    return _evaluate("chebyshev_polynomial_v", polynomials.chebyshev(2, -1), x, n)


@elementwise_op
def chebyshev_polynomial_w(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the fourth kind and degree `n`."""
    return _evaluate("chebyshev_polynomial_w", polynomials.chebyshev(2, 1), x, n)


@elementwise_op
def shifted_chebyshev_polynomial_t(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the first kind and degree `n`, at `2 * x - 1`."""
    return _evaluate("shifted_chebyshev_polynomial_t", polynomials.chebyshev(1, 0, shifted=True), x, n)


@elementwise_op
def shifted_chebyshev_polynomial_u(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the second kind and degree `n`, at `2 * x - 1`."""
    return _evaluate("shifted_chebyshev_polynomial_u", polynomials.chebyshev(2, 0, shifted=True), x, n)


@elementwise_op
def shifted_chebyshev_polynomial_v(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the third kind and degree `n`, at `2 * x - 1`."""
    return _evaluate("shifted_chebyshev_polynomial_v", polynomials.chebyshev(2, -1, shifted=True), x, n)


@elementwise_op
def shifted_chebyshev_polynomial_w(x: Operand, n: Operand) -> Tensor:
    """The Chebyshev polynomial of the fourth kind and degree `n`, at `2 * x - 1`."""
    return _evaluate("shifted_chebyshev_polynomial_w", polynomials.chebyshev(2, 1, shifted=True), x, n)


@elementwise_op
def hermite_polynomial_h(x: Operand, n: Operand) -> Tensor:
    """The physicists' Hermite polynomial of degree `n`."""
    return _evaluate("hermite_polynomial_h", polynomials.hermite_h, x, n)


@elementwise_op
def hermite_polynomial_he(x: Operand, n: Operand) -> Tensor:
    """The probabilists' Hermite polynomial of degree `n`."""
    return _evaluate("hermite_polynomial_he", polynomials.hermite_he, x, n)


@elementwise_op
def laguerre_polynomial_l(x: Operand, n: Operand) -> Tensor:
    """The Laguerre polynomial of degree `n`."""
    return _evaluate("laguerre_polynomial_l", polynomials.laguerre, x, n)


@elementwise_op
def legendre_polynomial_p(x: Operand, n: Operand) -> Tensor:
    """The Legendre polynomial of degree `n`."""
    return _evaluate("legendre_polynomial_p", polynomials.legendre, x, n)
