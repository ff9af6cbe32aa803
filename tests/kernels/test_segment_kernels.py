import doctest
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from minitorch.backend import devices
from minitorch.kernels.segments import indexed, runs
from minitorch.kernels.segments.runs import group, segment_ids, sum_rows

from . import assert_same_bits, awkward

LENGTHS = {
    "no segments": [],
    "all empty": [0, 0, 0],
    "one": [9],
    "empty at both ends": [0, 0, 3, 1, 0, 2, 0],
    "equal": [4] * 30,
    "long among short": [2, 0, 1, 3] * 20 + [500, 1, 300],
    "every length": list(range(40)),
}


def run_on(device, function, *args):
    place = devices.resolve(device)
    with devices.working_on(place):
        result = function(*(devices.move(arg, place) if isinstance(arg, np.ndarray) else arg for arg in args))
    return devices.move(result, devices.CPU)


def splits_of(lengths):
    return np.cumsum([0, *lengths], dtype=np.int64)


def sum_by_loop(table, rows, splits):
    values = table if rows is None else table[rows]
    out = np.zeros((len(splits) - 1, *table.shape[1:]), table.dtype)
    for index, (start, end) in enumerate(pairwise(splits)):
        out[index] = values[start:end].sum(0)
    return out


@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
@pytest.mark.parametrize("row_shape", [(), (0,), (1,), (5,), (2, 3)])
@pytest.mark.parametrize("indexed", [False, True])
def test_sums_match_a_loop(lengths, row_shape, indexed, device):
    random = np.random.default_rng(0)
    splits = splits_of(lengths)
    table = random.integers(-9, 10, (11 if indexed else splits[-1], *row_shape)).astype(np.float32)
    rows = random.integers(0, 11, splits[-1]) if indexed else None
    expected = sum_by_loop(table, rows, splits)
    assert_array_equal(run_on(device, sum_rows, table, rows, splits), expected, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float16", "float64", "complex64"])
def test_dtype_is_kept(dtype):
    splits = splits_of(LENGTHS["long among short"])
    table = np.random.default_rng(1).integers(0, 3, (splits[-1], 2)).astype(dtype)
    assert_array_equal(sum_rows(table, None, splits), sum_by_loop(table, None, splits), strict=True)


@pytest.mark.parametrize("others", [0, 20])
def test_half_precision_accumulates_in_single(others):
    table = np.array([[2048, 2048], [1, 1]], np.float16)  # in half precision, 2048 + 1 is 2048
    rows = np.tile([0, 1, 1, 1, 1], others + 1)
    assert (sum_rows(table, rows, splits_of([5] * (others + 1))) == 2052).all()


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_a_non_finite_value_stays_in_its_segment(value):
    splits = splits_of(LENGTHS["long among short"])
    table = np.ones((splits[-1], 2))
    table[0, 0] = table[-1, 1] = value
    assert_array_equal(sum_rows(table, None, splits), sum_by_loop(table, None, splits))


def test_many_wide_segments_of_a_strided_table():
    random = np.random.default_rng(2)
    splits = splits_of(random.zipf(2.0, 3000).clip(max=200) - 1)
    table = random.integers(-9, 10, (64, 50)).T
    rows = random.integers(0, 50, splits[-1])
    assert_array_equal(sum_rows(table, rows, splits), sum_by_loop(table, rows, splits))


def test_splits_may_cover_part_of_the_table(device):
    table, splits = np.arange(10), np.array([2, 4, 4, 7])
    assert run_on(device, sum_rows, table, None, splits).tolist() == [5, 0, 15]


@pytest.mark.parametrize("count", [0, 1, 2, 255, 256, 1000])
@pytest.mark.parametrize("largest", [0, 50, 2**53 - 1, 2**53, 2**55 - 1, 2**55, 2**63 - 1])
def test_group_is_a_stable_sort(count, largest):
    ids = np.random.default_rng(3).choice([0, largest // 3, largest // 2, largest], count)
    distinct, order, splits = group(ids)
    expected, counts = np.unique(ids, return_counts=True)
    assert_array_equal(distinct, expected, strict=True)
    assert_array_equal(order, np.argsort(ids, kind="stable"), strict=True)
    assert_array_equal(splits, splits_of(counts), strict=True)


@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
def test_segment_ids(lengths, device):
    expected = [index for index, length in enumerate(lengths) for _ in range(length)]
    assert run_on(device, segment_ids, splits_of(lengths), sum(lengths)).tolist() == expected


def test_docstring_examples():
    results = doctest.testmod(runs)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("count", "shape"), [(1, (1, 2)), (20_000, (3, 1)), (50, (7, 3, 5)), (4000, (300, 33))])
def test_rows_are_added_in_order(count, shape, dtype):
    rows, values = np.random.default_rng(0).integers(shape[0], size=count), awkward((count, *shape[1:]), dtype)
    assert_same_bits(indexed.row_totals, values, rows, shape)
    assert_same_bits(indexed.add_in_order, awkward(shape, dtype, 1), rows, values)
    for stray in (-1, shape[0]):
        rows[-1] = stray
        assert indexed.row_totals.numba(values, rows, shape) is NotImplemented
