import numpy as np
import pytest

from minitorch.kernels.segments import repeats, runs

from . import assert_same_bits, awkward

LENGTHS = {"few": [0, 3, 4, 0, 9, 1, 0], "long among short": [2, 0, 1, 5] * 20 + [700, 1, 300]}
each_partition = pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)


@each_partition
@pytest.mark.parametrize("row_shape", [(2,), (17,), (3, 4)])
def test_sums(lengths, row_shape):
    splits = np.cumsum([0, *lengths])
    table = awkward((splits[-1], *row_shape), np.float32)
    assert_same_bits(runs.sum_rows, table, None, splits)
    assert_same_bits(runs.sum_rows, table, np.random.default_rng(0).integers(0, len(table), len(table)), splits)
    for rows in (None, np.arange(len(table))[::-1].copy()):
        assert_same_bits(runs.sum_rows, table, rows, splits, awkward((len(table),), np.float32))


@each_partition
@pytest.mark.parametrize("row_shape", [(), (3, 2)])
def test_copies(lengths, row_shape):
    splits, total = np.cumsum([0, *lengths]), sum(lengths)
    assert_same_bits(runs.repeat_rows, awkward((len(lengths), *row_shape), np.float32), splits, total)
    assert_same_bits(runs.pad_rows, awkward((total, *row_shape), np.float32), splits, max(lengths) + 1, -0.1)
    assert_same_bits(runs.walk, splits, total, np.arange(len(lengths)) ** 2, -3)


@each_partition
@pytest.mark.parametrize("row_shape", [(), (3, 2)])
@pytest.mark.parametrize("largest", [False, True])
def test_first_extremes(lengths, row_shape, largest):
    table = awkward((sum(lengths), *row_shape), np.float32).round()
    assert_same_bits(runs.first_extremes, table, np.cumsum([0, *lengths]), largest)


@pytest.mark.parametrize("largest", [0, 7, 3000, 2**22, 2**32 - 1])
def test_group(largest):
    assert_same_bits(runs.group, np.random.default_rng(0).integers(0, largest + 1, 1000))


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(("count", "spread"), [(0, 1), (1000, 9), (1000, 2**63)])
def test_representatives(columns, count, spread):
    keys = np.random.default_rng(0).integers(0, spread, (columns, count), np.uint64)
    assert_same_bits(repeats.representatives, *keys)


TABLE = np.ones((4, 2), np.float32)


@pytest.mark.parametrize(
    ("kernel", "args"),
    [
        (runs.sum_rows, (TABLE, np.array([0, 4]), np.array([0, 2]))),
        (runs.sum_rows, (TABLE, np.array([-1, 0]), np.array([0, 2]))),
        (runs.sum_rows, (TABLE, None, np.array([0, 5]))),
        (runs.sum_rows, (TABLE, None, np.array([0, 4]), np.ones(3, np.float32))),
        (runs.sum_rows, (TABLE[:, :1].copy(), None, np.array([0, 4]))),
        (runs.repeat_rows, (TABLE, np.array([0, 9, 1, 1, 2]), 2)),
        (runs.pad_rows, (TABLE, np.array([0, 1, 4]), 2, 0)),
        (runs.walk, (np.array([0, 5]), 4, np.array([0]), 1)),
        (runs.group, (np.array([0, -1]),)),
        (runs.group, (np.array([0, 2**40]),)),
    ],
)
def test_fast_forms_decline_what_they_cannot_do_safely(kernel, args):
    pytest.importorskip("numba")
    assert kernel.numba(*args) is NotImplemented
