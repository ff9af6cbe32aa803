"""A recurrent cell run along a batch of sequences, and backpropagation through time.

The sequences are packed: the first step of every sequence, then the second step of those that have one, and so on.
The longest come first, so those still running are always the first rows of the state.

Only what depends on the previous step happens inside the loops. The input's product and the gradients of the weights
are each one large product over all the steps.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...backend import pool
from ...backend.arrays import Array
from ..dispatch import kernel
from ..linear.matmul import matmul
from ..linear.products import affine, outer_sum, vector_sum
from .cells import CELLS, Cell


class Schedule(NamedTuple):
    sizes: Sequence[int]  # how many sequences are running at each step
    reverse: bool
    keep: bool  # whether a backward pass may follow

    def steps(self) -> list[tuple[int, int]]:
        """The first packed row of each step and its number of rows, in the order in which the steps are taken."""
        steps = list(zip(itertools.accumulate(self.sizes, initial=0), self.sizes))
        return steps[::-1] if self.reverse else steps


class Residuals(NamedTuple):
    notes: Array  # the cell's own, step after step
    before: Array  # the hidden state that went into each packed row
    unprojected: Array | None


class Grads(NamedTuple):
    output: Array | None
    states: Sequence[Array]
    recurrent: Array  # of the hidden state's product
    projected: Array


def _stacked(bias_ih: Array | None, bias_hh: Array | None, weight: Array) -> Array:
    if bias_ih is None or bias_hh is None:
        return np.zeros_like(weight, shape=(2, len(weight)), order="C")
    return np.concatenate((bias_ih, bias_hh)).reshape(2, len(weight))


def forward(
    cell: Cell,
    schedule: Schedule,
    x: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias_ih: Array | None,
    bias_hh: Array | None,
    weight_hr: Array | None,
    hidden: Array,
    memory: Array | None,
) -> tuple[tuple[Array, ...], Residuals]:
    """The output of every step and the last state. `memory` is an LSTM's cell state, and `weight_hr` its projection."""
    (batch, width), size = hidden.shape, len(weight_hh) // cell.gates
    states = (hidden.copy(),) if memory is None else (hidden.copy(), memory.copy())
    output, before = pool.empty((len(x), width), x), pool.empty((len(x), width), x)
    notes = pool.empty(((len(x) if schedule.keep else batch) * cell.slots, size), x)
    residuals = Residuals(notes, before, None if weight_hr is None else pool.empty((len(x), size), x))
    fed, biases = affine(x, weight_ih, None), _stacked(bias_ih, bias_hh, weight_hh)
    run_steps(fed, cell, schedule, weight_hh, weight_hr, residuals, biases, states, output)
    return (output, *states), residuals


def _suits_registers(
    fed: Array, cell: Cell, schedule: Schedule, weight_hh: Array, weight_hr: Array | None, *_: object
) -> bool:
    """Whether there are steps enough to repay each thread for copying the weights."""
    steps, weights = len(schedule.sizes), weight_hh.size
    long = steps >= 4 and len(fed) * weights >= 2**16 and weights <= min(len(fed) * 2**12, 2**22)
    return long and cell is not CELLS["RNN_RELU"] and weight_hr is None and fed.dtype.char == "f"


@kernel(numba=".recurrence_numba", when=_suits_registers)
def run_steps(
    fed: Array,
    cell: Cell,
    schedule: Schedule,
    weight_hh: Array,
    weight_hr: Array | None,
    residuals: Residuals,
    biases: Array,
    states: Sequence[Array],
    output: Array,
) -> None:
    """Advance the `states`, and fill in `output` and `residuals`."""
    notes, before, unprojected = residuals
    scratch = pool.empty((len(states[0]), len(weight_hh)), fed)
    for start, count in schedule.steps():
        rows, first = slice(start, start + count), start * cell.slots if schedule.keep else 0
        hidden, memory = states[0][:count], states[-1][:count]
        before[rows] = hidden
        recurrent = matmul(hidden, weight_hh.T, scratch[:count])
        note = notes[first : first + count * cell.slots].reshape(cell.slots, count, notes.shape[1])
        if weight_hr is None or unprojected is None:
            cell.forward(note, fed[rows], recurrent, biases, hidden, memory)
        else:
            cell.forward(note, fed[rows], recurrent, biases, unprojected[rows], memory)
            matmul(unprojected[rows], weight_hr.T, hidden)
        output[rows] = hidden


def backward(
    grad: Sequence[Array | None],
    needs: Sequence[bool],
    residuals: Residuals,
    cell: Cell,
    schedule: Schedule,
    x: Array,
    weight_ih: Array,
    weight_hh: Array,
    weight_hr: Array | None,
    hidden_shape: tuple[int, int],
) -> list[Array | None]:
    """The gradient of each argument of `forward`."""
    (batch, width), size = hidden_shape, residuals.notes.shape[1]
    grad_states = [
        np.zeros_like(x, shape=(batch, columns), order="C") if last is None else last.copy()
        for last, columns in zip(grad[1:], (width, size))
    ]
    grad_fed = pool.empty((len(x), len(weight_hh)), x)
    grad_recurrent = pool.empty(grad_fed.shape, x) if cell.mixes else grad_fed
    grad_projected = pool.empty((0 if weight_hr is None else len(x), width), x)
    grads = Grads(grad[0], grad_states, grad_recurrent, grad_projected)
    run_steps_back(grad_fed, cell, schedule, weight_hh, weight_hr, residuals, grads)
    found = _affine_gradients(needs[2:7], grad_fed, grad_recurrent, x, residuals.before, weight_ih)
    grad_weight_hr = outer_sum(grad_projected, residuals.unprojected) if residuals.unprojected is not None else None
    return [None, None, *found, grad_weight_hr, *grad_states]


@kernel(numba=".recurrence_numba", when=_suits_registers)
def run_steps_back(
    grad_fed: Array,
    cell: Cell,
    schedule: Schedule,
    weight_hh: Array,
    weight_hr: Array | None,
    residuals: Residuals,
    grads: Grads,
) -> None:
    """Carry the gradients of the states back to the first step, and fill in the others on the way."""
    slots, size = cell.slots, residuals.notes.shape[1]
    for start, count in reversed(schedule.steps()):
        rows = slice(start, start + count)
        grad_hidden = grad_emitted = grads.states[0][:count]
        if grads.output is not None:
            grad_hidden += grads.output[rows]
        if weight_hr is not None:
            grads.projected[rows] = grad_hidden
            grad_emitted = matmul(grad_hidden, weight_hr)
        note = residuals.notes[start * slots : (start + count) * slots].reshape(slots, count, size)
        cell.backward(note, grad_fed[rows], grads.recurrent[rows], grad_emitted, grads.states[-1][:count])
        _pass_back(cell, grad_hidden, grads.recurrent[rows], weight_hh)


def _affine_gradients(
    needs: Sequence[bool], grad_fed: Array, grad_recurrent: Array, x: Array, hidden: Array, weight_ih: Array
) -> list[Array | None]:
    """The gradients of the input, the two weights and the two biases."""
    grad_bias = vector_sum(grad_fed) if needs[3] or needs[4] else None
    return [
        affine(grad_fed, weight_ih.T, None) if needs[0] else None,
        outer_sum(grad_fed, x) if needs[1] else None,
        outer_sum(grad_recurrent, hidden) if needs[2] else None,
        grad_bias,
        vector_sum(grad_recurrent) if needs[4] and grad_recurrent is not grad_fed else grad_bias,
    ]


def step_forward(
    cell: Cell,
    x: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias_ih: Array | None,
    bias_hh: Array | None,
    hidden: Array,
    memory: Array | None,
) -> tuple[Array | tuple[Array, Array], Array]:
    """The next state. A loop in Python calls this at every step, so it does without `forward`'s preparations."""
    notes, after = pool.empty((cell.slots, *hidden.shape), x), hidden.copy()
    remembered = after if memory is None else memory.copy()
    fed, recurrent = matmul(x, weight_ih.T), matmul(hidden, weight_hh.T)
    cell.forward(notes, fed, recurrent, _stacked(bias_ih, bias_hh, weight_hh), after, remembered)
    return after if memory is None else (after, remembered), notes


def step_backward(
    grad: Array | tuple[Array | None, Array | None],
    needs: Sequence[bool],
    residuals: Array,
    cell: Cell,
    x: Array,
    weight_ih: Array,
    weight_hh: Array,
    hidden: Array,
) -> list[Array | None]:
    """The gradient of each argument of `step_forward`."""
    parts = grad if isinstance(grad, tuple) else (grad,)
    grad_states = [np.zeros_like(hidden, order="C") if part is None else part.copy() for part in parts]
    grad_fed = pool.empty((len(x), len(weight_hh)), x)
    grad_recurrent = pool.empty(grad_fed.shape, x) if cell.mixes else grad_fed
    cell.backward(residuals, grad_fed, grad_recurrent, grad_states[0], grad_states[-1])
    _pass_back(cell, grad_states[0], grad_recurrent, weight_hh)
    return [None, *_affine_gradients(needs[1:6], grad_fed, grad_recurrent, x, hidden, weight_ih), *grad_states]


def _pass_back(cell: Cell, grad_hidden: Array, grad_recurrent: Array, weight_hh: Array) -> None:
    """Make `grad_hidden` the gradient of the previous state. A cell that `mixes` has left its direct share there."""
    if cell.mixes:
        grad_hidden += matmul(grad_recurrent, weight_hh)
    else:
        matmul(grad_recurrent, weight_hh, grad_hidden)
