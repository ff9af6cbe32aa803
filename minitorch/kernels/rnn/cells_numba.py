"""The steps of the recurrent cells in float32, each in one pass along a row.

The functions on rows take matrices with gapless rows, and do as many rows as `hidden` has. `notes` starts in the first
slot, and `apart` is the distance to the next.
"""

from __future__ import annotations

from collections.abc import Callable

from ...backend.arrays import Array
from ..machine.compiling import as_written, in_place, inner, plain
from ..machine.elementary import tanh
from ..machine.simd import NARROW, Floats, load_some, store_some
from .cells import CELLS, products_fit


def _fit(kind: str, notes: Array, product: Array, *states: Array) -> bool:
    return notes.dtype.char == "f" and CELLS[kind].fits(notes, product, *states) and plain(notes, product, *states)


def _step(
    rows: Callable[..., None], kind: str, notes: Array, fed: Array, recurrent: Array, biases: Array, *states: Array
) -> object:
    if not (_fit(kind, notes, fed, *states) and products_fit(fed, recurrent, biases) and plain(fed, recurrent, biases)):
        return NotImplemented
    rows(notes[0], notes[0].size, fed, recurrent, biases, *states)
    return None


def lstm_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, memory: Array) -> object:
    return _step(_lstm, "LSTM", notes, fed, recurrent, biases, hidden, memory)


def gru_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> object:
    return _step(_gru, "GRU", notes, fed, recurrent, biases, hidden)


def tanh_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> object:
    return _step(_plain, "RNN_TANH", notes, fed, recurrent, biases, hidden)


def lstm_step_back(notes: Array, grad_fed: Array, _: Array, grad_hidden: Array, grad_memory: Array) -> object:
    if not _fit("LSTM", notes, grad_fed, grad_hidden, grad_memory):
        return NotImplemented
    _lstm_back(notes[0], notes[0].size, grad_fed, grad_hidden, grad_memory)
    return None


def gru_step_back(notes: Array, grad_fed: Array, grad_recurrent: Array, grad_hidden: Array, _: Array) -> object:
    if not (_fit("GRU", notes, grad_fed, grad_hidden) and _fit("GRU", notes, grad_recurrent, grad_hidden)):
        return NotImplemented
    _gru_back(notes[0], notes[0].size, grad_fed, grad_recurrent, grad_hidden)
    return None


@inner
def _sigmoid(x: Floats) -> Floats:
    return tanh(x * 0.5) * 0.5 + 0.5


@inner
def _halves(fed: Array, recurrent: Array, biases: Array, row: int, column: int, count: int) -> tuple[Floats, Floats]:
    """What a gate gets from the input and from the state, each with its bias."""
    width = biases.shape[1]
    from_input = load_some(fed, row * width + column, count) + load_some(biases, column, count)
    from_state = load_some(recurrent, row * recurrent.strides[0] // 4 + column, count)
    return from_input, from_state + load_some(biases, width + column, count)


@inner
def _gate(fed: Array, recurrent: Array, biases: Array, row: int, column: int, count: int) -> Floats:
    from_input, from_state = _halves(fed, recurrent, biases, row, column, count)
    return from_input + from_state


def _lstm_rows(
    notes: Array, apart: int, fed: Array, recurrent: Array, biases: Array, hidden: Array, memory: Array
) -> None:
    as_written()
    size = hidden.shape[1]
    for row in range(len(hidden)):
        for gate in range(4):
            for j in range(0, size, NARROW):
                total = _gate(fed, recurrent, biases, row, gate * size + j, size - j)
                store_some(
                    notes, gate * apart + row * size + j, tanh(total) if gate == 2 else _sigmoid(total), size - j
                )
        for j in range(0, size, NARROW):
            at, n = row * size + j, size - j
            input_gate, forget_gate = load_some(notes, at, n), load_some(notes, at + apart, n)
            cell_gate, output_gate = load_some(notes, at + 2 * apart, n), load_some(notes, at + 3 * apart, n)
            previous = load_some(memory, at, n)
            remembered = forget_gate * previous + input_gate * cell_gate
            squashed = tanh(remembered)
            store_some(notes, at + 4 * apart, previous, n)
            store_some(notes, at + 5 * apart, squashed, n)
            store_some(memory, at, remembered, n)
            store_some(hidden, at, output_gate * squashed, n)


def _lstm_rows_back(notes: Array, apart: int, grad_fed: Array, grad_hidden: Array, grad_memory: Array) -> None:
    as_written()
    size = grad_hidden.shape[1]
    for row in range(len(grad_hidden)):
        for j in range(0, size, NARROW):
            at, to, n = row * size + j, 4 * row * size + j, size - j
            input_gate, forget_gate = load_some(notes, at, n), load_some(notes, at + apart, n)
            cell_gate, output_gate = load_some(notes, at + 2 * apart, n), load_some(notes, at + 3 * apart, n)
            previous, squashed = load_some(notes, at + 4 * apart, n), load_some(notes, at + 5 * apart, n)
            emitted = load_some(grad_hidden, at, n)
            grad = load_some(grad_memory, at, n) + (1 - squashed * squashed) * output_gate * emitted
            store_some(grad_fed, to, (1 - input_gate) * input_gate * cell_gate * grad, n)
            store_some(grad_fed, to + size, (1 - forget_gate) * forget_gate * previous * grad, n)
            store_some(grad_fed, to + 2 * size, (1 - cell_gate * cell_gate) * input_gate * grad, n)
            store_some(grad_fed, to + 3 * size, (1 - output_gate) * output_gate * squashed * emitted, n)
            store_some(grad_memory, at, grad * forget_gate, n)


def _gru_rows(notes: Array, apart: int, fed: Array, recurrent: Array, biases: Array, hidden: Array) -> None:
    as_written()
    size = hidden.shape[1]
    for row in range(len(hidden)):
        for gate in range(2):
            for j in range(0, size, NARROW):
                total = _gate(fed, recurrent, biases, row, gate * size + j, size - j)
                store_some(notes, gate * apart + row * size + j, _sigmoid(total), size - j)
        for j in range(0, size, NARROW):
            at, n = row * size + j, size - j
            from_input, recalled = _halves(fed, recurrent, biases, row, 2 * size + j, n)
            candidate = tanh(from_input + load_some(notes, at, n) * recalled)
            gap = load_some(hidden, at, n) - candidate
            store_some(notes, at + 2 * apart, candidate, n)
            store_some(notes, at + 3 * apart, recalled, n)
            store_some(notes, at + 4 * apart, gap, n)
            store_some(hidden, at, candidate + load_some(notes, at + apart, n) * gap, n)


def _gru_rows_back(notes: Array, apart: int, grad_fed: Array, grad_recurrent: Array, grad_hidden: Array) -> None:
    as_written()
    size = grad_hidden.shape[1]
    for row in range(len(grad_hidden)):
        for j in range(0, size, NARROW):
            at, to, n = row * size + j, 3 * row * size + j, size - j
            reset, update = load_some(notes, at, n), load_some(notes, at + apart, n)
            candidate, grad = load_some(notes, at + 2 * apart, n), load_some(grad_hidden, at, n)
            for_candidate = (1 - candidate * candidate) * ((1 - update) * grad)
            for_reset = (1 - reset) * load_some(notes, at + 3 * apart, n) * (for_candidate * reset)
            for_update = update * load_some(notes, at + 4 * apart, n) * ((1 - update) * grad)
            store_some(grad_fed, to, for_reset, n)
            store_some(grad_recurrent, to, for_reset, n)
            store_some(grad_fed, to + size, for_update, n)
            store_some(grad_recurrent, to + size, for_update, n)
            store_some(grad_fed, to + 2 * size, for_candidate, n)
            store_some(grad_recurrent, to + 2 * size, for_candidate * reset, n)
            store_some(grad_hidden, at, grad * update, n)


def _tanh_rows(notes: Array, apart: int, fed: Array, recurrent: Array, biases: Array, hidden: Array) -> None:
    as_written()
    size = hidden.shape[1]
    for row in range(len(hidden)):
        for j in range(0, size, NARROW):
            emitted = tanh(_gate(fed, recurrent, biases, row, j, size - j))
            store_some(notes, row * size + j, emitted, size - j)
            store_some(hidden, row * size + j, emitted, size - j)


def _tanh_rows_back(notes: Array, grad_fed: Array, grad_hidden: Array) -> None:
    as_written()
    for at in range(0, grad_hidden.size, NARROW):
        emitted, n = load_some(notes, at, grad_hidden.size - at), grad_hidden.size - at
        store_some(grad_fed, at, (1 - emitted * emitted) * load_some(grad_hidden, at, n), n)


# For one step from Python, and for the steps of a compiled recurrence.
_ROWS: tuple[Callable[..., None], ...] = (
    _lstm_rows,
    _lstm_rows_back,
    _gru_rows,
    _gru_rows_back,
    _tanh_rows,
    _tanh_rows_back,
)
_lstm, _lstm_back, _gru, _gru_back, _plain = map(in_place, _ROWS[:-1])
lstm_rows, lstm_rows_back, gru_rows, gru_rows_back, tanh_rows, tanh_rows_back = map(inner, _ROWS)
