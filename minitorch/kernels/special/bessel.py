"""Bessel functions and the Airy function, on whole arrays."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from ...backend.arrays import Array
from ..precision import computed_in, polynomial

_TINY = 1e-9  # below this, the leading terms are enough
_LARGE = 20  # from here on, the asymptotic series are accurate in float64


@functools.cache
def _asymptotic(order: float) -> tuple[float, ...]:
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


@functools.cache
def _legendre_rule() -> list[tuple[float, float]]:
    nodes, weights = np.polynomial.legendre.leggauss(96)
    return list(zip(((nodes + 1) / 2).tolist(), (weights / 2).tolist()))


def _integral(function: Callable[[Array], Array], end: Array) -> Array:
    """The integral of `function` from 0 to `end`, by Gauss-Legendre quadrature."""
    total: Array = end * sum(weight * function(node * end) for node, weight in _legendre_rule())
    return total


def _hankel(x: Array, order: float) -> Array:
    """`J(x) + i Y(x)` for x > 0, from Schläfli's integrals or, far out, from Hankel's series."""
    turn = complex(math.cos(math.pi * order), -math.sin(math.pi * order))
    wave = _integral(lambda t: np.exp(1j * (x * np.sin(t) - order * t)), np.full_like(x, math.pi))
    decay = _integral(
        lambda t: (np.exp(order * t) + turn * np.exp(-order * t)) / np.exp(x * np.sinh(t)), np.arcsinh(45 / x)
    )
    far = polynomial(1j / x, _asymptotic(order)) * np.exp(1j * x) * 1j ** (-order - 0.5) * np.sqrt(2 / (math.pi * x))
    return np.where(x < _LARGE, (wave - 1j * decay) / math.pi, far)


def _scaled_k(x: Array, order: float) -> Array:
    """`exp(x) * K(x)` for x > 0."""
    end = 2 * np.arcsinh(np.sqrt(22 / x))
    return _integral(lambda t: np.exp(-2 * x * np.sinh(t / 2) ** 2) * np.cosh(order * t), end)


def _leading_k(x: Array, order: int) -> Array:
    leading: Array = np.where(x < 0, math.nan, 1 / abs(x)) if order else -np.log(x / 2) - np.euler_gamma
    return leading


def j(order: int) -> Callable[[Array], Array]:
    """The Bessel function of the first kind, of order 0 or 1."""

    def bessel(x: Array) -> Array:
        far = _hankel(abs(x), order).real * np.sign(x) ** order
        near = (x / 2) ** order * (1 - x * x / (4 + 4 * order) * (1 - x * x / (16 + 8 * order)))
        values: Array = np.where(abs(x) < 1e-3, near, far)
        return values

    return computed_in(np.float64)(bessel)


def y(order: int) -> Callable[[Array], Array]:
    """The Bessel function of the second kind, of order 0 or 1."""
    return computed_in(np.float64)(
        lambda x: np.where(x < _TINY, -2 / math.pi * _leading_k(x, order), _hankel(x, order).imag)
    )


def k(order: int, scaled: bool) -> Callable[[Array], Array]:
    """The modified Bessel function of the second kind, of order 0 or 1, times `exp(x)` if `scaled`."""

    def bessel(x: Array) -> Array:
        result = np.where(x < _TINY, _leading_k(x, order) * np.exp(x), np.where(x == math.inf, 0, _scaled_k(x, order)))
        if not scaled:
            result *= np.exp(-x)
        return result

    return computed_in(np.float64)(bessel)


@computed_in(np.float64)
def airy_ai(x: Array) -> Array:
    """The Airy function Ai, from Bessel functions of order 1/3."""
    root = np.sqrt(abs(x))
    phase = 2 / 3 * root**3
    waves = _hankel(phase, 1 / 3)
    left = root / 2 * (waves.real - waves.imag / math.sqrt(3))
    right = root / (math.pi * math.sqrt(3)) * _scaled_k(phase, 1 / 3) * np.exp(-phase)
    middle = 1 / (3 ** (2 / 3) * math.gamma(2 / 3)) - x / (3 ** (1 / 3) * math.gamma(1 / 3))
    return np.where(abs(x) < 1e-5, middle, np.where(x < 0, left, right))
