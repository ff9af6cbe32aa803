"""The products of a tall matrix sum in their own order, so they agree with their references to rounding."""

import numpy as np
import pytest

import minitorch
from minitorch.kernels.linear import products

from . import assert_close, awkward

pytest.importorskip("numba")

LAYOUTS = {
    "rows": lambda x: x,
    "columns": np.asfortranarray,
    "backwards": lambda x: np.flip(np.flip(x).copy()),
    "gaps": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "repeated": lambda x: np.broadcast_to(x[:1], x.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize(("rows", "depth", "width"), [(2, 1, 8), (131, 7, 9), (130, 300, 65), (1031, 33, 95)])
def test_products(layout, special, rows, depth, width):
    shapes = (rows, depth), (width, depth), (width,), (rows, width)
    x, weight, bias, y = (layout(awkward(shape, "f", seed, special)) for seed, shape in enumerate(shapes))
    cases = [
        (products.affine_rows, (x, weight, bias)),
        (products.affine_rows, (x, weight, None)),
        (products.outer_sum_rows, (x, y)),
        (products.sum_of_rows, (y,)),
    ]
    for kernel, args in cases:
        with np.errstate(invalid="ignore"):
            assert_close(kernel.numba(*args), kernel.reference(*args))


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("stack", [(1,), (37,), (3, 11)])
@pytest.mark.parametrize(("rows", "depth", "width"), [(4, 1, 8), (33, 12, 40), (7, 300, 9)])
def test_stacks_of_small_products(layout, stack, rows, depth, width):
    x, y = layout(awkward((*stack, rows, depth), "f")), layout(awkward((*stack, depth, width), "f", 1))
    with np.errstate(invalid="ignore"):
        assert_close(products.stacked_product.numba(x, y), x @ y)


X = np.ones((200, 16), "f")


@pytest.mark.parametrize(
    ("kernel", "args"),
    [
        (products.affine_rows, (X, X[:, :15], None)),
        (products.affine_rows, (X, X[:7], None)),
        (products.affine_rows, (X, X.astype("d"), None)),
        (products.affine_rows, (X, X, X[0])),
        (products.affine_rows, (X, X, np.ones(200))),
        (products.outer_sum_rows, (X, X[1:])),
        (products.sum_of_rows, (np.ones(200, [("x", "f", 8), ("label", "u1")])["x"],)),
    ],
)
def test_fast_forms_decline_what_they_cannot_do_safely(kernel, args):
    assert kernel.numba(*args) is NotImplemented


@pytest.mark.parametrize("bias_shape", [(24,), (), (1,), (1, 24), (50, 24)])
def test_a_linear_layer_over_sequences_is_a_product_and_a_sum(bias_shape):
    params = [minitorch.randn(shape, requires_grad=True) for shape in ((9, 50, 80), (24, 80), bias_shape)]
    (x, weight, bias), grad = params, minitorch.randn(9, 50, 24)
    expected = minitorch.einsum("bti,oi->bto", x, weight) + bias
    found = minitorch.nn.functional.linear(x, weight, bias)
    for ours, theirs in zip(*([y, *minitorch.autograd.grad(y, params, grad)] for y in (found, expected)), strict=True):
        assert_close(ours.detach().numpy(), theirs.detach().numpy())


@pytest.mark.parametrize(("width", "expected"), [(64, True), (1, False)])
def test_numba_is_not_loaded_for_a_product_that_blas_does_better(width, expected):
    assert products.affine_rows.when(np.ones((256, 256), "f"), np.ones((width, 256), "f"), None) == expected


def test_the_sum_of_very_many_vectors_keeps_its_digits():
    np.testing.assert_allclose(products.vector_sum(np.full((2000, 1000, 8), 0.1, "f")), 200_000, rtol=3e-6)
