"""One step of each kind of recurrent cell, once its two matrix products are done.

For a batch of n states of size H, a step forward takes

- `notes`, (slots, n, H), which it fills for the step backward;
- `fed` and `recurrent`, (n, gates · H), the input's product and the state's;
- `biases`, (2, gates · H), one for each product;
- `hidden` and `memory`, (n, H), the state, which it updates in place. Only an LSTM has a memory.

A step backward writes the gradients of the two products, both (n, gates · H), and updates those of the state in
place.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...backend.arrays import Array
from ..dispatch import kernel


class Cell(NamedTuple):
    forward: Callable[[Array, Array, Array, Array, Array, Array], None]
    backward: Callable[[Array, Array, Array, Array, Array], None]
    gates: int
    slots: int
    mixes: bool = False
    """Whether the gates do more than add the two products. If not, both have one gradient, in one array."""

    def fits(self, notes: Array, product: Array, *states: Array) -> bool:
        """Whether the shapes are those of a step. A Numba kernel asks first, since its loops check nothing."""
        count, size = shape = states[0].shape
        alike = states[-1].shape == shape
        return alike and notes.shape == (self.slots, count, size) and product.shape == (count, self.gates * size)


def products_fit(fed: Array, recurrent: Array, biases: Array) -> bool:
    """Whether the state's product and the biases have the shapes that go with `fed`."""
    return bool(recurrent.shape == fed.shape and biases.shape == (2, fed.shape[1]))


def _by_gate(rows: Array, gates: int) -> Array:
    """A view of (n, gates · H) as (gates, n, H)."""
    return rows.reshape(len(rows), gates, rows.shape[1] // gates).swapaxes(0, 1)


def _add_products(sums: Array, fed: Array, recurrent: Array, biases: Array) -> None:
    """Fill `sums`, (gates, n, H), from the first gates of the products and their biases."""
    gates, _, size = sums.shape
    width = gates * size
    by_row = recurrent[:, :width] + fed[:, :width]
    by_row += biases[0, :width] + biases[1, :width]
    sums[...] = _by_gate(by_row, gates)


def _apply_sigmoid(x: Array) -> None:
    """`1 / (1 + exp(-x))`, in place."""
    np.exp(np.negative(x, out=x), out=x)
    x += 1
    np.divide(1, x, out=x)


def _is_real_work(notes: Array, *_: Array) -> bool:
    """Whether to use the Numba kernel, whose tanh rounds differently."""
    return notes.dtype.char == "f" and notes.shape[1] * notes.shape[2] >= 32


@kernel(numba=".cells_numba", cuda=".cells_cuda", when=_is_real_work)
def lstm_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, memory: Array) -> None:
    input_gate, forget_gate, cell_gate, output_gate, previous, squashed = notes
    _add_products(notes[:4], fed, recurrent, biases)
    _apply_sigmoid(notes[:2])
    np.tanh(cell_gate, out=cell_gate)
    _apply_sigmoid(output_gate)
    previous[...] = memory
    memory[...] = forget_gate * memory + input_gate * cell_gate
    hidden[...] = output_gate * np.tanh(memory, out=squashed)


@kernel(numba=".cells_numba", cuda=".cells_cuda")
def lstm_step_back(notes: Array, grad_fed: Array, _: Array, grad_hidden: Array, grad_memory: Array) -> None:
    input_gate, forget_gate, cell_gate, output_gate, previous, squashed = notes
    grads = _by_gate(grad_fed, 4)
    grad_memory += (1 - squashed * squashed) * output_gate * grad_hidden
    grads[0] = (1 - input_gate) * input_gate * cell_gate * grad_memory
    grads[1] = (1 - forget_gate) * forget_gate * previous * grad_memory
    grads[2] = (1 - cell_gate * cell_gate) * input_gate * grad_memory
    grads[3] = (1 - output_gate) * output_gate * squashed * grad_hidden
    grad_memory *= forget_gate


@kernel(numba=".cells_numba", when=_is_real_work)
def gru_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> None:
    reset, update, candidate, recalled, gap = notes
    last = slice(2 * notes.shape[2], None)
    _add_products(notes[:2], fed, recurrent, biases)
    _apply_sigmoid(notes[:2])
    np.add(recurrent[:, last], biases[1, last], out=recalled)
    np.tanh(fed[:, last] + biases[0, last] + reset * recalled, out=candidate)
    np.subtract(hidden, candidate, out=gap)
    np.add(candidate, update * gap, out=hidden)


@kernel(numba=".cells_numba")
def gru_step_back(notes: Array, grad_fed: Array, grad_recurrent: Array, grad_hidden: Array, _: Array) -> None:
    reset, update, candidate, recalled, gap = notes
    grads, recurrent_grads = _by_gate(grad_fed, 3), _by_gate(grad_recurrent, 3)
    grad_taken = (1 - update) * grad_hidden
    grads[2] = grad_candidate = (1 - candidate * candidate) * grad_taken
    recurrent_grads[2] = grad_recalled = grad_candidate * reset
    grads[0] = recurrent_grads[0] = (1 - reset) * recalled * grad_recalled
    grads[1] = recurrent_grads[1] = update * gap * grad_taken
    grad_hidden *= update


@kernel(numba=".cells_numba", when=_is_real_work)
def tanh_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> None:
    _add_products(notes, fed, recurrent, biases)
    np.tanh(notes, out=notes)
    hidden[...] = notes[0]


def tanh_step_back(notes: Array, grad_fed: Array, _: Array, grad_hidden: Array, __: Array) -> None:
    np.multiply(1 - notes[0] * notes[0], grad_hidden, out=grad_fed)


def relu_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, _: Array) -> None:
    _add_products(notes, fed, recurrent, biases)
    np.maximum(notes[0], 0, out=hidden)


def relu_step_back(notes: Array, grad_fed: Array, _: Array, grad_hidden: Array, __: Array) -> None:
    grad_fed[...] = np.where(notes[0] <= 0, 0, grad_hidden)


CELLS = {
    "LSTM": Cell(lstm_step, lstm_step_back, gates=4, slots=6),
    "GRU": Cell(gru_step, gru_step_back, gates=3, slots=5, mixes=True),
    "RNN_TANH": Cell(tanh_step, tanh_step_back, gates=1, slots=1),
    "RNN_RELU": Cell(relu_step, relu_step_back, gates=1, slots=1),
}
