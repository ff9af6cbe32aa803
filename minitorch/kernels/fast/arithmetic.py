"""Sums and products, with the rows shared among the threads."""

from __future__ import annotations

import math

import numpy as np

from ...backend.arrays import Array
from .lanes import WIDTH, add, load, store, times
from .products import in_lanes
from .threads import forked, parts_for, portion, shared


def combine(x: Array, y: Array, operation: np.ufunc, out: Array) -> object:
    if x.shape != out.shape or not x.ndim or y.shape not in (x.shape, x.shape[-1:]) or not out.flags.writeable:
        return NotImplemented
    whole = y.shape == x.shape and x.flags.c_contiguous and y.flags.c_contiguous and out.flags.c_contiguous
    try:
        rows = [each.reshape(-1, math.gcd(x.size, 256) if whole else x.shape[-1], copy=False) for each in (x, y, out)]
    except ValueError:  # the rows are not evenly spaced
        return NotImplemented
    if not in_lanes(*rows):
        return NotImplemented
    _combine(parts_for(x.size), *rows, operation is np.add)
    return out


@shared
def _combine(part: int, parts: int, x: Array, y: Array, out: Array, adding: bool) -> None:
    if forked(part, parts):
        return
    x_step, y_step, out_step = x.strides[0] // 4, y.strides[0] // 4 if len(y) > 1 else 0, out.strides[0] // 4
    for row in portion(part, parts, len(x)):
        for i in range(0, x.shape[1], WIDTH):
            a, b = load(x, row * x_step + i), load(y, row * y_step + i)
            store(out, row * out_step + i, add(a, b) if adding else times(a, b))
