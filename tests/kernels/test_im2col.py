import math

import numpy as np
import pytest

from minitorch.kernels.conv import im2col, pooling, resampling
from minitorch.ops.neural.windows import slide

from . import assert_close, assert_same_bits, awkward

WINDOWS = [
    slide("", (13,), (3,), (1,), (2,), (1,)),
    slide("", (7, 41), (3, 2), (1, 1), (1, 1), (1, 0)),
    slide("", (7, 9), (2, 3), (2, 2), (2, 1), (0, 2)),
    slide("", (5, 4, 6), (2, 2, 3), (1, 2, 3), (1, 1, 1), (1, 0, 1)),
]


@pytest.mark.parametrize("kernel", [im2col.read_patches, im2col.add_patches])
@pytest.mark.parametrize("lanes", [1, 5])
@pytest.mark.parametrize("window", WINDOWS)
def test_patches(kernel, window, lanes):
    frame, rows = awkward((2, 3, *window.framed_lengths, lanes), np.float32), range(1, window.counts[0])
    values = awkward(im2col.patches(frame, window, rows).shape, np.float32, 1)
    assert_same_bits(kernel, frame, values, window, rows)


def test_patches_outside_the_frame_are_declined():
    pytest.importorskip("numba")
    frame, values = np.zeros((1, 1, 14, 1), np.float32), np.zeros((3, 11), np.float32)
    assert im2col.add_patches.numba(frame, values, WINDOWS[0], range(11)) is NotImplemented


@pytest.mark.parametrize("lanes", [1, 7, 70])
def test_moving_lanes_together_and_apart(lanes):
    pytest.importorskip("numba")
    apart = awkward((lanes, 3, 7, 9, 1), np.float32).swapaxes(0, -1)
    together, again = np.empty(apart.shape, np.float32), np.empty_like(apart)
    assert im2col.copy_images.numba(together, apart) is None
    assert im2col.copy_images.numba(again, together) is None
    np.testing.assert_equal([together, again], [apart, apart])


@pytest.mark.parametrize(("count", "windows"), [(5, 37), (8, 1), (2003, 9)])
@pytest.mark.parametrize("taps", [1, 4, 200])
def test_maxima_with_ties(taps, count, windows):
    rows, table = awkward((count, 23), "f").round(), np.random.default_rng(0).integers(23, size=(taps, windows))
    table.sort(0)
    rows[0], rows[1, ::2] = -math.inf, math.nan
    assert_same_bits(pooling.window_maxima, rows, table)
    assert_same_bits(pooling.window_maxima, rows[:, ::-1], table, handled=False)


def test_adding_to_places():
    values, places = awkward((5, 37), np.float32), np.random.default_rng(0).integers(23, size=(5, 37))
    assert_same_bits(pooling.add_to_places, values, places, 23)
    for stray in (-1, 23):
        places[2, 3] = stray
        assert pooling.add_to_places.numba(values, places, 23) is NotImplemented


@pytest.mark.parametrize("shape", [(1, 23, 1), (1003, 23, 1), (40, 23, 5), (300, 23, 19)])
@pytest.mark.parametrize("targets", [1, 50])
def test_resampling_in_any_direction(shape, targets):
    pytest.importorskip("numba")
    rng = np.random.default_rng(0)
    matrix = resampling.Resampling.from_taps(rng.integers(-3, 26, (3, targets)), rng.random((3, targets)), 23)
    for each in (matrix, matrix.transposed):
        lines = awkward((shape[0], each.shape[1], shape[2]), "f")[::-1]
        with np.errstate(invalid="ignore"):
            assert_close(resampling.resample_lines.numba(lines, each), resampling.resample_lines.reference(lines, each))
