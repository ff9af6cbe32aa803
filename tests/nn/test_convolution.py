"""Convolution, pooling and resizing against their definitions, with no oracle."""

import itertools

import numpy as np
import pytest

import minitorch
import minitorch.nn.functional as F
from minitorch.autograd import gradcheck, gradgradcheck
from minitorch.kernels.conv import convolution, pooling

from ..oracle import as_array

# Limits that send small inputs down each route of the kernels, in several chunks and bands.
ROUTES = {
    "shared rows": {"_ROW_COLUMNS": 9},
    "side by side": {"_FEW_FILTERS": 0, "_LANES": 2, "_COLUMNS": 1, "_MOST": 1500, "_CACHED": 500},
    "one by one": {"_FEW_FILTERS": 0, "_FEW_WINDOWS": 0, "_FEW_WINDOWS_OF_FEW_TAPS": 0, "_MOST": 700, "_CACHED": 1},
}


def written_out(x, weight, stride, groups):
    """Convolution with a padding of 1, tap by tap."""
    x = F.pad(x, (1, 1, 1, 1)).unfold(2, 3, stride).unfold(3, 2, stride).unflatten(1, (groups, -1))
    weight = weight.unflatten(0, (groups, -1))
    taps = itertools.product(range(3), range(2))
    return sum(minitorch.einsum("ngchw,goc->ngohw", x[..., i, j], weight[..., i, j]) for i, j in taps).flatten(1, 2)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("groups", [1, 2, 4])
def test_every_route_gives_the_definition(route, stride, groups, device, monkeypatch):
    for name, limit in ROUTES[route].items():
        monkeypatch.setattr(convolution, name, limit)
    inputs = [minitorch.randn(s, device=device).requires_grad_() for s in [(5, 4, 7, 6), (4, 4 // groups, 3, 2)]]
    outputs = F.conv2d(*inputs, None, stride, 1, 1, groups), written_out(*inputs, stride, groups)
    found, expected = ([out, *minitorch.autograd.grad(out.sin().sum(), inputs)] for out in outputs)
    for pair in zip(found, expected):
        np.testing.assert_allclose(*map(as_array, pair), atol=2e-4)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x, w, b: F.conv1d(x, w, b, 2, 1), [(2, 2, 5), (2, 2, 2), (2,)]),
        (lambda x, w: F.conv_transpose2d(x, w, None, 2, 1), [(1, 2, 2, 2), (2, 1, 3, 2)]),
        (lambda x: F.max_pool2d(x, 3, 2, 1), [(1, 4, 4)]),
        (lambda x: F.avg_pool2d(x, 3, 2, 1), [(1, 4, 4)]),
        (lambda x: F.pad(x, (2, -1), "reflect"), [(2, 4)]),
        (lambda x: F.interpolate(x, 4, mode="bicubic"), [(1, 1, 2, 3)]),
        (lambda x: F.fold(F.unfold(x, 2), 3, 2), [(1, 3, 3)]),
        (lambda x, grid: F.grid_sample(x, grid / 2), [(1, 1, 3, 3), (1, 2, 2, 2)]),
    ],
)
def test_derivatives_match_differences(function, shapes, device):
    inputs = [minitorch.randn(shape, dtype=minitorch.float64, device=device, requires_grad=True) for shape in shapes]
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs)


def test_the_first_of_equal_maxima_wins_in_every_chunk(device, monkeypatch):
    monkeypatch.setattr(pooling, "_CACHED", 1)
    values, indices = F.max_pool1d_with_indices(minitorch.tensor([[1.0, 1, 0, 3], [2, 5, 4, 4]], device=device), 2)
    assert (values.tolist(), indices.tolist()) == ([[1, 3], [5, 4]], [[0, 3], [1, 2]])


def test_a_layer_with_no_input_channels_draws_nothing():
    before = minitorch.get_rng_state()
    assert minitorch.nn.Conv2d(0, 4, 3).weight.shape == (4, 0, 3, 3)
    assert minitorch.equal(before, minitorch.get_rng_state())
