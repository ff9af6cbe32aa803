"""The exponentials of many scores, and the totals of their rows, in one pass."""

from __future__ import annotations

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..machine.compiling import as_written, plain
from ..machine.parallel import forked, parts_for, portion, shared
from ..machine.simd import NARROW, exp, filled, lane_sum, last_lanes, load, store, where

_TERMS = 2**10  # in float32 lanes, before they are added to a float64 total


def exponentials(scores: Array) -> object:
    if not plain(scores) or scores.shape[1] < NARROW:
        return NotImplemented
    powers, totals = pool.empty(scores.shape, scores), np.empty(len(scores), np.float32)
    _exponentials(parts_for(2 * scores.size), scores, powers, totals)
    return powers, totals


@shared
def _exponentials(part: int, parts: int, scores: Array, powers: Array, totals: Array) -> None:
    as_written()
    if forked(part, parts):
        return
    length = scores.shape[1]
    for row in portion(part, parts, len(scores)):
        total = 0.0
        for first in range(0, length, _TERMS):
            some = filled(0, NARROW)
            for done in range(first, min(first + _TERMS, length), NARROW):
                at = min(done, length - NARROW)
                lanes = exp(load(scores, row * length + at, NARROW))
                store(powers, row * length + at, lanes)
                some = some + where(last_lanes(NARROW + at - done, NARROW), lanes, 0)
            total += lane_sum(some)
        totals[row] = total
