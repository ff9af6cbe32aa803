"""Special functions, under the names that `torch.special` and SciPy give them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from .backend.namespaces import publish as _publish
from .kernels.special import bessel, error_function, gamma
from .ops.api import elementwise
from .ops.elementwise.pointwise import _exp, _log, _sign, exp2, expm1, log1p
from .ops.elementwise.pointwise import sigmoid as expit
from .ops.elementwise.primitives import Domain, Formula, no_gradient
from .ops.elementwise.rounding import round
from .ops.elementwise.trigonometry import sinc
from .ops.neural.softmax import log_softmax, softmax
from .ops.operands import Operand
from .ops.reduction.sums import logsumexp
from .ops.special.bessel import (
    airy_ai,
    bessel_j0,
    bessel_j1,
    bessel_y0,
    bessel_y1,
    chebyshev_polynomial_t,
    chebyshev_polynomial_u,
    chebyshev_polynomial_v,
    chebyshev_polynomial_w,
    hermite_polynomial_h,
    hermite_polynomial_he,
    laguerre_polynomial_l,
    legendre_polynomial_p,
    modified_bessel_i0,
    modified_bessel_i1,
    modified_bessel_k0,
    modified_bessel_k1,
    scaled_modified_bessel_k0,
    scaled_modified_bessel_k1,
    shifted_chebyshev_polynomial_t,
    shifted_chebyshev_polynomial_u,
    shifted_chebyshev_polynomial_v,
    shifted_chebyshev_polynomial_w,
    spherical_bessel_j0,
)
from .ops.special.functions import (
    _ERF_SLOPE,
    _i1,
    _numbered,
    _over,
    _xlog1py,
    digamma,
    erf,
    erfc,
    erfinv,
    i0,
    logit,
    polygamma,
    xlogy,
)
from .ops.special.functions import digamma as psi
from .ops.special.functions import igamma as gammainc
from .ops.special.functions import igammac as gammaincc
from .ops.special.functions import lgamma as gammaln
from .ops.special.functions import mvlgamma as multigammaln

if TYPE_CHECKING:
    from ._tensor import Tensor

__all__ = [
    "airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "chebyshev_polynomial_t", "chebyshev_polynomial_u",
    "chebyshev_polynomial_v", "chebyshev_polynomial_w", "digamma", "entr", "erf", "erfc", "erfcx", "erfinv", "exp2",
    "expit", "expm1", "gammainc", "gammaincc", "gammaln", "hermite_polynomial_h", "hermite_polynomial_he", "i0", "i0e",
    "i1", "i1e", "laguerre_polynomial_l", "legendre_polynomial_p", "log1p", "log_ndtr", "log_softmax", "logit",
    "logsumexp", "modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0", "modified_bessel_k1", "multigammaln",
    "ndtr", "ndtri", "polygamma", "psi", "round", "scaled_modified_bessel_k0", "scaled_modified_bessel_k1",
    "shifted_chebyshev_polynomial_t", "shifted_chebyshev_polynomial_u", "shifted_chebyshev_polynomial_v",
    "shifted_chebyshev_polynomial_w", "sinc", "softmax", "spherical_bessel_j0", "xlog1py", "xlogy", "zeta",
]  # fmt: skip

_ROOT_TWO_PI = math.sqrt(2 * math.pi)

_entr = Formula(
    "SpecialEntrBackward0",
    Domain.AS_FLOAT,
    lambda x: np.where(x < 0, -math.inf, np.where(x == 0, 0, -x * np.log(x))),
    x=lambda grad, x: -grad * (1 + _log(x)),
)


@elementwise
def entr(input: Tensor) -> Tensor:
    """`-input * log(input)`, a term of an entropy: 0 at zero, and `-inf` below it."""
    return _entr.of(input)


_erfcx = Formula(
    "SpecialErfcxBackward0",
    Domain.AS_FLOAT,
    error_function.erfcx,
    x=lambda grad, x, out: grad * (2 * x * out - _ERF_SLOPE),
)


@elementwise
def erfcx(input: Tensor) -> Tensor:
    """`exp(input²) * erfc(input)`, which does not underflow."""
    return _erfcx.of(input)


_ndtr = Formula(
    "SpecialNdtrBackward0",
    Domain.AS_FLOAT,
    lambda x: error_function.erfc(-x / math.sqrt(2)) / 2,
    x=lambda grad, x: grad * (_exp(-x * x / 2) / _ROOT_TWO_PI),
)


@elementwise
def ndtr(input: Tensor) -> Tensor:
    """The probability that a standard normal draw is below `input`."""
    return _ndtr.of(input)


_ndtri = Formula(
    "SpecialNdtriBackward0",
    Domain.AS_FLOAT,
    error_function.ndtri,
    x=lambda grad, out: grad * (_exp(out * out / 2) * _ROOT_TWO_PI),
)


@elementwise
def ndtri(input: Tensor) -> Tensor:
    """The inverse of `ndtr`: the quantiles of the standard normal distribution."""
    return _ndtri.of(input)


_log_ndtr = Formula(
    "SpecialLogNdtrBackward0",
    Domain.AS_FLOAT,
    error_function.log_ndtr,
    x=lambda grad, x: grad * (2 / _ROOT_TWO_PI) / _erfcx(-x / math.sqrt(2)),
)


@elementwise
def log_ndtr(input: Tensor) -> Tensor:
    """`log(ndtr(input))`, accurate far into both tails."""
    return _log_ndtr.of(input)


_i0e: Formula = Formula(
    "SpecialI0EBackward0", Domain.AS_FLOAT, bessel.i0e, x=lambda grad, x, out: grad * (_i1e(x) - _sign(x) * out)
)


@elementwise
def i0e(input: Tensor) -> Tensor:
    """`exp(-|input|) * i0(input)`."""
    return _i0e.of(input)


_i1e: Formula = Formula(
    "SpecialI1EBackward0",
    Domain.AS_FLOAT,
    bessel.i1e,
    x=lambda grad, x, out: grad * (_i0e(x) - _sign(x) * out - _over(out, x)),
)


@elementwise
def i1e(input: Tensor) -> Tensor:
    """`exp(-|input|) * i1(input)`."""
    return _i1e.of(input)


@elementwise
def i1(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 1."""
    return _i1.of(input)


@elementwise
def xlog1py(input: Operand, other: Operand) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0."""
    return _numbered(_xlog1py, input, other)


_zeta: Formula = Formula(
    "SpecialZetaBackward0",
    Domain.AS_FLOAT,
    gamma.zeta,
    x=no_gradient("zeta's input"),
    q=lambda grad, x, q: -grad * x * _zeta(x + 1, q),
)


@elementwise
def zeta(input: Operand, other: Operand) -> Tensor:
    """Hurwitz's zeta function: the sum of `(other + k) ** -input` over k = 0, 1, 2..."""
    return _numbered(_zeta, input, other)


_publish(__name__)
