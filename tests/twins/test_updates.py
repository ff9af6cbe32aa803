import numpy as np
import pytest

from minitorch.kernels import updates

from . import assert_same_bits, awkward


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(), (0,), (7, 13), (1031,)])
def test_adam(shape, dtype):
    param, grad, mean, square = (awkward(shape, dtype, seed) for seed in range(4))
    assert_same_bits(updates.adam_step, param, grad, mean, np.abs(square, out=square), None, 0.01, 0.9, 0.99, 1e-8, 3.0)


def test_adam_leaves_strided_arrays_to_the_reference():
    arrays = [awkward((8, 6), np.float32, seed)[:, ::2] for seed in range(4)]
    assert_same_bits(updates.adam_step, *arrays, None, 0.01, 0.9, 0.99, 1e-8, 3.0, handled=False)
