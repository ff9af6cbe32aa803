"""A whole recurrence in one call. The sequences are independent, so each thread takes some from end to end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...backend.arrays import Array, contiguous
from ..machine.compiling import as_written, inner, plain
from ..machine.gemm import NO_ROWS, WIDE, add_run, copy
from ..machine.matrices import rows_of, submatrix
from ..machine.parallel import forked, parts_for, room_for, shared
from ..machine.simd import whole_lanes
from ..machine.small_gemm import multiply
from .cells import Cell
from .cells_numba import gru_rows, gru_rows_back, lstm_rows, lstm_rows_back, tanh_rows, tanh_rows_back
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

    A copy is a stack of *panels*, one for each band of columns, so that a product reads it from end to end. The columns
    beyond the last are zeros.
    """
    depth, width = len(weights), whole_lanes(weights.shape[1])
    panels = room_for(parts, (-(-width // WIDE) * depth, WIDE), cleared=width > weights.shape[1])
    return panels, room_for(1, (batch, width))[0]


def _own_state(cell: Cell, states: Sequence[Array]) -> list[Array | None]:
    """A plain RNN's state, a GRU's, and an LSTM's memory. Numba compiles no branch for those that are None."""
    return [states[-1] if cell.gates == gates else None for gates in (1, 3, 4)]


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
    arrays = fed, weight_hh.T, *_rooms(parts, weight_hh.T, len(hidden)), biases, residuals.notes, hidden
    steps = np.array(schedule.steps()), cell.slots * schedule.keep
    _run(parts, *steps, *arrays, *_own_state(cell, states), residuals.before, output)
    return None


def run_steps_back(
    grad_fed: Array, cell: Cell, schedule: Schedule, weight_hh: Array, _: None, residuals: Residuals, grads: Grads
) -> object:
    if not _fits(grad_fed, cell, schedule, weight_hh, grads.states):
        return NotImplemented
    grad_hidden, parts = grads.states[0], _parts(grad_fed, len(grads.states[0]))
    grad_output = np.zeros_like(residuals.before) if grads.output is None else contiguous(grads.output)
    arrays = grad_fed, grads.recurrent, weight_hh, *_rooms(parts, weight_hh, len(grad_hidden)), residuals.notes
    steps = np.array(schedule.steps()[::-1]), cell.slots
    _run_back(parts, *steps, *arrays, grad_hidden, *_own_state(cell, grads.states), grad_output)
    return None


@inner
def _pack(weights: Array, panels: Array) -> None:
    depth, width = weights.shape
    for left in range(0, width, WIDE):
        copy(
            submatrix(weights, (0, left), depth, min(width - left, WIDE)), rows_of(panels, left // WIDE * depth, depth)
        )


@inner
def _multiply_packed(x: Array, panels: Array, out: Array, adds: bool) -> None:
    """`out = x @ weights`, or if it `adds` then `out += x @ weights`."""
    (rows, depth), width = x.shape, out.shape[1]
    for left in range(0, width, WIDE):
        band = submatrix(out, (0, left), rows, min(width - left, WIDE))
        multiply(x, rows_of(panels, left // WIDE * depth, depth), rows_of(band, 0, rows if adds else NO_ROWS), band)


@shared
def _run(
    part: int,
    parts: int,
    steps: Array,
    slots: int,
    fed: Array,
    weights: Array,
    copies: Array,
    recurrent: Array,
    biases: Array,
    notes: Array,
    hidden: Array,
    simple: Array | None,
    mixed: Array | None,
    memory: Array | None,
    before: Array,
    output: Array,
) -> None:
    """`slots` is 0 if no notes are kept, and then each step writes over the last one's."""
    as_written()
    if forked(part, parts):
        return
    first, end = len(hidden) * part // parts, len(hidden) * (part + 1) // parts
    panels = submatrix(copies, (part, 0, 0), copies.shape[1], WIDE)
    _pack(weights, panels)
    for step in range(len(steps)):
        start, running = steps[step, 0], steps[step, 1]
        count, apart = max(min(end, running) - first, 0), (running if slots else len(hidden)) * hidden.shape[1]
        state, products = rows_of(hidden, first, count), rows_of(recurrent, first, count)
        copy(state, rows_of(before, start + first, count))
        _multiply_packed(state, panels, products, False)
        note, inputs = rows_of(notes, start * slots + first, count), rows_of(fed, start + first, count)
        if simple is not None:
            tanh_rows(note, apart, inputs, products, biases, state)
        if mixed is not None:
            gru_rows(note, apart, inputs, products, biases, state)
        if memory is not None:
            lstm_rows(note, apart, inputs, products, biases, state, rows_of(memory, first, count))
        copy(state, rows_of(output, start + first, count))


@shared
def _run_back(
    part: int,
    parts: int,
    steps: Array,
    slots: int,
    grad_fed: Array,
    grad_recurrent: Array,
    weights: Array,
    copies: Array,
    passed: Array,
    notes: Array,
    grad_hidden: Array,
    simple: Array | None,
    mixed: Array | None,
    grad_memory: Array | None,
    grad_output: Array,
) -> None:
    as_written()
    if forked(part, parts):
        return
    (batch, size), first = grad_hidden.shape, len(grad_hidden) * part // parts
    panels = submatrix(copies, (part, 0, 0), copies.shape[1], WIDE)
    _pack(weights, panels)
    for step in range(len(steps)):
        start, running = steps[step, 0], steps[step, 1]
        count, apart = max(min(batch * (part + 1) // parts, running) - first, 0), running * size
        state, sums, note = (
            rows_of(grad_hidden, first, count),
            rows_of(passed, first, count),
            rows_of(notes, start * slots + first, count),
        )
        for_input, for_state = rows_of(grad_fed, start + first, count), rows_of(grad_recurrent, start + first, count)
        add_run(grad_hidden, first * size, grad_output, (start + first) * size, count * size)
        if simple is not None:
            tanh_rows_back(note, for_input, state)
        if mixed is not None:
            gru_rows_back(note, apart, for_input, for_state, state)
            copy(state, sums)  # the share that does not go through the weights
        if grad_memory is not None:
            lstm_rows_back(note, apart, for_input, state, rows_of(grad_memory, first, count))
        _multiply_packed(for_state, panels, sums, mixed is not None)
        copy(submatrix(sums, (0, 0), count, size), state)
