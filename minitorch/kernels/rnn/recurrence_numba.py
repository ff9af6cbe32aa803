"""A whole recurrence in one call. The sequences are independent, so each thread takes some from end to end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...backend.arrays import Array
from ..machine.compiling import inner, plain
from ..machine.gemm import copy
from ..machine.parallel import forked, parts_for, room_for, shared
from ..machine.simd import NARROW, filled, store, submatrix, whole_lanes
from ..machine.small_gemm import NO_ROWS, multiply
from .cells import Cell
from .cells_numba import activate, gru_rows, gru_rows_back, lstm_rows, lstm_rows_back, tanh_rows_back
from .recurrence import Grads, Residuals, Schedule


def _fits(fed: Array, cell: Cell, schedule: Schedule, weight_hh: Array, states: Sequence[Array]) -> bool:
    batch, size = states[0].shape
    if not 0 <= min(schedule.sizes) <= max(schedule.sizes) <= batch or states[-1].shape != (batch, size):
        return False
    if fed.shape != (sum(schedule.sizes), cell.gates * size) or weight_hh.shape != (cell.gates * size, size):
        return False
    return plain(fed, *states) and weight_hh.dtype == fed.dtype and weight_hh.flags.aligned


def _parts(fed: Array, batch: int) -> int:
    return min(parts_for(fed.size), -(-batch // 4))


def _rooms(parts: int, weights: Array, batch: int) -> tuple[Array, Array]:
    """Room for each part's own copy of the weights, and for its product with them.

    The rows of a copy are never a multiple of 32 apart, or they would crowd into a part of the cache.
    """
    width = whole_lanes(weights.shape[1])
    return room_for(parts, (len(weights), width | 2 * NARROW), cleared=False), room_for(1, (batch, width))[0]


def _own_state(cell: Cell, states: Sequence[Array]) -> tuple[Array | None, Array | None]:
    """The state that a GRU mixes, and an LSTM's memory. Numba spends no time on the branch for the one that is None."""
    return states[0] if cell.mixes else None, states[1] if len(states) > 1 else None


def run_steps(
    fed: Array,
    cell: Cell,
    schedule: Schedule,
    weight_hh: Array,
    _: None,
    residuals: Residuals,
    biases: Array,
    states: Sequence[Array],
    output: Array,
) -> object:
    if not (_fits(fed, cell, schedule, weight_hh, states) and plain(fed, biases)):
        return NotImplemented
    hidden, parts = states[0], _parts(fed, len(states[0]))
    notes, rooms = residuals.notes.reshape(-1, cell.slots, hidden.shape[1]), _rooms(parts, weight_hh.T, len(hidden))
    arrays = fed, weight_hh.T, *rooms, biases, notes, hidden, *_own_state(cell, states), residuals.before, output
    _run(parts, np.array(schedule.steps()), schedule.keep, cell.gates, *arrays)
    return None


def run_steps_back(
    grad_fed: Array, cell: Cell, schedule: Schedule, weight_hh: Array, _: None, residuals: Residuals, grads: Grads
) -> object:
    if not _fits(grad_fed, cell, schedule, weight_hh, grads.states):
        return NotImplemented
    grad_hidden, own = grads.states[0], _own_state(cell, grads.states)
    notes, parts = residuals.notes.reshape(-1, cell.slots, grad_hidden.shape[1]), _parts(grad_fed, len(grad_hidden))
    grad_output = (
        np.zeros_like(residuals.before) if grads.output is None else np.require(grads.output, None, ["C", "W"])
    )
    arrays = weight_hh, *_rooms(parts, weight_hh, len(grad_hidden)), notes, grad_hidden, *own, grad_output
    _run_back(parts, np.array(schedule.steps()[::-1]), grad_fed, grads.recurrent, *arrays)
    return None


@inner
def _own_copy(weights: Array, room: Array) -> Array:
    """Copy the weights, and clear the rest of their last lanes: what lies there might be slow to multiply."""
    for row in range(len(room)):
        store(room, row * room.strides[0] // 4 + room.shape[1] - NARROW, filled(0, NARROW))
    copy(weights, room)
    return room


@shared
def _run(
    part: int,
    parts: int,
    steps: Array,
    keep: bool,
    gates: int,
    fed: Array,
    weights: Array,
    copies: Array,
    recurrent: Array,
    biases: Array,
    notes: Array,
    hidden: Array,
    mixed: Array | None,
    memory: Array | None,
    before: Array,
    output: Array,
) -> None:
    if forked(part, parts):
        return
    first, end = len(hidden) * part // parts, len(hidden) * (part + 1) // parts
    size, width = hidden.shape[1], recurrent.shape[1]
    own = _own_copy(weights, submatrix(copies, (part, 0, 0), size, width))
    for step in range(len(steps)):
        start, count = steps[step, 0], steps[step, 1]
        last = max(min(end, count), first)
        kept = notes[start : start + count] if keep else notes[:]
        note = kept.reshape(kept.shape[1], len(kept), kept.shape[2])
        state, products = (
            submatrix(hidden, (first, 0), last - first, size),
            submatrix(recurrent, (first, 0), last - first, width),
        )
        copy(state, submatrix(before, (start + first, 0), last - first, size))
        multiply(state, own, submatrix(own, (0, 0), NO_ROWS, 0), products)
        activate(first, last, note, 2 if gates == 3 else gates, 2 if gates > 1 else 0, fed[start:], recurrent, biases)
        if gates == 1:
            copy(submatrix(note, (0, first, 0), last - first, size), state)
        if mixed is not None:
            gru_rows(first, last, note, fed[start:], recurrent, biases, mixed)
        if memory is not None:
            lstm_rows(first, last, note, hidden, memory)
        copy(state, submatrix(output, (start + first, 0), last - first, size))


@shared
def _run_back(
    part: int,
    parts: int,
    steps: Array,
    grad_fed: Array,
    grad_recurrent: Array,
    weights: Array,
    copies: Array,
    passed: Array,
    notes: Array,
    grad_hidden: Array,
    grad_mixed: Array | None,
    grad_memory: Array | None,
    grad_output: Array,
) -> None:
    if forked(part, parts):
        return
    first, end = len(grad_hidden) * part // parts, len(grad_hidden) * (part + 1) // parts
    (depth, size), width = weights.shape, passed.shape[1]
    own = _own_copy(weights, submatrix(copies, (part, 0, 0), depth, width))
    for step in range(len(steps)):
        start, count = steps[step, 0], steps[step, 1]
        last = max(min(end, count), first)
        state, sums = (
            submatrix(grad_hidden, (first, 0), last - first, size),
            submatrix(passed, (first, 0), last - first, width),
        )
        note = notes[start : start + count].reshape(notes.shape[1], count, notes.shape[2])
        for row in range(first, last):
            for j in range(grad_hidden.shape[1]):
                grad_hidden[row, j] += grad_output[np.uint64(start + row), j]
        if grad_mixed is not None:
            gru_rows_back(first, last, note, grad_fed[start:], grad_recurrent[start:], grad_mixed)
            copy(state, sums)  # the share that does not go through the weights
        if grad_memory is not None:
            lstm_rows_back(first, last, note, grad_fed[start:], grad_hidden, grad_memory)
        if grad_mixed is None and grad_memory is None:
            tanh_rows_back(first, last, note, grad_fed[start:], grad_hidden)
        direct = submatrix(sums, (0, 0), NO_ROWS if grad_mixed is None else last - first, width)
        multiply(submatrix(grad_recurrent, (start + first, 0), last - first, depth), own, direct, sums)
        copy(submatrix(sums, (0, 0), last - first, size), state)
