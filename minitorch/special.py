"""Special functions, under the names that `torch.special` and SciPy give them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from .backend.domains import Domain
from .backend.namespaces import publish as _publish
from .core.primitive import Primitive
from .kernels.special import bessel, error_function, gamma
from .ops.api import elementwise_op
from .ops.elementwise.pointwise import _exp, _log, _sign, exp2, expm1, log1p
from .ops.elementwise.pointwise import sigmoid as expit
from .ops.elementwise.primitives import apply, elementwise, no_gradient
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

_entr = elementwise(
    "entr",
    Domain.AS_FLOAT,
    lambda x: np.where(x < 0, -math.inf, np.where(x == 0, 0, -x * np.log(x))),
    grad_fn="SpecialEntrBackward0",
    x=lambda grad, x: -grad * (1 + _log(x)),
)


@elementwise_op
def entr(input: Tensor) -> Tensor:
    """`-input * log(input)`, a term of an entropy: 0 at zero, and `-inf` below it."""
    return apply(_entr, input)


_erfcx = elementwise(
    "erfcx",
    Domain.AS_FLOAT,
    error_function.erfcx,
    grad_fn="SpecialErfcxBackward0",
    x=lambda grad, x, out: grad * (2 * x * out - _ERF_SLOPE),
)


@elementwise_op
def erfcx(input: Tensor) -> Tensor:
    """`exp(input²) * erfc(input)`, which does not underflow."""
    return apply(_erfcx, input)


_ndtr = elementwise(
    "ndtr",
    Domain.AS_FLOAT,
    lambda x: error_function.erfc(-x / math.sqrt(2)) / 2,
    grad_fn="SpecialNdtrBackward0",
    x=lambda grad, x: grad * (_exp(-x * x / 2) / _ROOT_TWO_PI),
)


@elementwise_op
def ndtr(input: Tensor) -> Tensor:
    """The probability that a standard normal draw is below `input`."""
    return apply(_ndtr, input)


_ndtri = elementwise(
    "ndtri",
    Domain.AS_FLOAT,
    error_function.ndtri,
    grad_fn="SpecialNdtriBackward0",
    x=lambda grad, out: grad * (_exp(out * out / 2) * _ROOT_TWO_PI),
)


@elementwise_op
def ndtri(input: Tensor) -> Tensor:
    """The inverse of `ndtr`: the quantiles of the standard normal distribution."""
    return apply(_ndtri, input)


_log_ndtr = elementwise(
    "log_ndtr",
    Domain.AS_FLOAT,
    error_function.log_ndtr,
    grad_fn="SpecialLogNdtrBackward0",
    x=lambda grad, x: grad * (2 / _ROOT_TWO_PI) / _erfcx(-x / math.sqrt(2)),
)


@elementwise_op
def log_ndtr(input: Tensor) -> Tensor:
    """`log(ndtr(input))`, accurate far into both tails."""
    return apply(_log_ndtr, input)


_i0e: Primitive = elementwise(
    "i0e",
    Domain.AS_FLOAT,
    bessel.i0e,
    grad_fn="SpecialI0EBackward0",
    x=lambda grad, x, out: grad * (_i1e(x) - _sign(x) * out),
)


@elementwise_op
def i0e(input: Tensor) -> Tensor:
    """`exp(-|input|) * i0(input)`."""
    return apply(_i0e, input)


_i1e: Primitive = elementwise(
    "i1e",
    Domain.AS_FLOAT,
    bessel.i1e,
    grad_fn="SpecialI1EBackward0",
    x=lambda grad, x, out: grad * (_i0e(x) - _sign(x) * out - _over(out, x)),
)


@elementwise_op
def i1e(input: Tensor) -> Tensor:
    """`exp(-|input|) * i1(input)`."""
    return apply(_i1e, input)


@elementwise_op
def i1(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 1."""
    return apply(_i1, input)


@elementwise_op
def xlog1py(input: Operand, other: Operand) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0."""
    return _numbered(_xlog1py, input, other)


_zeta: Primitive = elementwise(
    "zeta",
    Domain.AS_FLOAT,
    gamma.zeta,
    grad_fn="SpecialZetaBackward0",
    x=no_gradient("zeta's input"),
    q=lambda grad, x, q: -grad * x * _zeta(x + 1, q),
)


@elementwise_op
def zeta(input: Operand, other: Operand) -> Tensor:
    """Hurwitz's zeta function: the sum of `(other + k) ** -input` over k = 0, 1, 2..."""
    return _numbered(_zeta, input, other)


_publish(__name__)
