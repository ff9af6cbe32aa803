"""`vmap`, forward mode and the meta device as columns of the op table. Each row is taken with its gradients."""

import re

import numpy as np
import pytest

import minitorch
from minitorch import func
from minitorch.autograd import functional

from ..ops.test_table import ROWS, draw, tensors, weights_like
from ..oracle import as_array
from .test_table import REFUSED

pytestmark = pytest.mark.filterwarnings("ignore:.*no degrees of freedom")
each_row = pytest.mark.parametrize("row", [row for row in ROWS if row.shapes], ids=lambda row: row.name)

RAGGED = r"__getitem__ of a mask|bincount|nonzero|unique|where of a condition"  # whose results do not stack
SEEDED = r"bernoulli|multinomial|poisson|rand\w*_like|(cauchy|exponential|geometric|log_normal|normal|random|uniform)_"
LOOPED = rf"{REFUSED}|{SEEDED}|as_strided|resize_"
SIZE = 3


def is_inexact(x):
    return x.dtype.is_floating_point or x.dtype.is_complex


def with_gradients(row):
    def function(*inputs):
        if not is_inexact(inputs[0]):
            return tuple(row(minitorch, inputs))
        outputs, pull_back = func.vjp(lambda *xs: row(minitorch, xs), *inputs)
        return *outputs, *pull_back([weights_like(minitorch, y, seed) for seed, y in enumerate(outputs)])

    return function


def assert_all_close(found, expected):
    for x, y in zip(map(as_array, found), map(as_array, expected), strict=True):
        if x.dtype.kind in "fc":
            np.testing.assert_allclose(
                x, y, rtol=np.finfo(x.dtype).eps ** 0.5, atol=1e3 * np.finfo(x.dtype).eps, strict=True
            )
        else:
            np.testing.assert_array_equal(x, y, strict=True)


def outer_gradients(outputs, inputs):
    used = [(y, weights_like(minitorch, y, seed)) for seed, y in enumerate(outputs) if y.requires_grad]
    if not used:
        return [minitorch.zeros_like(x) for x in inputs]
    roots, seeds = zip(*used)
    return minitorch.autograd.grad(roots, inputs, seeds, materialize_grads=True)


@each_row
def test_vmap_agrees_with_the_loop(row, device, recwarn):
    samples = [draw(row, "plain", seed=0 if re.match(RAGGED, row.name) else seed) for seed in range(SIZE)]
    count = len(samples[0])
    for dims in {(0,) * count, (-1, *[None] * (count - 1)), (*[None] * (count - 1), 0)}:
        arrays = [xs[0] if dim is None else np.stack(xs, dim) for xs, dim in zip(zip(*samples), dims)]
        inputs, function = tensors(minitorch, arrays, "plain", device), with_gradients(row)
        found = func.vmap(function, dims)(*inputs)
        rows = [
            function(*[x if dim is None else x.select(dim, n) for x, dim in zip(inputs, dims)]) for n in range(SIZE)
        ]
        expected = [minitorch.stack(column) for column in zip(*rows)]
        assert_all_close(found, expected)
        if inputs[0].requires_grad:
            outputs = len(found) - count
            assert_all_close(outer_gradients(found[:outputs], inputs), outer_gradients(expected[:outputs], inputs))
    loops = [str(each.message) for each in recwarn if "in a loop" in str(each.message)]
    assert not loops or re.match(LOOPED, row.name), loops[0]


@pytest.mark.parametrize("row", [row for row in ROWS if row.shapes and row.dtype[0] in "fc"], ids=lambda row: row.name)
def test_forward_mode_agrees_with_two_backward_passes(row, device):
    for dtype in [row.dtype] + ["complex128"] * row.complex:
        inputs = tuple(x.detach() for x in tensors(minitorch, draw(row, "plain", dtype), "plain", device))
        tangents = tuple(weights_like(minitorch, x, seed) for seed, x in enumerate(inputs, 10))

        def function(*xs):
            return tuple(filter(is_inexact, with_gradients(row)(*xs)))

        assert_all_close(func.jvp(function, inputs, tangents)[1], functional.jvp(function, inputs, tangents)[1])


@each_row
def test_the_meta_device_gives_the_shapes(row):
    inputs = tensors(minitorch, draw(row, "plain"), "plain")
    hollow = [x.detach().to("meta") for x in inputs]
    try:
        found = with_gradients(row)(*hollow)
    except NotImplementedError as error:
        assert re.match(rf"{REFUSED}|cpu|resize_", row.name) and "meta device" in str(error)
        return
    assert [(y.shape, y.dtype) for y in found] == [(y.shape, y.dtype) for y in with_gradients(row)(*inputs)]
    assert all(y.is_meta for y in found) or re.match("is_|num|nel|element|result_type", row.name)  # of metadata
