"""The LSTM's step. A sequence takes it many times on little data, so the number of launches is all that counts."""

from __future__ import annotations

from ...backend.arrays import Array
from ..machine.launching import each, launch
from .cells import CELLS, products_fit


def _step(name: str, *arrays: Array) -> object:
    state = arrays[-1]
    return None if launch("rnn/cells.cu", name, each(state.size), *arrays, *state.shape) else NotImplemented


def lstm_step(notes: Array, fed: Array, recurrent: Array, biases: Array, hidden: Array, memory: Array) -> object:
    if not (CELLS["LSTM"].fits(notes, fed, hidden, memory) and products_fit(fed, recurrent, biases)):
        return NotImplemented
    return _step("lstm_step", notes, fed, recurrent, biases, hidden, memory)


def lstm_step_back(notes: Array, grad_fed: Array, _: Array, grad_hidden: Array, grad_memory: Array) -> object:
    if not CELLS["LSTM"].fits(notes, grad_fed, grad_hidden, grad_memory):
        return NotImplemented
    return _step("lstm_step_back", notes, grad_fed, grad_hidden, grad_memory)
