import numpy as np
import pytest

import minitorch
from tests.oracle import assert_agrees, with_gradients

CALLS = [(name, options) for name in ("fft", "ifft", "rfft", "irfft") for options in ({}, {"n": 7, "dim": 0}, {"n": 2})]
CALLS += [
    (name + rank, options)
    for name in ("fft", "ifft", "rfft", "irfft")
    for rank, options in (("2", {}), ("n", {}), ("n", {"s": (5, 3)}), ("n", {"dim": (2, 0)}))
]


@pytest.mark.parametrize(("name", "options"), CALLS)
@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
def test_transforms_agree_with_pytorch(torch, name, options, norm):
    def program(framework):
        parts = framework.randn(2, 3, 4, 5, requires_grad=True)
        result = getattr(framework.fft, name)(
            parts[0] if name.startswith("r") else framework.complex(*parts), **options, norm=norm
        )
        return with_gradients(framework, framework.view_as_real(result) if result.is_complex() else result, [parts])

    assert_agrees(torch, program)


@pytest.mark.parametrize("n", [4, 5])
def test_frequencies_and_shifts_agree_with_numpy(n):
    for name in ("fftfreq", "rfftfreq"):
        np.testing.assert_allclose(getattr(minitorch.fft, name)(n, 0.1), getattr(np.fft, name)(n, 0.1), rtol=1e-6)
    x = minitorch.randn(n, 3)
    assert minitorch.fft.fftshift(x).tolist() == np.fft.fftshift(x.numpy()).tolist()
    assert minitorch.fft.ifftshift(minitorch.fft.fftshift(x, 0), 0).equal(x)


def test_a_filter_has_first_and_second_derivatives(device):
    x = minitorch.randn(5, dtype=minitorch.float64, device=device, requires_grad=True)
    for check in (minitorch.autograd.gradcheck, minitorch.autograd.gradgradcheck):
        assert check(lambda x: minitorch.fft.irfft(minitorch.fft.rfft(x) ** 2, 5), (x,))


@pytest.mark.parametrize("options", [{"n": 0}, {"norm": "unit"}])
def test_bad_options_are_refused(options):
    with pytest.raises(RuntimeError, match="but got"):
        minitorch.fft.fft(minitorch.ones(3), **options)
