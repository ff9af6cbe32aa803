"""The accuracy of the special functions, over many orders of magnitude."""

import math

import numpy as np
import pytest

import minitorch
from minitorch import special

from ..oracle import as_array

SIZES = np.concatenate([np.geomspace(1e-12, 0.99, 150), np.linspace(1.013, 25.9, 400), np.geomspace(26.1, 499.7, 50)])
POINTS = np.concatenate([SIZES, -SIZES])


def values(function, *points, device, dtype="float64"):
    return as_array(function(*(minitorch.tensor(np.asarray(x, dtype), device=device) for x in points)))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-14), ("float32", 1e-6)])
@pytest.mark.parametrize(("name", "floor"), [("erf", 1e-30), ("erfc", 1e-30), ("lgamma", 2e-14)])
def test_against_pythons_own(device, name, floor, dtype, tolerance):
    points = POINTS.astype(dtype)
    expected = [getattr(math, name)(point) for point in points]
    found = values(getattr(minitorch, name), points, device=device, dtype=dtype)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=floor)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_erf_reaches_its_limits_exactly(device, dtype):
    assert values(minitorch.erf, [-math.inf, -7, 0, 7, 1e30], device=device, dtype=dtype).tolist() == [-1, -1, 0, 1, 1]


def test_inverses_undo_their_functions_far_into_the_tails(device):
    small, deep = np.geomspace(1e-300, 0.999, 300), np.linspace(-37, 2, 300)
    np.testing.assert_allclose(values(lambda y: y.erfinv().erf(), small, device=device), small, rtol=1e-14)
    np.testing.assert_allclose(values(lambda x: special.ndtri(special.ndtr(x)), deep, device=device), deep, rtol=1e-12)


def test_incomplete_gamma_of_whole_orders_is_a_poisson_sum(device):
    for order in (1, 4, 150):
        x = np.linspace(0.1, 2, 40) * order
        expected = sum(np.exp(k * np.log(x) - x - math.lgamma(k + 1)) for k in range(order))
        np.testing.assert_allclose(values(special.gammaincc, order + 0 * x, x, device=device), expected, rtol=1e-11)
        np.testing.assert_allclose(values(special.gammainc, order + 0 * x, x, device=device), 1 - expected, atol=1e-12)


def test_bessel_functions_have_their_wronskians(device):
    def wronskians(x):
        ordinary = special.bessel_j1(x) * special.bessel_y0(x) - special.bessel_j0(x) * special.bessel_y1(x)
        k0, k1 = special.scaled_modified_bessel_k0(x), special.scaled_modified_bessel_k1(x)
        return minitorch.stack([ordinary * x * math.pi / 2, (special.i0e(x) * k1 + special.i1e(x) * k0) * x])

    np.testing.assert_allclose(values(wronskians, SIZES, device=device), 1, rtol=1e-12)


@pytest.mark.parametrize(
    "name",
    ["erfcx", "log_ndtr", "digamma", "i0", "i0e", "i1", "i1e", "airy_ai"]
    + [name for name in special.__all__ if "bessel" in name],
)
def test_against_pytorch(torch, device, name):
    points = POINTS[POINTS > -400] if name == "airy_ai" else POINTS
    expected = getattr(torch.special, name)(torch.tensor(points)).numpy()
    # PyTorch's Airy and ordinary Bessel functions are good to about six places.
    floor = 3e-6 if name.startswith(("bessel", "airy")) else 1e-11 if name == "digamma" else 1e-300
    np.testing.assert_allclose(values(getattr(special, name), points, device=device), expected, rtol=1e-11, atol=floor)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_polygamma_on_both_sides_of_zero(torch, device, n):
    expected = torch.polygamma(n, torch.tensor(POINTS)).numpy()
    np.testing.assert_allclose(values(lambda x: x.polygamma(n), POINTS, device=device), expected, rtol=1e-8)


@pytest.mark.parametrize("name", [name for name in special.__all__ if "polynomial" in name])
def test_polynomials(torch, device, name):
    x, n = np.linspace(-1.5, 1.5, 14)[:, None], np.arange(-1.0, 12)
    expected = getattr(torch.special, name)(torch.tensor(x), torch.tensor(n)).numpy()
    np.testing.assert_allclose(values(getattr(special, name), x, n, device=device), expected, rtol=1e-10, atol=1e-12)
