"""A whole LSTM or GRU in one call. The sequences are independent, so each thread takes some from end to end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...backend.arrays import Array
from ..machine.compiling import inner, plain
from ..machine.gemm import copy
from ..machine.parallel import forked, parts_for, room_for, shared
from ..machine.simd import NARROW, filled, store, whole_lanes
from ..machine.small_gemm import NO_ROWS, multiply
from .cells import Cell
from .cells_numba import activate, gru_rows, gru_rows_back, lstm_rows, lstm_rows_back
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
    return (states[0], None) if cell.mixes else (None, states[1])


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
    _run(parts, np.array(schedule.steps()), schedule.keep, *arrays)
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
def _take_copy(weights: Array, room: Array, width: int) -> None:
    """Copy the weights, and clear the rest of their last lanes: what lies there might be slow to multiply."""
    for row in range(len(weights)):
        store(room[row], width - NARROW, filled(0, NARROW))
    copy(weights, room)


@shared
def _run(
    part: int,
    parts: int,
    steps: Array,
    keep: bool,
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
    _take_copy(weights, copies[part], recurrent.shape[1])
    for step in range(len(steps)):
        start, count = steps[step, 0], steps[step, 1]
        last = min(end, count)
        kept = notes[start : start + count] if keep else notes[:]
        note = kept.reshape(kept.shape[1], len(kept), kept.shape[2])
        copy(hidden[first:last], before[start + first :])
        multiply(hidden[first:last], copies[part], recurrent[:NO_ROWS], recurrent[first:last])
        activate(first, last, note, 2 if memory is None else 4, 2, fed[start:], recurrent, biases)
        if mixed is not None:
            gru_rows(first, last, note, fed[start:], recurrent, biases, mixed)
        if memory is not None:
            lstm_rows(first, last, note, hidden, memory)
        copy(hidden[first:last], output[start + first :])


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
    _take_copy(weights, copies[part], passed.shape[1])
    for step in range(len(steps)):
        start, count = steps[step, 0], steps[step, 1]
        last = min(end, count)
        note = notes[start : start + count].reshape(notes.shape[1], count, notes.shape[2])
        for row in range(first, last):
            for j in range(grad_hidden.shape[1]):
                grad_hidden[row, j] += grad_output[np.uint64(start + row), j]
        if grad_mixed is not None:
            gru_rows_back(first, last, note, grad_fed[start:], grad_recurrent[start:], grad_mixed)
            copy(grad_mixed[first:last], passed[first:])  # the share that does not go through the weights
        if grad_memory is not None:
            lstm_rows_back(first, last, note, grad_fed[start:], grad_hidden, grad_memory)
        direct = passed[:NO_ROWS] if grad_mixed is None else passed[first:last]
        multiply(grad_recurrent[start + first : start + last], copies[part], direct, passed[first:last])
        copy(passed[first:last, : grad_hidden.shape[1]], grad_hidden[first:])
