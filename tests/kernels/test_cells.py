import numpy as np
import pytest

from minitorch.kernels.dispatch import Kernel
from minitorch.kernels.rnn.cells import CELLS

from . import assert_same_bits, awkward


def arrays(dtype, *shapes):
    return [awkward(shape, dtype, seed) * 3 for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize("kind", ["LSTM", "GRU", "RNN_TANH"])
@pytest.mark.parametrize(("count", "size"), [(0, 3), (1, 1), (5, 67)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_steps(kind, count, size, dtype):
    cell = CELLS[kind]
    notes, product, state = (cell.slots, count, size), (count, cell.gates * size), (count, size)
    forward = arrays(dtype, notes, product, product, (2, product[1]), state, state)
    if dtype is np.float32:
        pytest.importorskip("numba")
        expected = [array.copy() for array in forward]
        with np.errstate(all="ignore"):
            cell.forward.reference(*expected)
        assert cell.forward.numba(*forward) is None
        for pair in zip(forward, expected):
            np.testing.assert_allclose(*pair, rtol=1e-5, atol=1e-5)
    if isinstance(cell.backward, Kernel):
        backward = arrays(dtype, notes, product, product, state, state)
        assert_same_bits(cell.backward, *backward, handled=dtype is np.float32)


@pytest.mark.parametrize("wrong", range(6))
def test_a_step_declines_arrays_of_the_wrong_shape(wrong):
    pytest.importorskip("numba")
    shapes = [(6, 2, 3), (2, 12), (2, 12), (2, 12), (2, 3), (2, 3)]
    shapes[wrong] = (1, *shapes[wrong][1:])
    assert CELLS["LSTM"].forward.numba(*arrays(np.float32, *shapes)) is NotImplemented
