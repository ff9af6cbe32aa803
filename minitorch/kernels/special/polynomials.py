"""Orthogonal polynomials. Each family follows from its first member and a recurrence."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...backend.arrays import Array
from ..precision import computed_in

Routine = Callable[..., Array]


def _family(first: Routine, following: Routine) -> Routine:
    """The function `(x, n) -> P[n](x)`, given `P[1](x)` and `P[k + 1] = following(x, k, P[k], P[k - 1])`."""

    def member(x: Array, n: Array) -> Array:
        degree = np.trunc(np.where(np.isfinite(n), n, -1))
        previous, current = np.ones_like(x), first(x)
        result = np.where(degree == 0, previous, 0)
        for k in range(1, int(degree.max()) + 1 if n.size else 0):
            result = np.where(degree == k, current, result)
            previous, current = current, following(x, k, current, previous)
        return result

    return computed_in(np.float64)(member)


def chebyshev(slope: int, offset: int, shifted: bool = False) -> Routine:
    """The Chebyshev polynomials that start with `slope * x + offset`, on [-1, 1] or, `shifted`, on [0, 1]."""
    a, b = (2, -1) if shifted else (1, 0)
    return _family(lambda x: slope * (a * x + b) + offset, lambda x, k, p, q: 2 * (a * x + b) * p - q)


hermite_h = _family(lambda x: 2 * x, lambda x, k, p, q: 2 * x * p - 2 * k * q)
hermite_he = _family(lambda x: x, lambda x, k, p, q: x * p - k * q)
laguerre = _family(lambda x: 1 - x, lambda x, k, p, q: ((2 * k + 1 - x) * p - k * q) / (k + 1))
legendre = _family(lambda x: x, lambda x, k, p, q: ((2 * k + 1) * x * p - k * q) / (k + 1))
