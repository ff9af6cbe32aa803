"""Elementary functions of lanes, over the whole range of float32."""

from __future__ import annotations

from .compiling import inner
from .simd import Floats, exp, larger, multiply_add, where

# tanh(x) = x · P(x²) / Q(x²), fitted for the least relative error up to 9. In float32 that error is below 4e-7.
_P = (1.0, 0.13383982, 0.003498997, 2.0661277e-05, 1.3419838e-08)
_Q = (1.0, 0.46717304, 0.02589021, 0.000329104, 7.804736e-07)
_FLAT = 8.024829  # where tanh is within rounding of 1


@inner
def full_exp(x: Floats) -> Floats:
    """The square of `exp(x / 2)` overflows and underflows where `exp(x)` should."""
    root = exp(0 - larger(-50, x * -0.5))
    return root * root


@inner
def sigmoid(x: Floats) -> Floats:
    return 1 / (1 + full_exp(0 - x))


@inner
def tanh(x: Floats) -> Floats:
    square = x * x
    ratio = x * _polynomial(square, _P) / _polynomial(square, _Q)
    ratio = where(square > _FLAT**2, x, ratio)  # beyond which the ratio strays, and `x` has the right sign
    return larger(-1, where(ratio > 1, 1, ratio))


@inner
def _polynomial(x: Floats, c: tuple[float, ...]) -> Floats:
    return multiply_add(multiply_add(multiply_add(multiply_add(x, c[4], c[3]), x, c[2]), x, c[1]), x, c[0])


@inner
def expm1(x: Floats) -> Floats:
    """Near zero `exp(x) - 1` would lose digits, so there it is the Taylor series."""
    series = x + x * x * _polynomial(x, (1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720))
    return where(x * x < 1 / 16, series, full_exp(x) - 1)


@inner
def log1p(x: Floats) -> Floats:
    """For `x` from 0 to 1, as `2 * atanh(s)` with `s = x / (2 + x)`."""
    s = x / (2 + x)
    square = s * s
    later = _polynomial(square, (2 / 5, 2 / 7, 2 / 9, 2 / 11, 2 / 13))
    return s * multiply_add(multiply_add(later, square, 2 / 3), square, 2)
