"""The special functions that have a name at the top level. `minitorch.special` has the others."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...backend.arrays import Array
from ...backend.domains import Domain
from ...core.basics import named
from ...core.primitive import Primitive
from ...core.state import Value, is_tensor
from ...kernels.special import bessel, error_function, gamma
from ..api import elementwise_op
from ..checks import integer
from ..elementwise.compare import _where
from ..elementwise.pointwise import _exp, _log, _log1p, _sigmoid
from ..elementwise.primitives import apply, as_array_like, elementwise, no_gradient
from ..operands import Operand, inexact

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "digamma", "erf", "erfc", "erfinv", "i0", "igamma", "igammac", "lgamma", "logaddexp", "logaddexp2", "logit",
    "mvlgamma", "polygamma", "xlogy",
]  # fmt: skip

_ERF_SLOPE = 2 / math.sqrt(math.pi)

_erf = elementwise("erf", Domain.AS_FLOAT, error_function.erf, x=lambda grad, x: grad * (_ERF_SLOPE * _exp(-x * x)))


@elementwise_op
def erf(input: Tensor) -> Tensor:
    """The error function: `2 / sqrt(π)` times the integral of `exp(-t²)` from 0 to `input`."""
    return apply(_erf, input)


_erfc = elementwise("erfc", Domain.AS_FLOAT, error_function.erfc, x=lambda grad, x: grad * (-_ERF_SLOPE * _exp(-x * x)))


@elementwise_op
def erfc(input: Tensor) -> Tensor:
    """`1 - erf(input)`, accurate however small it is."""
    return apply(_erfc, input)


_erfinv = elementwise(
    "erfinv", Domain.AS_FLOAT, error_function.erfinv, x=lambda grad, out: grad * (_exp(out * out) / _ERF_SLOPE)
)


@elementwise_op
def erfinv(input: Tensor) -> Tensor:
    """The inverse of `erf`, from -1 to 1."""
    return apply(_erfinv, input)


_lgamma = elementwise("lgamma", Domain.AS_FLOAT, gamma.lgamma, x=lambda grad, x: grad * _digamma(x))


@elementwise_op
def lgamma(input: Tensor) -> Tensor:
    """`log|Γ(input)|`, where `Γ(n + 1)` is the factorial of n."""
    return apply(_lgamma, input)


_digamma: Primitive = elementwise("digamma", Domain.AS_FLOAT, gamma.digamma, x=lambda grad, x: grad * _polygamma(x, 1))


@elementwise_op
def digamma(input: Tensor) -> Tensor:
    """The derivative of `lgamma`."""
    return apply(_digamma, input)


_polygamma: Primitive = elementwise(
    "polygamma",
    Domain.AS_FLOAT,
    lambda x, n: gamma.polygamma(x, int(n)),
    x=lambda grad, x, n: grad * _polygamma(x, n + 1),
)


@elementwise_op
def polygamma(n: int, input: Tensor) -> Tensor:
    """Derivative number `n` of `digamma`."""
    if integer(n, "n") < 0:
        raise RuntimeError(f"polygamma() needs an order n of zero or more, but got {n}.")
    return apply(_polygamma, input, int(n))


def polygamma_of(input: Tensor, n: int) -> Tensor:
    """Derivative number `n` of `digamma`."""
    return polygamma(n, input)


@elementwise_op
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function in `p` dimensions, for `input > (p - 1) / 2`."""
    if integer(p, "p") < 1:
        raise RuntimeError(f"mvlgamma() needs a dimension p of 1 or more, but got {p}.")
    x = inexact(input)
    total = apply(_lgamma, x) + p * (p - 1) / 4 * math.log(math.pi)
    for step in range(1, p):
        total = total + apply(_lgamma, x - step / 2)
    return named(total, "MvlgammaBackward0")


def _gamma_density(x: Value, y: Value) -> Value:
    return _exp((x - 1) * _log(y) - y - _lgamma(x))


_igamma = elementwise(
    "igamma",
    Domain.FLOATS,
    gamma.lower_gamma,
    x=no_gradient("igamma's input"),
    y=lambda grad, x, y: grad * _gamma_density(x, y),
)


@elementwise_op
def igamma(input: Tensor, other: Tensor) -> Tensor:
    """The regularised lower incomplete gamma function: how likely a Gamma(`input`) draw is to be below `other`."""
    return apply(_igamma, input, other)


_igammac = elementwise(
    "igammac",
    Domain.FLOATS,
    gamma.upper_gamma,
    x=no_gradient("igammac's input"),
    y=lambda grad, x, y: -grad * _gamma_density(x, y),
)


@elementwise_op
def igammac(input: Tensor, other: Tensor) -> Tensor:
    """`1 - igamma(input, other)`, accurate however small it is."""
    return apply(_igammac, input, other)


def _over(top: Value, x: Value) -> Value:
    """`top / x` for a `top` that starts out as `x / 2`, as I1 does, so that it has a value at zero."""
    return _where(x == 0, 0.5, top / _where(x == 0, 1, x))


_i1: Primitive = elementwise(
    "i1",
    Domain.AS_FLOAT,
    bessel.i1,
    grad_fn="SpecialI1Backward0",
    x=lambda grad, x, out: grad * (_i0(x) - _over(out, x)),
)
_i0: Primitive = elementwise("i0", Domain.AS_FLOAT, bessel.i0, x=lambda grad, x: grad * _i1(x))


@elementwise_op
def i0(input: Tensor) -> Tensor:
    """The modified Bessel function of the first kind and order 0."""
    return apply(_i0, input)


def _log_odds(x: Array, low: float, high: float) -> Array:
    x = np.where(x < low, low, np.where(x > high, high, x))
    odds: Array = np.log(x / (1 - x))
    return odds


_logit = elementwise(
    "logit",
    Domain.AS_FLOAT,
    lambda x: np.log(x / (1 - x)),
    x=lambda grad, x: _where((x < 0) | (x > 1), math.nan, grad / (x * (1 - x))),
)
_limited_logit = elementwise(
    "limited_logit",
    Domain.AS_FLOAT,
    _log_odds,
    grad_fn="LogitBackward0",
    x=lambda grad, x, low, high: _where((x < low) | (x > high), 0, grad / (x * (1 - x))),
)


@elementwise_op
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`log(input / (1 - input))`, the inverse of `sigmoid`. With `eps`, of `input` clamped to `[eps, 1 - eps]`."""
    return apply(_logit, input) if eps is None or eps < 0 else apply(_limited_logit, input, float(eps), 1 - float(eps))


def _times_log(name: str, log: Primitive, pole: int) -> Primitive:
    """`x * log(y)` for a logarithm that is infinite at `pole`, taken to be 0 wherever x is 0 and y is a number."""

    def forward(x: Array, y: Array) -> Array:
        y = as_array_like(y, x)
        return np.where((x == 0) & ~np.isnan(y), 0, x * log.implementation(y))

    def x_gradient(grad: Value, x: Value, y: Value) -> Value:
        y = as_array_like(y, x)
        return _where((x == 0) & (y <= pole), 0, grad * log(y))

    return elementwise(name, Domain.AS_FLOAT, forward, x=x_gradient, y=lambda grad, x, y: grad * x / (y - pole))


_xlogy = _times_log("xlogy", _log, 0)
_xlog1py = _times_log("special_xlog1py", _log1p, -1)


def _numbered(formula: Primitive, input: Operand, other: Operand) -> Tensor:
    """`formula` under the name that PyTorch prints, whose last digit tells which operand was a number."""
    digit = 2 if not is_tensor(other) else 0 if is_tensor(input) else 1
    return apply(formula.named(f"{formula.title}Backward{digit}"), input, other)


@elementwise_op
def xlogy(input: Operand, other: Operand) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0, as entropies need."""
    return _numbered(_xlogy, input, other)


_logaddexp = elementwise(
    "logaddexp",
    Domain.FLOATS,
    np.logaddexp,
    x=lambda grad, x, y: grad * _sigmoid(x - y),
    y=lambda grad, x, y: grad * _sigmoid(y - x),
)


@elementwise_op
def logaddexp(input: Tensor, other: Tensor) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow."""
    return apply(_logaddexp, input, other)


_logaddexp2 = elementwise(
    "logaddexp2",
    Domain.FLOATS,
    np.logaddexp2,
    x=lambda grad, x, y: grad * _sigmoid((x - y) * math.log(2)),
    y=lambda grad, x, y: grad * _sigmoid((y - x) * math.log(2)),
)


@elementwise_op
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
    return apply(_logaddexp2, input, other)
