"""The direct convolution sums in its own order, so it agrees with its reference to rounding."""

import numpy as np
import pytest

import minitorch
from minitorch.kernels.conv import convolution
from minitorch.kernels.conv.im2col import Window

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


def assert_fast_forms_agree(x, weight, bias, window, groups):
    grad = awkward((len(x), len(weight), *window.counts), "f", 3, special=False)
    cases = {
        convolution.convolve: (x, weight, bias),
        convolution.convolve_back: (
            awkward(grad.shape, "f", 4)[::-1],
            weight,
            None if bias is None else x[0].ravel()[: x.shape[1]],
        ),
        convolution.filter_gradient: (x, grad),
    }
    for kernel, args in cases.items():
        with np.errstate(invalid="ignore"):
            found, expected = (way(*args, window, groups) for way in (kernel.numba, kernel.reference))
        if found is NotImplemented:  # as only the gradient of a few filters may, when it meets an infinity
            assert kernel is convolution.filter_gradient
            assert len(weight) <= 4 * groups
            assert not np.isfinite(x).all()
        else:
            assert_close(found, expected)


@pytest.mark.parametrize("seed", range(40))
def test_convolution(seed):
    x, weight, window, groups = convolution_case(seed)
    assert_fast_forms_agree(
        x, weight, awkward(len(weight), "f", 2, special=False) if seed % 2 else None, window, groups
    )


@pytest.mark.parametrize(("filters", "groups"), [(1, 1), (6, 6), (8, 2), (5, 1), (17, 1), (91, 1), (150, 2)])
@pytest.mark.parametrize("side", [1, 4, 23])
def test_few_and_many_filters_on_small_and_large_images(filters, groups, side):
    x, weight = awkward((5, 6, side, side), "f", special=False), awkward((filters, 6 // groups, 3, 3), "f", 1, False)
    window = Window((3, 3), (1, 1), (1, 1), (1, 1), (side, side), (side, side))
    assert_fast_forms_agree(x, weight, awkward(filters, "f", 2, special=False), window, groups)


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.parametrize("channels", [8, 21])
def test_depthwise_convolution(seed, channels):
    x, _, window, _ = convolution_case(seed)
    x, weight = awkward((len(x), channels, *window.lengths), "f"), awkward((channels, 1, *window.size), "f", 1, False)
    assert_fast_forms_agree(x, weight, awkward(channels, "f", 2, False) if seed % 2 else None, window, channels)


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(("filters", "groups"), [(1, 1), (16, 1), (8, 8), (16, 8)])
@pytest.mark.parametrize("stride", [1, 2])
def test_an_infinite_gradient_stays_infinite_in_the_filters_that_it_reaches(filters, groups, stride, fast):
    minitorch.set_fast_kernels(fast)
    weight = minitorch.ones(filters, 8 // groups, 3, 3, requires_grad=True)
    y = minitorch.nn.functional.conv2d(minitorch.ones(32, 8, 34, 34), weight, stride=stride, groups=groups)
    grad = minitorch.ones_like(y)
    grad[3, 0, 0, -1] = np.inf
    y.backward(grad)
    assert (weight.grad[0] == np.inf).all()
    assert (weight.grad[1:] == y[:, 0].numel()).all()


@pytest.mark.parametrize("filters", [1, 16])
def test_an_infinite_pixel_reaches_only_the_taps_that_read_it(filters):
    x, grad = np.ones((64, 8, 34, 34), "f"), np.ones((64, filters, 32, 32), "f")
    x[0, 0, 0, -1] = np.inf
    expected = np.full((filters, 8, 3, 3), 64 * 32 * 32, "f")
    expected[:, 0, 0, -1] = np.inf
    window = Window((3, 3), (1, 1), (1, 1), (0, 0), (34, 34), (32, 32))
    np.testing.assert_equal(convolution.filter_gradient(x, grad, window, 1), expected)


@pytest.mark.parametrize("shape", [(3, 5, 33), (37, 9, 21, 21)])
def test_channel_sums(shape):
    y = awkward(shape, "f")[::-1]
    with np.errstate(invalid="ignore"):
        assert_close(convolution.channel_sums.numba(y), convolution.channel_sums.reference(y))


def test_a_large_convolution_repeats_exactly_from_its_first_call():
    layer, images = minitorch.nn.Conv2d(8, 16, 3), minitorch.randn(32, 8, 16, 16)
    window = Window((3, 3), (1, 1), (1, 1), (0, 0), (16, 16), (14, 14))
    direct = convolution.convolve.numba(images._array, layer.weight._array, layer.bias._array, window, 1)
    np.testing.assert_array_equal(layer(images).detach().numpy(), direct)


@pytest.mark.parametrize("filters", [1, 5])
def test_the_filter_gradient_of_one_huge_image_keeps_its_digits(filters):
    image, grad = np.full((1, 1, 1502, 1502), 1.1, "f"), np.ones((1, filters, 1500, 1500), "f")
    window = Window((3, 3), (1, 1), (1, 1), (0, 0), image.shape[2:], grad.shape[2:])
    np.testing.assert_allclose(convolution.filter_gradient(image, grad, window, 1), 1.1 * 1500**2, rtol=3e-4)


def test_a_huge_image_is_not_copied_for_each_thread_nor_its_plan_kept(monkeypatch):
    from minitorch.kernels.conv import conv_padding

    monkeypatch.setattr(conv_padding, "parts_for", lambda size: 16)
    small, huge = (Window((1, 1), (1, 1), (1, 1), (0, 0), (side, side), (side, side)) for side in (32, 1024))
    assert [conv_padding.parts_with_frames(2**30, window, 32) for window in (small, huge)] == [16, 1]
    assert [conv_padding.plan_for(window, 1) is conv_padding.plan_for(window, 1) for window in (small, huge)] == [
        True,
        False,
    ]


def test_a_gradient_whose_totals_would_take_much_memory_is_left_to_the_reference():
    x, grad = np.ones((8, 512, 8, 8), "f"), np.ones((8, 4, 8, 8), "f")
    window = Window((9, 9), (1, 1), (1, 1), (4, 4), (8, 8), (8, 8))
    assert convolution.filter_gradient.numba(x, grad, window, 1) is NotImplemented
