import numpy as np
import pytest

from minitorch.kernels.attention import lower_scores

from . import assert_same_bits, awkward


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1, 1), (9, 3, 37), (40, 2, 5)])
@pytest.mark.parametrize("diagonal", [None, 0, 4, 50])
def test_lower_scores(shape, dtype, diagonal):
    scores = awkward(shape, dtype)
    scores[:, 0, -1] = -np.inf
    assert_same_bits(lower_scores, scores, diagonal)


def test_strided_scores_are_left_to_the_reference():
    assert_same_bits(lower_scores, awkward((4, 3, 8), np.float32)[..., ::2], 0, handled=False)
