"""`utils.checkpoint` gives the gradients of the plain computation, and keeps none of its inside."""

import weakref

import pytest

import minitorch
from minitorch import nn
from minitorch.utils.checkpoint import checkpoint, checkpoint_sequential


def directly(function, *args, **kwargs):
    return function(*args, **kwargs)


def nested(function, *args, **kwargs):
    return checkpoint(checkpoint, function, *args, **kwargs)


def run(call, how, device):
    minitorch.manual_seed(1)
    weight, x = (minitorch.randn(3, 3, device=device, requires_grad=True) for _ in range(2))
    weight.register_hook(lambda grad: grad * 2)

    def block(value, scale):
        hidden = nn.functional.dropout(nn.functional.linear(value, weight).tanh(), 0.3)
        return {"out": hidden * scale + value, "rest": (hidden.max(0).indices, hidden[0], value)}

    first = call(block, x.sin().split(2)[0], scale=2.0)
    second = call(block, first["out"], scale=x[0])
    loss = (
        second["out"].square().sum()
        + first["rest"][1].sum()
        + first["rest"][2].sum()
        + minitorch.rand(1, device=device)
    )
    if how == "backward":
        loss.backward()
        return [weight.grad, x.grad, minitorch.rand(1)]
    (slope,) = minitorch.autograd.grad(loss, x, create_graph=how == "twice")
    return list(minitorch.autograd.grad(slope.square().sum(), [weight, x])) if how == "twice" else [slope]


@pytest.mark.parametrize("call", [checkpoint, nested])
@pytest.mark.parametrize("how", ["backward", "grad", "twice"])
def test_the_gradients_are_unchanged(how, call, device):
    for found, expected in zip(run(call, how, device), run(directly, how, device), strict=True):
        assert minitorch.allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_a_sequence_whose_input_needs_no_gradient():
    model, x = nn.Sequential(*(nn.Linear(2, 2) for _ in range(5))), minitorch.ones(2)
    found, expected = (
        minitorch.autograd.grad(y.sum(), list(model.parameters()))
        for y in (checkpoint_sequential(model, 2, x), model(x))
    )
    assert all(map(minitorch.equal, found, expected))


@pytest.mark.parametrize(("call", "kept"), [(directly, True), (checkpoint, False)])
def test_the_inside_is_freed(call, kept):
    watched = []

    def block(x):
        hidden = x.exp()
        watched.append(weakref.ref(hidden._array))
        return hidden.sin()

    result = call(block, minitorch.ones(3, requires_grad=True))
    assert (result.requires_grad, watched[0]() is not None) == (True, kept)


def test_a_changed_input_is_noticed():
    x = minitorch.ones(3, requires_grad=True) * 2
    y = checkpoint(minitorch.sin, x)
    x += 1
    with pytest.raises(RuntimeError, match="an input"):
        y.sum().backward()
