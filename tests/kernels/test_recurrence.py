import numpy as np
import pytest

import minitorch
from minitorch import nn
from minitorch.kernels.rnn import recurrence
from minitorch.kernels.rnn.cells import CELLS

from . import assert_close, awkward, instead


def both_ways(cell, schedule, size, special):
    batch, rows, wide = schedule.sizes[0], sum(schedule.sizes), cell.gates * size
    shapes = (wide, 5), (wide, size), (wide,), (wide,), (batch, size), (batch, size)
    w_ih, w_hh, b_ih, b_hh, hidden, memory = (awkward(shape, "f", n, False) / 4 for n, shape in enumerate(shapes))
    x, memory = awkward((rows, 5), "f", special=special), memory if cell.gates == 4 else None
    with np.errstate(all="ignore"):
        results, work = recurrence.forward(cell, schedule, x, w_ih, w_hh, b_ih, b_hh, None, hidden, memory)
        if not schedule.keep:
            return results
        grads = [np.asfortranarray(awkward(each.shape, "f", 9, False)) for each in results]
        found = recurrence.backward(grads, [True] * 10, work, cell, schedule, x, w_ih, w_hh, None, hidden.shape)
    return [*results, *(grad for grad in found if grad is not None)]


@pytest.mark.parametrize("kind", ["LSTM", "GRU", "RNN_TANH"])
@pytest.mark.parametrize(
    ("sizes", "size"), [([1], 8), ([1] * 9, 16), ([5, 4], 3), ([7, 7, 5, 2, 1], 25), ([70] * 9 + [33, 3], 40)]
)
@pytest.mark.parametrize(
    ("reverse", "keep", "special"), [(False, True, False), (True, True, True), (True, False, False)]
)
def test_sequences(kind, sizes, size, reverse, keep, special):
    args = CELLS[kind], recurrence.Schedule(sizes, reverse, keep), size, special
    expected = both_ways(*args)
    with instead(recurrence.run_steps, recurrence.run_steps_back):
        for pair in zip(both_ways(*args), expected, strict=True):
            assert_close(*pair)


@pytest.mark.parametrize("layer", [nn.LSTM, nn.GRU])
def test_weights_with_too_few_rows_are_an_error_and_overrun_nothing(layer):
    model = layer(8, 64)
    for param in model.parameters():
        param.data = param.data[: len(param) // 2]
    with pytest.raises(ValueError, match="shape"):
        model(minitorch.randn(100, 32, 8))
