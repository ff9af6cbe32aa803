"""Bessel functions of the orders 0 and 1, on whole arrays."""

from __future__ import annotations

import functools
import math

import numpy as np

from ..backend.arrays import Array
from .precision import computed_in, polynomial

_LARGE = 20  # from here on, the asymptotic series are accurate in float64


@functools.cache
def _asymptotic(order: int) -> tuple[float, ...]:
    """The coefficients of Hankel's series in `1 / x`, which every kind of Bessel function shares."""
    terms = [1.0]
    for k in range(1, 30):
        terms.append(terms[-1] * (4 * order**2 - (2 * k - 1) ** 2) / (8 * k))
    return tuple(terms)


def _scaled_i(x: Array, order: int) -> Array:
    size = abs(x)
    series = tuple(1 / (math.factorial(k) * math.factorial(k + order)) for k in range(40))
    near = polynomial(size * size / 4, series) * (size / 2) ** order * np.exp(-size)
    far = polynomial(-1 / size, _asymptotic(order)) / np.sqrt(2 * math.pi * size)
    result: Array = np.where(size < _LARGE, near, far) * np.sign(x) ** order
    return result


@computed_in(np.float64)
def i0e(x: Array) -> Array:
    """`exp(-|x|) * I0(x)`."""
    return _scaled_i(x, 0)


@computed_in(np.float64)
def i1e(x: Array) -> Array:
    """`exp(-|x|) * I1(x)`."""
    return _scaled_i(x, 1)


@computed_in(np.float64)
def i0(x: Array) -> Array:
    """The modified Bessel function of the first kind and order 0."""
    result: Array = _scaled_i(x, 0) * np.exp(abs(x))
    return result


@computed_in(np.float64)
def i1(x: Array) -> Array:
    """The modified Bessel function of the first kind and order 1."""
    result: Array = _scaled_i(x, 1) * np.exp(abs(x))
    return result
