"""The error function, its relatives and their inverses, on whole arrays.

NumPy has none of them. The polynomials here are fitted to Python's own `math.erfc` when first needed.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ...backend.arrays import Array
from ..precision import computed_in, polynomial

_ROOT_PI = math.sqrt(math.pi)
_SATURATED = 4.0  # from here on, erf rounds to 1 in float32
_TAYLOR = tuple(2 / _ROOT_PI * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(13))


def _one_erfcx(x: float) -> float:
    if x < 2:
        return math.exp(x * x) * math.erfc(x)
    fraction = x  # Laplace's continued fraction, from the inside out
    for k in range(100, 0, -1):
        fraction = x + k / 2 / fraction
    return 1 / (_ROOT_PI * fraction)


@functools.cache
def _erfcx_coefficients(degree: int) -> tuple[float, ...]:
    """`(x + 3) * erfcx(x)` as a polynomial in `(x - 3) / (x + 3)`, which maps all of x >= 0 to [-1, 1]."""
    nodes = np.cos(np.pi * (np.arange(4 * degree) + 0.5) / (4 * degree))
    values = [(x + 3) * _one_erfcx(x) for x in 3 * (1 + nodes) / (1 - nodes)]
    chebyshev = np.polynomial.chebyshev
    return tuple(chebyshev.cheb2poly(chebyshev.chebfit(nodes, values, degree)).tolist())


@functools.cache
def _atanh_erf_coefficients() -> tuple[float, ...]:
    """`atanh(erf(x)) / x` as a polynomial in x², fitted most closely where an error would show in erf."""
    x = np.linspace(0.01, _SATURATED, 400)
    tail = np.array([math.erfc(point) for point in x])
    weights = x * tail * (2 - tail) / (1 - tail) + 2e-6
    return tuple(np.polynomial.polynomial.polyfit(x * x, np.log(2 / tail - 1) / (2 * x), 6, w=weights).tolist())


def _positive_erfcx(x: Array) -> Array:
    inverse = 1 / (x + 3)
    scaled: Array = polynomial(1 - 6 * inverse, _erfcx_coefficients(11 if x.itemsize == 4 else 25)) * inverse
    return scaled


def _exp_of_square(x: Array, sign: int) -> Array:
    """`exp(sign * x²)` for x >= 0. The square of a short `head` is exact, so `exp` has no error to magnify."""
    x = np.minimum(x, 30)
    head = np.floor(x * 16) / 16
    result: Array = np.exp(sign * head * head) * np.exp(sign * (x - head) * (x + head))
    return result


@computed_in(np.float32)
def erf(x: Array) -> Array:
    """`2 / sqrt(π)` times the integral of `exp(-t²)` from 0 to x."""
    if x.itemsize == 4:  # one short polynomial and a tanh, with no branches: this is what GELU costs
        x = x.clip(-_SATURATED - 1, _SATURATED + 1)  # a little beyond, where tanh is exactly 1
        result = polynomial(x * x, _atanh_erf_coefficients())
        result *= x
        np.tanh(result, out=result)
        return result
    size = abs(x)
    outer = np.copysign(1 - np.exp(-x * x) * _positive_erfcx(size), x)
    return np.where(size < 0.5, x * polynomial(x * x, _TAYLOR), outer)


@computed_in(np.float32)
def erfc(x: Array) -> Array:
    """`1 - erf(x)`, accurate however small it is."""
    size = abs(x)
    tail = _exp_of_square(size, -1) * _positive_erfcx(size)
    return np.where(size < 0.25, 1 - erf(x), np.where(x < 0, 2 - tail, tail))


@computed_in(np.float32)
def erfcx(x: Array) -> Array:
    """`exp(x²) * erfc(x)`, which does not underflow."""
    size = abs(x)
    scaled = _positive_erfcx(size)
    return np.where(x < 0, 2 * _exp_of_square(size, 1) - scaled, scaled)


@computed_in(np.float64)
def log_ndtr(x: Array) -> Array:
    """The logarithm of the standard normal distribution function."""
    t = x / math.sqrt(2)
    return np.where(x < -1, np.log(_positive_erfcx(-t) / 2) - t * t, np.log1p(-erfc(t) / 2))


def _inverse(y: Array, tail: Array) -> Array:
    """The x with `erf(x) = y`, given also `tail = 1 - |y|`: each is the more exact over part of the range."""
    log_tail = np.log(tail)
    log_bell = log_tail + np.log(2 - tail)
    middle = 2 / (math.pi * 0.147) + log_bell / 2
    x = np.sqrt(abs(np.sqrt(middle * middle - log_bell / 0.147) - middle))  # Winitzki's estimate, within 0.4%
    for _ in range(3):  # Newton's method on log(erfc(x))
        scaled = _positive_erfcx(x)
        x = x + (np.log(scaled) - x * x - log_tail) * scaled * (_ROOT_PI / 2)
    size = abs(y)
    x = np.where(size < 1e-8, 0, x)
    x = np.where(size < 0.5, x - (x * polynomial(x * x, _TAYLOR) - size) * np.exp(x * x) * (_ROOT_PI / 2), x)
    result: Array = np.copysign(np.where(tail == 0, math.inf, x), y)
    return result


@computed_in(np.float64)
def erfinv(x: Array) -> Array:
    """The inverse of `erf`."""
    return _inverse(x, 1 - abs(x))


@computed_in(np.float64)
def ndtri(x: Array) -> Array:
    """The inverse of the standard normal distribution function."""
    return math.sqrt(2) * _inverse(2 * x - 1, 2 * np.minimum(x, 1 - x))
