"""Each Numba kernel against its reference: the same bits, on odd sizes, strides, NaN and infinity."""

import contextlib
import copy
from unittest import mock

import numpy as np
import pytest


def awkward(shape, dtype, seed=0, special=True):
    """Normal draws, with a NaN and both infinities among them if `special`."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape).astype(dtype)
    if special and values.size > 8:
        values.flat[rng.choice(values.size, 3, replace=False)] = np.nan, np.inf, -np.inf
    return values


def assert_same_bits(kernel, *args, handled=True):
    """Numba returns what the reference does, and changes its arguments alike. Or it declines, if not `handled`."""
    pytest.importorskip("numba")
    copies = copy.deepcopy(args)
    with np.errstate(all="ignore"):
        expected, found = kernel.reference(*copies), kernel.numba(*args)
    assert (found is not NotImplemented) == handled
    if handled:
        np.testing.assert_equal((found, args), (expected, copies))


@contextlib.contextmanager
def instead(*kernels):
    """Run the Numba forms of kernels chosen by size, whatever the size. One that declines fails."""
    pytest.importorskip("numba")
    with contextlib.ExitStack() as stack:
        for kernel in kernels:
            stack.enter_context(mock.patch.multiple(kernel, when=None, numba=kernel.numba, reference=None))
        yield


def assert_close(found, expected):
    """To rounding, with NaN and infinity in the same places."""
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(found), finite)
    np.testing.assert_allclose(found[finite], expected[finite], rtol=1e-4, atol=2e-4)
