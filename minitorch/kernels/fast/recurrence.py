"""A whole LSTM or GRU in one call. The sequences are independent, so each thread takes some from end to end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...backend.arrays import Array
from ..cells import Cell
from ..recurrence import Grads, Schedule, Work
from .cells import activate, gru_rows, gru_rows_back, lstm_rows, lstm_rows_back
from .compiling import inner, plain
from .lanes import WIDTH
from .products import in_lanes, multiply
from .threads import forked, parts_for, room_for, shared


def _fits(fed: Array, cell: Cell, schedule: Schedule, weight_hh: Array, states: Sequence[Array]) -> bool:
    batch, size = states[0].shape
    if not 0 <= min(schedule.sizes) <= max(schedule.sizes) <= batch or states[-1].shape != (batch, size):
        return False
    if fed.shape != (sum(schedule.sizes), cell.gates * size) or weight_hh.shape != (cell.gates * size, size):
        return False
    return in_lanes(fed, *states) and plain(fed, *states)


def _spaced(matrix: Array) -> Array:
    """A copy with a gap after each row. Rows a power of two apart would crowd into a few places of the cache."""
    copy = room_for(1, (len(matrix), matrix.shape[1] + 2 * WIDTH))[0, : len(matrix), : matrix.shape[1]]
    copy[...] = matrix
    return copy


def _parts(fed: Array, batch: int) -> int:
    return min(parts_for(fed.size), -(-batch // 4))


def run_steps(
    fed: Array,
    cell: Cell,
    schedule: Schedule,
    weight_hh: Array,
    _: None,
    work: Work,
    biases: Array,
    states: Sequence[Array],
    output: Array,
) -> object:
    if not (_fits(fed, cell, schedule, weight_hh, states) and plain(fed, biases)):
        return NotImplemented
    hidden, memory = states[0], None if cell.mixes else states[1]
    notes = work.notes.reshape(-1, cell.slots, hidden.shape[1])
    recurrent, weights = np.empty((len(hidden), fed.shape[1]), np.float32), _spaced(weight_hh.T)
    arrays = fed, recurrent, weights, biases, notes, hidden, memory, work.before, output
    _run(_parts(fed, len(hidden)), np.array(schedule.steps()), schedule.keep, *arrays)
    return None


def run_steps_back(
    grad_fed: Array, cell: Cell, schedule: Schedule, weight_hh: Array, _: None, work: Work, grads: Grads
) -> object:
    if not _fits(grad_fed, cell, schedule, weight_hh, grads.states):
        return NotImplemented
    grad_hidden, grad_memory = grads.states[0], None if cell.mixes else grads.states[1]
    notes = work.notes.reshape(-1, cell.slots, grad_hidden.shape[1])
    grad_output = np.zeros_like(work.before) if grads.output is None else np.require(grads.output, None, ["C", "W"])
    arrays = grad_fed, grads.recurrent, _spaced(weight_hh), notes, grad_hidden, grad_memory, grad_output
    _run_back(_parts(grad_fed, len(grad_hidden)), np.array(schedule.steps()[::-1]), *arrays)
    return None


@inner
def _copy_rows(source: Array, target: Array, start: int, first: int, last: int) -> None:
    for row in range(first, last):
        for j in range(source.shape[1]):
            target[np.uint64(start + row), j] = source[row, j]


@shared
def _run(
    part: int,
    parts: int,
    steps: Array,
    keep: bool,
    fed: Array,
    recurrent: Array,
    weights: Array,
    biases: Array,
    notes: Array,
    hidden: Array,
    memory: Array | None,
    before: Array,
    output: Array,
) -> None:
    if forked(part, parts):
        return
    first, end = len(hidden) * part // parts, len(hidden) * (part + 1) // parts
    for step in range(len(steps)):
        start, count = steps[step, 0], steps[step, 1]
        last = min(end, count)
        kept = notes[start : start + count] if keep else notes[:]
        note = kept.reshape(kept.shape[1], len(kept), kept.shape[2])
        _copy_rows(hidden, before, start, first, last)
        multiply(hidden[first:last], weights, recurrent[first:last], False)
        activate(first, last, note, 2 if memory is None else 4, 2, fed[start:], recurrent, biases)
        if memory is None:
            gru_rows(first, last, note, fed[start:], recurrent, biases, hidden)
        else:
            lstm_rows(first, last, note, hidden, memory)
        _copy_rows(hidden, output, start, first, last)


@shared
def _run_back(
    part: int,
    parts: int,
    steps: Array,
    grad_fed: Array,
    grad_recurrent: Array,
    weights: Array,
    notes: Array,
    grad_hidden: Array,
    grad_memory: Array | None,
    grad_output: Array,
) -> None:
    if forked(part, parts):
        return
    first, end = len(grad_hidden) * part // parts, len(grad_hidden) * (part + 1) // parts
    for step in range(len(steps)):
        start, count = steps[step, 0], steps[step, 1]
        last = min(end, count)
        note = notes[start : start + count].reshape(notes.shape[1], count, notes.shape[2])
        for row in range(first, last):
            for j in range(grad_hidden.shape[1]):
                grad_hidden[row, j] += grad_output[np.uint64(start + row), j]
        if grad_memory is None:
            gru_rows_back(first, last, note, grad_fed[start:], grad_recurrent[start:], grad_hidden)
        else:
            lstm_rows_back(first, last, note, grad_fed[start:], grad_hidden, grad_memory)
        multiply(grad_recurrent[start + first : start + last], weights, grad_hidden[first:last], grad_memory is None)
