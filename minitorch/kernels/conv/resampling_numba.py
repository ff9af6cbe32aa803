"""Resampling by the matrix's own entries, with none of its zeros."""

from __future__ import annotations

from ...backend import pool
from ...backend.arrays import Array, contiguous
from ..machine.gemm import copy
from ..machine.matrices import submatrix
from ..machine.parallel import forked, parts_for, portion, room_for, shared
from ..machine.simd import NARROW, filled, load, multiply_add, spread, store
from .resampling import Resampling


def resample_lines(lines: Array, matrix: Resampling) -> object:
    if lines.shape[1] != matrix.shape[1] or not lines.flags.aligned:
        return NotImplemented
    out, parts = pool.empty((len(lines), matrix.shape[0], lines.shape[2]), lines), parts_for(lines.size)
    lines, result = contiguous(lines), out
    if lines.shape[2] == 1:  # then neighbouring lines share the lanes
        lines, result = lines.swapaxes(0, 2), out.swapaxes(0, 2)
    _resample(parts, lines, result, *matrix.by_target, room_for(parts, (sum(matrix.shape), NARROW)))
    return out


@shared
def _resample(
    part: int, parts: int, lines: Array, out: Array, splits: Array, sources: Array, weights: Array, room: Array
) -> None:
    if forked(part, parts):
        return
    (outers, length, inners), targets = lines.shape, out.shape[1]
    blocks = (inners - 1) // NARROW + 1
    for piece in portion(part, parts, outers * blocks):
        corner = piece // blocks, 0, piece % blocks * NARROW
        count = min(inners - corner[2], NARROW)
        given, found = submatrix(room, (part, 0, 0), length, count), submatrix(room, (part, length, 0), targets, count)
        copy(submatrix(lines, corner, length, count), given)
        for target in range(targets):
            total = filled(0, NARROW)
            for entry in range(splits[target], splits[target + 1]):
                total = multiply_add(
                    spread(weights, entry, NARROW), load(given, sources[entry] * NARROW, NARROW), total
                )
            store(found, target * NARROW, total)
        result = submatrix(out, corner, targets, count)
        if result.strides[1] == 4:
            copy(found, result)
        else:
            copy(found.T, result.T)
