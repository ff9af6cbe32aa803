"""The Bessel functions and orthogonal polynomials of `minitorch.special`. As in PyTorch, they have no gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...backend.domains import Domain
from ...kernels.special import bessel, polynomials
from ..api import elementwise_op
from ..elementwise.primitives import apply, elementwise
from ..operands import Operand

if TYPE_CHECKING:
    from ..._tensor import Tensor


def _function(name: str, routine: Callable[..., Array], summary: str) -> Callable[[Tensor], Tensor]:
    primitive = elementwise(name, Domain.AS_FLOAT, routine)

    def function(input: Tensor) -> Tensor:
        return apply(primitive, input)

    function.__name__, function.__qualname__, function.__doc__ = name, name, summary
    return elementwise_op(function)


def _polynomial(name: str, routine: Callable[..., Array], summary: str) -> Callable[[Operand, Operand], Tensor]:
    primitive = elementwise(name, Domain.AS_FLOAT, routine)

    def function(x: Operand, n: Operand) -> Tensor:
        return apply(primitive, x, n)

    function.__name__, function.__qualname__, function.__doc__ = name, name, summary
    return elementwise_op(function)


airy_ai = _function("airy_ai", bessel.airy_ai, "The Airy function Ai.")
bessel_j0 = _function("bessel_j0", bessel.j(0), "The Bessel function of the first kind and order 0.")
bessel_j1 = _function("bessel_j1", bessel.j(1), "The Bessel function of the first kind and order 1.")
bessel_y0 = _function("bessel_y0", bessel.y(0), "The Bessel function of the second kind and order 0.")
bessel_y1 = _function("bessel_y1", bessel.y(1), "The Bessel function of the second kind and order 1.")
modified_bessel_i0 = _function(
    "modified_bessel_i0", bessel.i0, "The modified Bessel function of the first kind and order 0."
)
modified_bessel_i1 = _function(
    "modified_bessel_i1", bessel.i1, "The modified Bessel function of the first kind and order 1."
)
modified_bessel_k0 = _function(
    "modified_bessel_k0", bessel.k(0, scaled=False), "The modified Bessel function of the second kind and order 0."
)
modified_bessel_k1 = _function(
    "modified_bessel_k1", bessel.k(1, scaled=False), "The modified Bessel function of the second kind and order 1."
)
scaled_modified_bessel_k0 = _function(
    "scaled_modified_bessel_k0", bessel.k(0, scaled=True), "`exp(input) * modified_bessel_k0(input)`."
)
scaled_modified_bessel_k1 = _function(
    "scaled_modified_bessel_k1", bessel.k(1, scaled=True), "`exp(input) * modified_bessel_k1(input)`."
)
spherical_bessel_j0 = _function(
    "spherical_bessel_j0",
    lambda x: np.where(x == 0, 1, np.where(np.isinf(x), 0, np.sin(x) / x)),
    "`sin(input) / input`, and 1 at zero.",
)
chebyshev_polynomial_t = _polynomial(
    "chebyshev_polynomial_t", polynomials.chebyshev(1, 0), "The Chebyshev polynomial of the first kind and degree `n`."
)
chebyshev_polynomial_u = _polynomial(
    "chebyshev_polynomial_u", polynomials.chebyshev(2, 0), "The Chebyshev polynomial of the second kind and degree `n`."
)
chebyshev_polynomial_v = _polynomial(
    "chebyshev_polynomial_v", polynomials.chebyshev(2, -1), "The Chebyshev polynomial of the third kind and degree `n`."
)
chebyshev_polynomial_w = _polynomial(
    "chebyshev_polynomial_w", polynomials.chebyshev(2, 1), "The Chebyshev polynomial of the fourth kind and degree `n`."
)
shifted_chebyshev_polynomial_t = _polynomial(
    "shifted_chebyshev_polynomial_t",
    polynomials.chebyshev(1, 0, shifted=True),
    "The Chebyshev polynomial of the first kind and degree `n`, at `2 * x - 1`.",
)
shifted_chebyshev_polynomial_u = _polynomial(
    "shifted_chebyshev_polynomial_u",
    polynomials.chebyshev(2, 0, shifted=True),
    "The Chebyshev polynomial of the second kind and degree `n`, at `2 * x - 1`.",
)
shifted_chebyshev_polynomial_v = _polynomial(
    "shifted_chebyshev_polynomial_v",
    polynomials.chebyshev(2, -1, shifted=True),
    "The Chebyshev polynomial of the third kind and degree `n`, at `2 * x - 1`.",
)
shifted_chebyshev_polynomial_w = _polynomial(
    "shifted_chebyshev_polynomial_w",
    polynomials.chebyshev(2, 1, shifted=True),
    "The Chebyshev polynomial of the fourth kind and degree `n`, at `2 * x - 1`.",
)
hermite_polynomial_h = _polynomial(
    "hermite_polynomial_h", polynomials.hermite_h, "The physicists' Hermite polynomial of degree `n`."
)
hermite_polynomial_he = _polynomial(
    "hermite_polynomial_he", polynomials.hermite_he, "The probabilists' Hermite polynomial of degree `n`."
)
laguerre_polynomial_l = _polynomial(
    "laguerre_polynomial_l", polynomials.laguerre, "The Laguerre polynomial of degree `n`."
)
legendre_polynomial_p = _polynomial(
    "legendre_polynomial_p", polynomials.legendre, "The Legendre polynomial of degree `n`."
)
