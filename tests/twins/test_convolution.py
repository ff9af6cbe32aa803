"""The direct convolution sums in its own order, so it agrees with its reference to rounding."""

import numpy as np
import pytest

import minitorch
from minitorch.kernels import convolution
from minitorch.kernels.windows import Window

from . import assert_close, awkward

pytest.importorskip("numba")


def convolution_case(seed):
    rng = np.random.default_rng(seed)
    dims, groups = seed % 3 + 1, int(rng.integers(1, 4))
    size, stride, dilation, padding = (tuple(rng.integers(low, 4, dims).tolist()) for low in (1, 1, 1, 0))
    lengths = (*rng.integers(7, 10, dims - 1).tolist(), int(rng.integers(29, 40)))
    counts = tuple(
        (n + 2 * p - (k - 1) * d - 1) // s + 1 for n, p, k, d, s in zip(lengths, padding, size, dilation, stride)
    )
    samples, channels, filters = rng.integers(1, [12, 4, 7]).tolist()
    x = awkward((samples, groups * channels, *lengths), "f", seed, special=seed % 4 == 0)
    weight = awkward((groups * filters, channels, *size), "f", 1, special=False)
    return x[::-1], weight, Window(size, stride, dilation, padding, lengths, counts), groups


@pytest.mark.parametrize("seed", range(40))
def test_convolution(seed):
    x, weight, window, groups = convolution_case(seed)
    bias = awkward(len(weight), "f", 2, special=False) if seed % 2 else None
    grad = awkward((len(x), len(weight), *window.counts), "f", 3, special=False)
    for kernel, args in ((convolution.convolve, (x, weight, bias)), (convolution.filter_gradient, (x, grad))):
        with np.errstate(invalid="ignore"):
            assert_close(kernel.fast_twin(*args, window, groups), kernel.reference(*args, window, groups))


def test_a_large_convolution_repeats_exactly_from_its_first_call():
    layer, images = minitorch.nn.Conv2d(8, 16, 3), minitorch.randn(32, 8, 16, 16)
    window = Window((3, 3), (1, 1), (1, 1), (0, 0), (16, 16), (14, 14))
    direct = convolution.convolve.fast_twin(images._array, layer.weight._array, layer.bias._array, window, 1)
    np.testing.assert_array_equal(layer(images).detach().numpy(), direct)


def test_the_filter_gradient_of_one_huge_image_keeps_its_digits():
    image, grad = np.full((1, 1, 1502, 1502), 1.1, "f"), np.ones((1, 1, 1500, 1500), "f")
    window = Window((3, 3), (1, 1), (1, 1), (0, 0), image.shape[2:], grad.shape[2:])
    np.testing.assert_allclose(convolution.filter_gradient(image, grad, window, 1), 1.1 * grad.size, rtol=3e-4)
