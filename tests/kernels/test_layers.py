"""The fast forms of the activations, softmax, normalization and dropout."""

import numpy as np
import pytest

from minitorch.backend.stream import Stream
from minitorch.kernels.attention import softmax
from minitorch.kernels.elementwise import activations
from minitorch.kernels.loss import cross_entropy
from minitorch.kernels.norm import normalization
from minitorch.kernels.random import dropout

from . import assert_close, assert_same_bits, awkward

both_dtypes = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def with_zeros(shape, seed):
    values = awkward(shape, "f", seed)
    values.flat[::97], values.flat[1::97], values.flat[2::97] = 0.0, -0.0, 1.0
    return values


@pytest.mark.parametrize("shape", [(1024,), (3, 7, 53), (2, 20_003)])
def test_elementwise_kernels_that_only_do_arithmetic(shape):
    x, y = with_zeros(shape, 0), with_zeros(shape, 1)
    for first in (x, np.broadcast_to(np.float32(3), shape)):
        assert_same_bits(activations.relu_gradient, first, y)
        assert_same_bits(activations.sigmoid_gradient, first, y)
        assert_same_bits(activations.tanh_gradient, first, y)
        assert_same_bits(activations.sloped, first, y, 0.1)
        assert_same_bits(activations.sloped, first, y, np.inf)
        assert_same_bits(activations.sloped, first, y, np.array(0.3, "f"))
        assert_same_bits(activations.within, first, y, 0, 1.0)
    assert_same_bits(activations.large_relu, x)
    assert_same_bits(activations.hardtanh, x, 0, 0.7)
    for mask in (y > 0, y[-1] > 0) if x.ndim > 1 else (y > 0,):
        assert_same_bits(activations.masked_fill, x, mask, -np.inf)
        assert_same_bits(activations.masked_fill, x, mask, 0)
        assert_same_bits(activations.masked_fill, x, mask, y)
        assert_same_bits(dropout.keep, x, mask, 1 / 0.9)


@pytest.mark.parametrize("spread", [1e-20, 0.1, 2, 30, 1e20])
@pytest.mark.parametrize(
    ("kernel", "options", "error"),
    [
        (activations.sigmoid, (), 1e-37),
        (activations.tanh, (), 0),
        (activations.softplus, (), 1e-37),
        (activations.elu, (1.7, 1.1, 0.5), 0),
        (activations.elu_slope, (1.7, 1.1, 0.5), 1e-37),
        (activations.silu, (True,), 1e-6),
        (activations.tanh_gelu, (True,), 2e-6),
    ],
)
def test_elementwise_kernels_with_their_own_exp(kernel, options, error, spread):
    pytest.importorskip("numba")
    x = spread * with_zeros(2051, 0)
    with np.errstate(all="ignore"):
        expected = kernel.reference(x.astype("d"), *options)
    np.testing.assert_allclose(kernel.numba(x, *options), expected, rtol=7e-7, atol=error)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.ones(5, "f"), np.ones(5, "f")),
        (np.ones(2000), np.ones(2000)),
        (np.ones(2000, "f"), np.ones(2000)),
        (np.ones(2000, "f"), np.ones((2, 2000), "f")),
        (np.ones((2, 2000), "f"), np.ones(2000, "f")),
        (np.ones((50, 50), "f").T, np.ones((50, 50), "f").T),
    ],
)
def test_an_elementwise_kernel_declines_other_sizes_dtypes_and_layouts(x, y):
    assert_same_bits(activations.tanh_gradient, x, y, handled=False)


@pytest.mark.parametrize("with_slope", [False, True])
@pytest.mark.parametrize("spread", [1e-20, 2, 30, 1e20])
def test_gelu(spread, with_slope):
    assert_same_bits(activations.gelu, spread * awkward((1031,), np.float32), with_slope)


@both_dtypes
@pytest.mark.parametrize("per_group", [False, True])
def test_rescale(per_group, dtype):
    x, (first, second) = awkward((2, 3, 37), dtype), awkward((2, 3), dtype, special=False)
    weight, bias = (None, None) if per_group else awkward((2, 37), dtype)
    assert_same_bits(normalization.rescale, x, first, second if per_group else None, weight, bias)


@pytest.mark.parametrize("length", [16, 37, 64])
@pytest.mark.parametrize(("special", "offset"), [(False, 0), (True, 0), (False, 100)])
@pytest.mark.parametrize("options", [{}, {"pooled": 3}, {"per_group": False}, {"per_group": False, "centre": False}])
def test_normalization(options, special, offset, length):
    pytest.importorskip("numba")
    plan, dtype = normalization.Plan((1 if options else 3, 69, length), 1e-5, **options), np.float32
    x, grad = awkward(plan.block, dtype, 0, special) + offset, awkward(plan.block, dtype, 1, False)
    for weight, bias in ((None, None), awkward((2, 69 if plan.per_group else length), dtype, 2, False)):
        with np.errstate(all="ignore"):
            out, work = normalization.normalize.reference(x, weight, bias, plan)
            expected = out, *normalization.normalize_gradients.reference(grad, work, weight, plan, True)
            out, work = normalization.normalize.numba(x, weight, bias, plan)
            for backward in (normalization.normalize_gradients.numba, normalization.normalize_gradients.reference):
                for pair in zip((out, *backward(grad, work, weight, plan, True)), expected, strict=True):
                    assert_close(*pair)


@both_dtypes
@pytest.mark.parametrize("shape", [(1,), (37,), (5, 3, 7), (300, 10)])
def test_softmax(shape, dtype):
    x, y = awkward(shape, dtype), awkward(shape, dtype, 1)
    assert_same_bits(softmax.below_peak, x, (x.ndim - 1,))
    assert_same_bits(softmax.weighted_excess, x, awkward((*shape[:-1], 1), dtype, 2), y)


def test_strided_arrays_are_left_to_the_references():
    x = awkward((2, 3, 40), np.float32)[..., ::2]
    assert_same_bits(activations.relu_gradient, x, x, handled=False)
    assert_same_bits(softmax.below_peak, x, (2,), handled=False)
    assert_same_bits(activations.gelu, x[0, 0], True, handled=False)
    assert_same_bits(normalization.rescale, x, np.ones(3, np.float32), None, None, None, handled=False)


@pytest.mark.parametrize("used", [0, 1, 623, 624, 700])
@pytest.mark.parametrize(("count", "p"), [(4096, 0.5), (312 * 20, 0.9), (5001, 0.0), (5001, 1.0)])
def test_coin_flips_follow_the_stream_and_leave_it_in_the_same_place(count, p, used):
    pytest.importorskip("numba")
    results = []
    for flip in (dropout.flip_coins.reference, dropout.flip_coins.numba):
        stream, flips = Stream(3), np.empty(count, bool)
        stream.uniform(used, np.float32)
        assert flip(flips, stream, p) is None
        results.append((flips, stream.get_state(), stream.uniform(3, np.float32), stream.get_state()))
    np.testing.assert_equal(*results)


@pytest.mark.parametrize("shape", [(1, 8), (700, 65), (3, 2051)])
def test_exponentials(shape):
    pytest.importorskip("numba")
    scores = 10 * awkward(shape, "f", special=False)
    scores[-1, :2], scores[1:2, -1] = -np.inf, np.nan
    for pair in zip(
        cross_entropy.exponentials.numba(scores), cross_entropy.exponentials.reference(scores), strict=True
    ):
        np.testing.assert_allclose(*pair, rtol=2e-6)
