"""The steps of the recurrent cells in float32, with tanh inside the loops.

The loops work on the rows from `first` to `last`. They take no slices, which are slow to compile.
No inner one writes to two gates of a row, because the compiler vectorises only where it can check cheaply that
the writes do not overlap.
"""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..machine.compiling import in_place, inner
from .cells import CELLS, products_fit

# tanh(x) = x · P(x²) / Q(x²), fitted for the least relative error up to 9. In float32 that error is below 4e-7.
_P = tuple(map(np.float32, (1.0, 0.13383982, 0.003498997, 2.0661277e-05, 1.3419838e-08)))
_Q = tuple(map(np.float32, (1.0, 0.46717304, 0.02589021, 0.000329104, 7.804736e-07)))
_LIMIT = np.float32(8.024829)  # where the ratio rounds to exactly 1
_ZERO, _HALF, _ONE = map(np.float32, (0, 0.5, 1))


def _fit(kind: str, notes: Array, product: Array, *states: Array) -> bool:
    return notes.dtype.char == "f" and CELLS[kind].fits(notes, product, *states)


def lstm_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, memory: Array) -> object:
    if not (_fit("LSTM", notes, fed, hidden, memory) and products_fit(fed, recurrent, biases)):
        return NotImplemented
    activate(0, notes.shape[1], notes, 4, 2, fed, recurrent.T, biases)
    lstm_rows(0, notes.shape[1], notes, hidden, memory)
    return None


def lstm_step_back(notes: Array, grad_fed: Array, _: Array, grad_hidden: Array, grad_memory: Array) -> object:
    if not _fit("LSTM", notes, grad_fed, grad_hidden, grad_memory):
        return NotImplemented
    lstm_rows_back(0, notes.shape[1], notes, grad_fed, grad_hidden, grad_memory)
    return None


def gru_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> object:
    if not (_fit("GRU", notes, fed, hidden) and products_fit(fed, recurrent, biases)):
        return NotImplemented
    activate(0, notes.shape[1], notes, 2, 2, fed, recurrent.T, biases)
    gru_rows(0, notes.shape[1], notes, fed, recurrent.T, biases, hidden)
    return None


def gru_step_back(notes: Array, grad_fed: Array, grad_recurrent: Array, grad_hidden: Array, _: Array) -> object:
    if not (_fit("GRU", notes, grad_fed, grad_hidden) and grad_recurrent.shape == grad_fed.shape):
        return NotImplemented
    gru_rows_back(0, notes.shape[1], notes, grad_fed, grad_recurrent, grad_hidden)
    return None


def tanh_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> object:
    if not (_fit("RNN_TANH", notes, fed, hidden) and products_fit(fed, recurrent, biases)):
        return NotImplemented
    activate(0, notes.shape[1], notes, 1, 0, fed, recurrent.T, biases)
    hidden[...] = notes[0]
    return None


@inner
def _tanh(x: np.float32) -> np.float32:
    x = _LIMIT if x > _LIMIT else x
    x = -_LIMIT if x < -_LIMIT else x
    square = x * x
    above = (((square * _P[4] + _P[3]) * square + _P[2]) * square + _P[1]) * square + _P[0]
    below = (((square * _Q[4] + _Q[3]) * square + _Q[2]) * square + _Q[1]) * square + _Q[0]
    return x * above / below


@in_place
def activate(
    first: int, last: int, notes: Array, gates: int, candidate: int, fed: Array, recurrent: Array, biases: Array
) -> None:
    """Fill the first `gates` notes with sigmoids of the summed products and biases, but the `candidate` with a tanh."""
    size = notes.shape[2]
    for gate in range(gates):
        scale, shift = (_ONE, -_ZERO) if gate == candidate else (_HALF, _HALF)
        for row in range(first, last):
            for j in range(size):
                notes[gate, row, j] = recurrent[row, np.uint64(gate * size + j)]
            for j in range(size):
                k = np.uint64(gate * size + j)  # unsigned, so that Numba does not test for wrapping around
                total = notes[gate, row, j] + fed[row, k] + (biases[0, k] + biases[1, k])
                notes[gate, row, j] = _tanh(total * scale) * scale + shift


@in_place
def lstm_rows(first: int, last: int, notes: Array, hidden: Array, memory: Array) -> None:
    input_gate, forget_gate, cell_gate, output_gate, previous, squashed = 0, 1, 2, 3, 4, 5
    size = notes.shape[2]
    for row in range(first, last):
        for j in range(size):
            notes[previous, row, j] = old = memory[row, j]
            memory[row, j] = old * notes[forget_gate, row, j] + notes[input_gate, row, j] * notes[cell_gate, row, j]
        for j in range(size):
            notes[squashed, row, j] = new = _tanh(memory[row, j])
            hidden[row, j] = notes[output_gate, row, j] * new


@in_place
def lstm_rows_back(
    first: int, last: int, notes: Array, grad_fed: Array, grad_hidden: Array, grad_memory: Array
) -> None:
    size = notes.shape[2]
    for row in range(first, last):
        for j in range(size):
            output_gate, squashed, grad = notes[3, row, j], notes[5, row, j], grad_hidden[row, j]
            grad_memory[row, j] += (_ONE - squashed * squashed) * output_gate * grad
            grad_fed[row, np.uint64(3 * size + j)] = (_ONE - output_gate) * output_gate * squashed * grad
        for j in range(size):
            input_gate, cell_gate, grad = notes[0, row, j], notes[2, row, j], grad_memory[row, j]
            grad_fed[row, j] = (_ONE - input_gate) * input_gate * cell_gate * grad
        for j in range(size):
            input_gate, cell_gate, grad = notes[0, row, j], notes[2, row, j], grad_memory[row, j]
            grad_fed[row, np.uint64(2 * size + j)] = (_ONE - cell_gate * cell_gate) * input_gate * grad
        for j in range(size):
            forget_gate, previous, grad = notes[1, row, j], notes[4, row, j], grad_memory[row, j]
            grad_fed[row, np.uint64(size + j)] = (_ONE - forget_gate) * forget_gate * previous * grad
            grad_memory[row, j] = grad * forget_gate


@in_place
def gru_rows(first: int, last: int, notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array) -> None:
    reset, update, candidate, recalled, gap = 0, 1, 2, 3, 4
    size = notes.shape[2]
    for row in range(first, last):
        for j in range(size):
            k = np.uint64(2 * size + j)
            notes[recalled, row, j] = recurrent[row, k] + biases[1, k]
        for j in range(size):
            k = np.uint64(2 * size + j)
            notes[candidate, row, j] = _tanh(
                fed[row, k] + biases[0, k] + notes[reset, row, j] * notes[recalled, row, j]
            )
        for j in range(size):
            new = notes[candidate, row, j]
            notes[gap, row, j] = difference = hidden[row, j] - new
            hidden[row, j] = new + notes[update, row, j] * difference


@in_place
def gru_rows_back(
    first: int, last: int, notes: Array, grad_fed: Array, grad_recurrent: Array, grad_hidden: Array
) -> None:
    size = notes.shape[2]
    for row in range(first, last):
        for j in range(size):
            update, candidate, grad = notes[1, row, j], notes[2, row, j], grad_hidden[row, j]
            grad_recurrent[row, np.uint64(size + j)] = update * notes[4, row, j] * ((_ONE - update) * grad)
            grad_fed[row, np.uint64(2 * size + j)] = (_ONE - candidate * candidate) * ((_ONE - update) * grad)
        for j in range(size):
            k = np.uint64(2 * size + j)
            grad_recurrent[row, k] = grad_fed[row, k] * notes[0, row, j]
            grad_hidden[row, j] *= notes[1, row, j]
        for j in range(size):
            reset, grad = notes[0, row, j], grad_fed[row, np.uint64(2 * size + j)]
            grad_recurrent[row, j] = (_ONE - reset) * notes[3, row, j] * (grad * reset)
        for j in range(2 * size):
            grad_fed[row, j] = grad_recurrent[row, j]


@inner
def tanh_rows_back(first: int, last: int, notes: Array, grad_fed: Array, grad_hidden: Array) -> None:
    for row in range(first, last):
        for j in range(notes.shape[2]):
            grad_fed[row, j] = (_ONE - notes[0, row, j] * notes[0, row, j]) * grad_hidden[row, j]
