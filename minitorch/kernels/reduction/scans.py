"""Running results along an axis."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array, Index
from ...backend.devices import on_host
from ..precision import widening


def stretch(axis: int, start: int | None, stop: int | None, step: int | None = None) -> Index:
    """The index for `start:stop:step` along `axis`."""
    return (*[slice(None)] * axis, slice(start, stop, step), ...)


def places(x: Array, axis: int) -> Array:
    """0, 1, 2... along `axis`, in a shape that broadcasts with `x`."""
    return np.arange(x.shape[axis], dtype=np.int64, like=x).reshape(x.shape[axis], *[1] * (x.ndim - axis - 1))


def shifted(x: Array, axis: int, steps: int, fill: float) -> Array:
    """`x` moved `steps` places on along `axis`, or back if that is negative, with `fill` in the gap."""
    result = np.full_like(x, fill)
    if steps > 0:
        result[stretch(axis, steps, None)] = x[stretch(axis, None, -steps)]
    else:
        result[stretch(axis, None, steps)] = x[stretch(axis, -steps, None)]
    return result


def _double(x: Array) -> np.dtype[np.generic]:
    """The dtype to accumulate in. Every term is rounded into the total, so floats get all the digits there are."""
    return np.promote_types(x.dtype, np.float64) if x.dtype.kind in "fc" else x.dtype


@widening
def cumsum(x: Array, axis: int) -> Array:
    return x.cumsum(axis, _double(x)).astype(x.dtype, copy=False)


@widening
def cumprod(x: Array, axis: int) -> Array:
    return x.cumprod(axis, _double(x)).astype(x.dtype, copy=False)


@widening
def logcumsumexp(x: Array, axis: int) -> Array:
    return running(np.logaddexp, x.astype(_double(x)), axis).astype(x.dtype, copy=False)


def running(combine: np.ufunc, x: Array, axis: int) -> Array:
    """Each element combined with all those before it. CuPy can `accumulate` only sums and products."""
    return combine.accumulate(x, axis) if on_host(x) else by_doubling(combine, x, axis)


def by_doubling(combine: np.ufunc, x: Array, axis: int) -> Array:
    """`running` in log n passes, after each of which an element covers twice as many of those before it."""
    result, reach = x.copy(), 1
    while reach < x.shape[axis]:
        later = stretch(axis, reach, None)
        result[later] = combine(result[stretch(axis, None, -reach)], result[later])
        reach *= 2
    return result


def latest(marked: Array, axis: int) -> Array:
    """For each element, the last position up to its own that is marked, or 0."""
    return running(np.maximum, np.where(marked, places(marked, axis), 0), axis)
