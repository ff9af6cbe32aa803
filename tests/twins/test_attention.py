import numpy as np
import pytest

from minitorch.kernels.attention import lower_scores, weigh_gradient

from . import assert_same_bits, awkward


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 9, 37), (2, 3, 40, 5)])
@pytest.mark.parametrize("diagonal", [None, 0, 4, 50])
def test_softmax_and_its_gradient(shape, dtype, diagonal):
    scores = awkward(shape, dtype)
    scores[0, ..., -1] = -np.inf
    assert_same_bits(lower_scores, scores, diagonal)
    assert_same_bits(weigh_gradient, awkward(shape, dtype, 1), awkward((*shape[:-2], shape[-1]), dtype, 2), scores)


def test_strided_scores_are_left_to_the_reference():
    assert_same_bits(lower_scores, awkward((4, 3, 8), np.float32)[..., ::2], 0, handled=False)
