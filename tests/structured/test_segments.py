"""The segment functions. The expected values are TensorFlow's."""

import numpy as np
import pytest

import minitorch
from minitorch import ragged
from minitorch.autograd import gradcheck, gradgradcheck

HIGHEST = float(np.finfo(np.float32).max)
NAMES = ["sum", "prod", "min", "max", "mean"]


@pytest.mark.parametrize(
    ("name", "when_sorted", "when_unsorted"),
    [
        ("sum", [5, 0, 0, -4], [0, 0, -2, 0]),
        ("prod", [6, 1, 1, -4], [1, 1, -8, 1]),
        ("min", [2, 0, 0, -4], [HIGHEST, HIGHEST, -4, HIGHEST]),
        ("max", [3, 0, 0, -4], [-HIGHEST, -HIGHEST, 2, -HIGHEST]),
        ("mean", [2.5, 0, 0, -4], [0, 0, -1, 0]),
    ],
)
def test_empty_segments_and_negative_ids(name, when_sorted, when_unsorted, device):
    x = minitorch.tensor([2.0, 3.0, -4.0], device=device)
    assert getattr(minitorch, f"segment_{name}")(x, [0, 0, 3]).tolist() == when_sorted
    assert getattr(minitorch, f"unsorted_segment_{name}")(x, [2, -1, 2], 4).tolist() == when_unsorted


@pytest.mark.parametrize("name", NAMES)
def test_dtype_and_no_data(name):
    x = minitorch.ones(3, 2, dtype=minitorch.int32)
    assert getattr(minitorch, f"segment_{name}")(x, [0, 0, 2]).dtype == minitorch.int32
    assert getattr(minitorch, f"segment_{name}")(x[:0], []).shape == (0, 2)
    assert getattr(minitorch, f"unsorted_segment_{name}")(x, [-1, -1, -1], 0).shape == (0, 2)


def test_integer_means():
    assert minitorch.segment_mean([2, 3, -4, -1], [0, 0, 2, 2]).tolist() == [2, 0, -2]
    assert minitorch.unsorted_segment_mean([2, 3, -4, -1], [0, 0, 2, 2], 3).tolist() == [2.5, 0, -2.5]


def test_ids_of_any_rank():
    x = ragged.constant([[1, 2], [], [3]])
    assert minitorch.unsorted_segment_sum(x, [1, 0, 1], 2).to_list() == [[], [4, 2]]
    assert minitorch.unsorted_segment_sum(x, ragged.constant([[0, 1], [], [0]]), 2).tolist() == [4, 2]
    assert minitorch.unsorted_segment_sum([[1, 2], [3, 4]], [[0, 1], [1, -1]], 2).tolist() == [1, 5]
    assert minitorch.unsorted_segment_sum([1, 2], 1, 2).tolist() == [[0, 0], [1, 2]]


def test_sparse_segments():
    assert minitorch.sparse_segment_sum([2, 3, -4], [2, 2, 0], [0, 0, 2]).tolist() == [-8, 0, 2]
    assert minitorch.sparse_segment_mean([2.0, 3.0, -4.0], [0, 1], [0, 2], num_segments=4).tolist() == [2, 0, 3, 0]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((f"segment_{name}", [[0, 0, 0, 2, 2]]) for name in NAMES),
        *((f"unsorted_segment_{name}", [[1, 0, -1, 1, 1], 2]) for name in NAMES),
        *((f"sparse_segment_{name}", [[4, 4, 0], [0, 2, 2]]) for name in ("sum", "mean")),
    ],
)
def test_first_and_second_derivatives(name, arguments, device):
    def function(x):
        return getattr(minitorch, name)(x, *arguments) ** 2

    x = minitorch.randn(5, 2, dtype=minitorch.float64, device=device)
    x[0] = 0  # where the gradient of a product cannot be found by dividing
    assert gradcheck(function, [x.requires_grad_()]) and gradgradcheck(function, [x])


@pytest.mark.parametrize("create_graph", [False, True])
def test_the_gradient_of_a_product_with_no_one_and_two_zeros(create_graph, device):
    x = minitorch.tensor([2.0, 3, 0, 4, 5, 0, 0, 6], device=device, requires_grad=True)
    total = minitorch.segment_prod(x, [0, 0, 1, 1, 1, 3, 3, 3]).sum()
    assert minitorch.autograd.grad(total, x, create_graph=create_graph)[0].tolist() == [3, 2, 20, 0, 0, 0, 0, 0]


def test_more_segments_than_a_short_integer_counts(device):
    ids = minitorch.tensor([70_000, 3, 70_000], device=device)
    totals = minitorch.unsorted_segment_sum(minitorch.tensor([1, 2, 4], device=device), ids, 70_001)
    assert (totals[[3, 70_000]].tolist(), totals.sum().item(), ids.tolist()) == ([2, 5], 7, [70_000, 3, 70_000])


def test_ties_share_the_gradient():
    x = minitorch.tensor([1.0, 1.0, 0.0, 7.0], requires_grad=True)
    minitorch.segment_max(x, [0, 0, 0, 1]).sum().backward()
    assert x.grad.tolist() == [0.5, 0.5, 0, 1]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("segment_sum", [[1, 0, 2]], r"segment_ids\[1\] is 0, after 1"),
        ("segment_max", [[-1, 0, 0]], r"segment_ids\[0\] is -1"),
        ("segment_mean", [[0, 0]], "each of the 3 values, but has 2"),
        ("unsorted_segment_sum", [[0, 2, 1], 2], r"below num_segments, 2, but segment_ids\[1\] is 2"),
        ("unsorted_segment_sum", [2, 2], "below num_segments, 2, but segment_ids is 2"),
        ("unsorted_segment_min", [[0, 1], 2], "one has size 2 and another 3"),
        ("unsorted_segment_prod", [[0, 0, 0], -1], "num_segments must not be negative"),
        ("sparse_segment_sum", [[0, 3], [0, 0]], r"indices\[1\] is 3"),
        ("sparse_segment_mean", [[0, 1], [0, 2], 2], r"segment_ids\[1\] is 2"),
    ],
)
def test_faults_are_located(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(minitorch, name)(minitorch.ones(3), *arguments)
