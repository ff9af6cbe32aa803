"""Dropout in all its forms."""

import pytest

import minitorch
from minitorch import nn
from minitorch.nn import functional as F

from ..oracle import assert_agrees

LAYERS = [
    ("Dropout", ()), ("Dropout", (0, 3)), ("Dropout", (70, 90)), ("Dropout1d", (6, 4)), ("Dropout1d", (3, 6, 4)),
    ("Dropout2d", (3, 6, 2, 2)), ("Dropout3d", (6, 2, 2, 2)), ("Dropout3d", (3, 6, 2, 2, 2)), ("AlphaDropout", (7, 9)),
    ("FeatureAlphaDropout", (3, 6, 4)),
]  # fmt: skip


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("p", [0, 0.3, 1])
@pytest.mark.parametrize(("name", "shape"), LAYERS, ids=str)
def test_the_same_seed_gives_pytorchs_masks(name, shape, p, inplace, torch):
    def program(framework):
        layer, x = getattr(framework.nn, name)(p, inplace), framework.randn(shape, requires_grad=True)
        y = layer(x * 1)
        return repr(layer), y, framework.autograd.grad(y, x, framework.randn(shape)), framework.rand(2)

    assert_agrees(torch, program)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("view", ["x.T", "x[:, ::2]", "x.T[::2]", "x[0].expand(3, 6)"])
def test_strided_inputs_get_pytorchs_masks(view, dtype, torch):
    def program(framework):
        return framework.nn.functional.dropout(eval(view, {"x": framework.rand(5, 6).to(getattr(framework, dtype))}))

    assert_agrees(torch, program)


def test_survivors_are_scaled_and_evaluation_changes_nothing(device):
    layer, x = nn.Dropout(0.75), minitorch.ones(10_000, device=device)
    y = layer(x)
    assert set(y.tolist()) == {0, 4}
    assert y.mean().item() == pytest.approx(1, abs=0.05)
    assert layer.eval()(x) is x
    assert F.dropout(x, inplace=True) is x
    assert set(x.tolist()) == {0, 2}


def test_alpha_dropout_keeps_mean_and_variance(device):
    y = nn.AlphaDropout(0.3)(minitorch.randn(50_000, device=device))
    assert [y.mean().item(), y.var().item()] == pytest.approx([0, 1], abs=0.03)


def test_ragged_inputs_keep_their_rows():
    found = nn.Dropout()(minitorch.ragged.constant([[1.0] * 20, [], [1.0]]))
    assert found.row_lengths().tolist() == [20, 0, 1]
    assert set(found.values.tolist()) == {0, 2}


def test_errors_and_warnings():
    x = minitorch.ones(2, 3)
    for call in (lambda: nn.Dropout(1.5), lambda: F.dropout(x, -0.1, training=False)):
        with pytest.raises(ValueError, match="between 0 and 1"):
            call()
    with pytest.raises(RuntimeError, match="floating-point"):
        F.dropout(x.long())
    with pytest.raises(RuntimeError, match="2D or 3D"):
        F.dropout1d(x[0])
    with pytest.warns(UserWarning, match="4 dimensions"):
        F.dropout2d(x)
