import numpy as np
import pytest

from minitorch.kernels.optim import updates

from . import assert_same_bits, awkward

# The kernel, how many arrays it takes, and its other arguments.
CASES = [
    (updates.sgd_step, 2, (0.1, 0)),
    (updates.sgd_step, 2, (0.1, 0.3)),
    (updates.momentum_step, 3, (0.1, 0, 0.9, 1, False)),
    (updates.momentum_step, 3, (0.1, 0.3, 0.9, 0.7, True)),
    (updates.scaled_step, 3, (0.1, 0, 1, 1, 1e-10)),
    (updates.scaled_step, 3, (0.1, 0.3, 0.99, 0.01, 1e-8)),
    (updates.adam_step, 4, (None, 0.01, 0, 1, 0.9, 0.99, 1e-8)),
    (updates.adam_step, 4, (None, 0.01, 0.3, 1, 0.9, 0.99, 1e-8)),
    (updates.adam_step, 4, (None, 0.01, 0, 0.997, 0.9, 0.99, 1e-8)),
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("kernel", "count", "settings"), CASES)
def test_dense_steps(kernel, count, settings, dtype):
    for shape, scale in [((), 1), ((0,), 1), ((7, 13), 1), ((1031,), 1), ((99,), 1e-22)]:
        arrays = [awkward(shape, dtype, seed) for seed in range(count)]
        for array in arrays:
            array *= scale
        np.abs(arrays[-1], out=arrays[-1])
        assert_same_bits(kernel, *arrays, *settings)


@pytest.mark.parametrize(("kernel", "count", "settings"), CASES)
def test_strided_arrays_are_left_to_the_reference(kernel, count, settings):
    arrays = [awkward((8, 6), np.float32, seed)[:, ::2] for seed in range(count)]
    assert_same_bits(kernel, *arrays, *settings, handled=False)


@pytest.mark.parametrize(("rows", "handled"), [([0, 3, 8], True), ([], True), ([2, -1], False)])
def test_adagrad_rows(rows, handled):
    param, squares = awkward((9, 19), np.float32), np.abs(awkward((9, 19), np.float32, 1))
    grad = awkward((len(rows), 19), np.float32, 2)
    assert_same_bits(updates.adagrad_rows_step, param, np.array(rows, int), grad, squares, 0.1, 1e-10, handled=handled)


def test_adagrad_rows_checks_the_rows_before_it_writes():
    pytest.importorskip("numba")
    param, squares, grad = np.ones((3, 3, 2), np.float32)
    assert updates.adagrad_rows_step.numba(param, np.array([0, 1, 3]), grad, squares, 0.1, 0) is NotImplemented
    assert (param == 1).all()
