"""The activations: kinks, extremes, writing in place, layers and errors. `table/activations.py` has the rest."""

import math

import numpy as np
import pytest

import minitorch
from minitorch import nn
from minitorch.nn import functional as F

from ..oracle import assert_agrees, assert_same

KINKS = [-1000, -30, -3, -1, -0.5, 0, 0.5, 1, 3, 6, 20, 30, 1000]

WITH_INPLACE = [
    ("ReLU",), ("ReLU6",), ("LeakyReLU",), ("LeakyReLU", 0.2), ("RReLU",), ("ELU", 0.5), ("CELU", 2.0), ("SELU",),
    ("SiLU",), ("Mish",), ("Hardtanh",), ("Hardtanh", -3, 0.5), ("Hardsigmoid",), ("Hardswish",), ("Threshold", 1, -2),
]  # fmt: skip
ELEMENTWISE = [
    *WITH_INPLACE, ("GELU",), ("GELU", "tanh"), ("Softplus",), ("Softplus", 2, 1), ("Softsign",), ("LogSigmoid",),
    ("Sigmoid",), ("Tanh",), ("Tanhshrink",), ("Hardshrink",), ("Softshrink", 1.0),
]  # fmt: skip
OTHERS = [("PReLU",), ("PReLU", 4, 0.1), ("GLU", 1), ("Softmax", 1), ("LogSoftmax", -1), ("Softmin", 0), ("Softmax2d",)]


def make(framework, layer, **options):
    return getattr(framework.nn, layer[0])(*layer[1:], **options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("layer", ELEMENTWISE + OTHERS, ids=str)
def test_layers_agree_with_pytorch_at_kinks_and_far_out(layer, dtype, torch):
    def program(framework):
        module = make(framework, layer).to(getattr(framework, dtype))
        x = framework.cat([framework.tensor(KINKS), 2 * framework.randn(4800 - len(KINKS), dtype=framework.float64)])
        x = x.to(getattr(framework, dtype)).reshape(3, 4, 20, 20).requires_grad_()
        y = module(x)
        gradients = framework.autograd.grad(y, [x, *module.parameters()], framework.rand(y.shape, dtype=y.dtype))
        return repr(module), dict(module.state_dict()), y, y.grad_fn.name(), gradients

    assert_agrees(torch, program, 1e-7)


@pytest.mark.parametrize("layer", ELEMENTWISE, ids=str)
def test_infinity_and_nan_give_pytorchs_values(layer, torch):
    values = [-math.inf, -1e300, 1e300, math.inf, math.nan]
    assert_agrees(torch, lambda framework: make(framework, layer)(framework.tensor(values, dtype=framework.float64)))


@pytest.mark.parametrize("layer", ELEMENTWISE, ids=str)
def test_huge_inputs_give_finite_values_and_gradients(layer, device):
    x = minitorch.tensor([-1e30, -1e10, -100, 100, 1e10, 1e30], device=device, requires_grad=True)
    y = make(minitorch, layer)(x)
    y.sum().backward()
    assert y.isfinite().all()
    assert x.grad.isfinite().all()


@pytest.mark.parametrize("layer", WITH_INPLACE, ids=str)
def test_in_place_agrees_with_pytorch(layer, torch):
    def program(framework):
        module, x = make(framework, layer, inplace=True), framework.randn(5, 4, requires_grad=True)
        y = 3 * x
        same = module(y) is y
        name = y.grad_fn.name()
        (y * y).sum().backward()
        return repr(module), same, name, y, x.grad

    assert_agrees(torch, program)


@pytest.mark.parametrize("name", ["relu", "leaky_relu", "rrelu", "elu", "celu", "selu", "hardtanh", "threshold"])
def test_underscore_forms_overwrite_their_input(name, device):
    x, settings = 2 * minitorch.randn(20, device=device), (0.5, 2.0) * (name == "threshold")
    expected = getattr(F, name)(x, *settings)
    assert not x.equal(expected)
    assert getattr(F, name + "_")(x, *settings) is x
    assert x.equal(expected)


@pytest.mark.parametrize("function", [F.relu, F.leaky_relu, F.relu6, F.hardshrink])
def test_straight_pieces_have_a_second_derivative_of_zero(function):
    x = minitorch.randn(5, requires_grad=True)
    (slope,) = minitorch.autograd.grad(function(x).sum(), x, create_graph=True)
    assert minitorch.autograd.grad(slope.sum(), x)[0].tolist() == [0] * 5


@pytest.mark.parametrize("size", [3, 5000])
def test_relu_stops_a_nan_gradient(size, device):
    x = minitorch.full((size,), -1.0, device=device, requires_grad=True)
    F.relu(x).backward(minitorch.full_like(x, math.nan))
    assert x.grad.tolist() == [0] * size


def test_gelu_in_float32_is_close_to_the_exact_function(device):
    x = minitorch.linspace(-12, 12, 20001, device=device, requires_grad=True)
    y = F.gelu(x)
    y.sum().backward()
    points = np.array(x.tolist())
    gate = np.array([math.erfc(-point / math.sqrt(2)) / 2 for point in points])
    np.testing.assert_allclose(y.tolist(), points * gate, rtol=0, atol=1e-6)
    density = np.exp(-points * points / 2) / math.sqrt(math.tau)
    np.testing.assert_allclose(x.grad.tolist(), gate + points * density, rtol=0, atol=2e-6)


@pytest.mark.parametrize("layer", [each for each in ELEMENTWISE if each != ("RReLU",)], ids=str)
def test_ragged_inputs_keep_their_rows(layer):
    rows, module = [[-2.0, 0.3, 4.0], [], [1.5]], make(minitorch, layer)
    found = module(minitorch.ragged.constant(rows)).to_list()
    assert_same(found, [module(minitorch.tensor(row)).tolist() for row in rows])


@pytest.mark.parametrize("layer", ["Softmax", "LogSoftmax", "Softmin"])
@pytest.mark.parametrize(("ndim", "dim"), [(1, 0), (2, 1), (3, 0), (4, 1)])
def test_an_implicit_dim_warns(layer, ndim, dim):
    x = minitorch.randn([2] * ndim)
    with pytest.warns(UserWarning, match="Implicit dimension") as caught:
        assert getattr(nn, layer)()(x).equal(getattr(nn, layer)(dim)(x))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("options", [{}, {"tau": 0.3, "hard": True}, {"dim": 0, "hard": True}], ids=str)
def test_gumbel_softmax_draws_what_pytorch_does(options, torch):
    def program(framework):
        x = framework.randn(6, 5, requires_grad=True)
        y = framework.nn.functional.gumbel_softmax(x, **options)
        return y, framework.autograd.grad(y, x, framework.randn(6, 5))

    assert_agrees(torch, program)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: F.gelu(x, approximate="erf"), RuntimeError, "'none' or 'tanh'"),
        (lambda x: F.celu(x, 0), RuntimeError, "cannot be 0"),
        (lambda x: F.softshrink(x, -1), RuntimeError, "lambd >= 0"),
        (lambda x: F.hardtanh(x, 1, 0), ValueError, "min_val <= max_val"),
        (lambda x: nn.Hardtanh(1, 1), AssertionError, "min_val < max_val"),
        (lambda x: F.rrelu(x, 0.5, 0.1), RuntimeError, "lower <= upper"),
        (F.glu, RuntimeError, "must be even"),
        (lambda x: nn.PReLU(2)(x), RuntimeError, "3 channels"),
        (lambda x: nn.Softmax2d()(x), ValueError, "3D or 4D"),
        (lambda x: F.leaky_relu(x.long()), NotImplementedError, "int64"),
        (lambda x: F.elu(x.requires_grad_(), inplace=True), RuntimeError, "leaf"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        call(minitorch.ones(2, 3))


@pytest.mark.parametrize("name", ["exp", "relu", "sigmoid", "sqrt", "tanh"])
@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[:, 1:], lambda x: x.T])
@pytest.mark.parametrize("rows", [3, 5000])
def test_an_in_place_activation_needs_no_copy_of_its_input(name, view, rows):
    x, grads = (minitorch.rand(rows, 9) - (0.5 if name == "relu" else -0.1)).requires_grad_(), []
    for method in (name, f"{name}_"):
        y = getattr(view(x * 2), method)()
        (first,) = minitorch.autograd.grad((y * y).sum(), x, create_graph=True)
        grads.append((y.detach(), first.detach(), *minitorch.autograd.grad(first.sum(), x)))
    minitorch.testing.assert_close(*grads, rtol=1e-4, atol=1e-5)
