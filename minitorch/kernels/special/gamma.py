"""The gamma function's family, on whole arrays.

Each has a series that is accurate for large arguments, a recurrence that leads there from small ones, and a
reflection for negative ones.
"""

from __future__ import annotations

import math

import numpy as np

from ...backend.arrays import Array
from ..precision import computed_in, polynomial

_SHIFT = 10  # steps of the recurrence, after which the series have converged in float64
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6, 16: -3617 / 510}
_LGAMMA_SERIES = tuple(number / (n * (n - 1)) for n, number in _BERNOULLI.items())
_DIGAMMA_SERIES = tuple(number / n for n, number in _BERNOULLI.items())


def _angle(x: Array) -> Array:
    """`π * x` less whole half turns, which is exact at the poles."""
    angle: Array = math.pi * (x - np.rint(x))
    return angle


@computed_in(np.float64)
def lgamma(x: Array) -> Array:
    """`log|Γ(x)|`, by Stirling's series."""
    size = abs(x)
    product = size.copy()
    for step in range(1, _SHIFT):
        product *= size + step
    small = size < _SHIFT
    z = np.where(small, size + _SHIFT, size)
    result = (z - 0.5) * (np.log(z) - 1) + (math.log(2 * math.pi) - 1) / 2 + polynomial(1 / (z * z), _LGAMMA_SERIES) / z
    result = np.where((size == 1) | (size == 2), 0, result - np.log(np.where(small, product, 1)))
    reflected = math.log(math.pi) - np.log(abs(np.sin(_angle(x)))) - np.log(size) - result
    return np.where(np.isinf(x), math.inf, np.where(x < 0, reflected, result))


@computed_in(np.float64)
def digamma(x: Array) -> Array:
    """The derivative of `lgamma`."""
    start = np.where(x < 0, 1 - x, x)
    z = start + _SHIFT
    result = np.log(z) - 0.5 / z - polynomial(1 / (z * z), _DIGAMMA_SERIES) / (z * z)
    for step in range(_SHIFT):
        result -= 1 / (start + step if step else start)  # adding 0 would lose the sign of -0.0
    reflected = np.where(x == np.rint(x), math.nan, result - math.pi / np.tan(_angle(x)))
    return np.where(x < 0, reflected, result)


def _positive_zeta(x: Array, q: Array) -> Array:
    """The first terms one by one, and the rest by the Euler-Maclaurin formula."""
    z = q + _SHIFT
    last = z**-x
    total = z ** (1 - x) / (x - 1) + last / 2
    term = last * x / z
    for n, number in _BERNOULLI.items():
        total += term * (number / math.factorial(n))
        term = term * ((x + n - 1) / z) * ((x + n) / z)
    for step in reversed(range(_SHIFT)):
        total += (q + step) ** -x
    result: Array = total
    return result


@computed_in(np.float64)
def zeta(x: Array, q: Array) -> Array:
    """Hurwitz's zeta function: the sum of `(q + k) ** -x` over k = 0, 1, 2..."""
    fraction = q - np.floor(q)
    result = _positive_zeta(x, np.where(q > 0, q, fraction))
    if (q <= 0).any():  # add the terms with a negative base, which are real only for a whole x
        negative = (-1.0) ** x * (_positive_zeta(x, np.ceil(q) - q) - _positive_zeta(x, 1 - q))
        result = np.where(q > 0, result, np.where(fraction == 0, math.inf, result + negative))
    return np.where(x == 1, math.inf, np.where(x < 1, math.nan, result))


def polygamma(x: Array, n: int) -> Array:
    """Derivative number `n` of `digamma`."""

    def from_zeta(x: Array) -> Array:
        return zeta(n + 1, x) * (math.gamma(n + 1) if n < 171 else math.inf) * (1 if n % 2 else -1)

    return computed_in(np.float64)(from_zeta)(x) if n else digamma(x)


def _incomplete(a: Array, x: Array) -> tuple[Array, Array]:
    """The lower and the upper share of the integral for Γ(a). The smaller one is summed, and gives the other."""
    regular = (a > 0) & (x > 0) & np.isfinite(a) & np.isfinite(x)
    below = x < a + 1
    factor = np.exp(a * np.log(x) - x - lgamma(a))
    # Both expansions converge slowest where x is near a, in a number of steps that grows as the root of a.
    slowest = float(np.where(regular & (factor > 0), a, 0).max()) if a.size else 0
    series, fraction = np.ones_like(a), np.zeros_like(a)
    for n in range(100 + int(9 * math.sqrt(min(slowest, 1e9))), 0, -1):
        series = 1 + series * x / (a + n)
        fraction = n * (a - n) / (x + 2 * n + 1 - a + fraction)
    share = factor * np.where(below, series / a, 1 / (x + 1 - a + fraction))
    limit = np.where((a >= 0) & (x >= 0) & (a != x), x > a, math.nan)
    lower = np.where(regular, np.where(below, share, 1 - share), limit)
    return lower, np.where(regular & ~below, share, 1 - lower)


@computed_in(np.float64)
def lower_gamma(x: Array, y: Array) -> Array:
    """The share of the integral for Γ(x) that lies below `y`."""
    return _incomplete(x, y)[0]


@computed_in(np.float64)
def upper_gamma(x: Array, y: Array) -> Array:
    """The share of the integral for Γ(x) that lies above `y`."""
    return _incomplete(x, y)[1]
