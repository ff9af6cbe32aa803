"""The pieces of a product, through NumPy's own C loop."""

import numpy as np
import pytest

from minitorch.kernels.linear import matmul

from . import assert_same_bits, awkward

LAYOUTS = {
    "rows": lambda x: x,
    "columns": lambda x: x.swapaxes(-1, -2).copy().swapaxes(-1, -2),
    "gaps": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "reversed": lambda x: x[::-1],
}


def arguments(x, y):
    shape, pieces = matmul._plan(x.shape, y.shape)
    assert len(pieces) > 1
    return x, y, np.zeros(shape, x.dtype), pieces


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((301, 203), (203, 257)),
        ((1, 900), (900, 701)),
        ((901, 700), (700, 1)),
        ((600, 1), (1, 700)),
        ((5, 67, 90), (90, 141)),
        ((3, 1, 7, 33, 40), (1, 5, 7, 40, 51)),
    ],
)
def test_the_fast_form_gives_the_bits_of_numpys_matmul(many_cores, set_threads, left, right, dtype, layout):
    pytest.importorskip("numba")
    set_threads(3)
    x, y = (LAYOUTS[layout](awkward(shape, dtype, seed)) for seed, shape in enumerate((left, right)))
    with np.errstate(all="ignore"):
        expected = matmul.multiply_pieces.reference(*arguments(x, y))
    np.testing.assert_array_equal(matmul.multiply_pieces.numba(*arguments(x, y)), expected, strict=True)


def test_the_fast_form_declines_other_dtypes_and_unaligned_arrays(many_cores):
    x = np.ones((200, 200), "f")
    unaligned = np.frombuffer(bytearray(x.nbytes + 1), "f", offset=1).reshape(x.shape)
    for operands in (x.astype("F"),) * 2, (x, x.astype("d")), (unaligned, x):
        assert_same_bits(matmul.multiply_pieces, *arguments(*operands), handled=False)
