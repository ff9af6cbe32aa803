"""Each in-place form of an elementwise operation does what the operation does."""

import inspect
import operator

import pytest

import minitorch
from minitorch._tensor.methods.elementwise import ElementwiseMethods

from ..oracle import assert_same

NAMES = [name for name in vars(ElementwiseMethods) if name.endswith("_") and not name.endswith("__")]


def arguments(name, device):
    """A tensor to write into, and the method's other arguments."""
    integers = name.startswith(("bitwise", "gcd", "lcm"))
    values = [[6, 3, 9], [4, 1, 2]] if integers else [[0.3, 0.7, 1.6], [0.5, 1.5, 0.2]]
    x, y = (
        minitorch.tensor(row, dtype=minitorch.int64 if integers else minitorch.float64, device=device) for row in values
    )
    others = {"clamp_": [0.4, 1], "clip_": [0.4, 1], "masked_fill_": [y > 1, 2], "polygamma_": [2], "mvlgamma_": [1]}
    parameters = list(inspect.signature(getattr(x, name)).parameters.values())
    return x, others.get(name, [y for parameter in parameters if parameter.default is parameter.empty])


@pytest.mark.parametrize("name", NAMES)
def test_in_place_equals_the_op(name, device):
    x, others = arguments(name, device)
    expected = getattr(x, name[:-1])(*others).to(x.dtype).clone()
    view = x[:]
    assert getattr(x, name)(*others) is x
    assert_same(view, expected)


@pytest.mark.parametrize("name", NAMES)
def test_in_place_has_the_signature_and_gradient_of_the_op(name, device):
    x, others = arguments(name, device)
    in_place, plain = (inspect.signature(getattr(x, method)).parameters for method in (name, name[:-1]))
    assert in_place == plain
    if x.dtype.is_floating_point and not name.startswith(("floor_divide", "heaviside", "igamma")):
        result = getattr(x.requires_grad_(), name[:-1])(*others)
        if result.requires_grad:
            written = getattr(x.clone(), name)(*others)
            assert_same(*(minitorch.autograd.grad(y.sum(), x) for y in (written, result)))


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
)
def test_augmented_assignment_writes_in_place(name, device):
    x = minitorch.tensor([6.0, 9] if name == "truediv" else [6, 9], device=device)
    expected = getattr(operator, f"__{name}__")(x, 2)
    assert getattr(operator, f"__i{name}__")(x, 2) is x
    assert_same(x, expected)
