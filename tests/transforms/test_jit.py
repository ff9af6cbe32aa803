"""`jit.trace` as a user meets it."""

import copy
import pickle
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import minitorch
from minitorch import jit, nn, tensor
from minitorch.utils.checkpoint import checkpoint

from ..oracle import assert_same


def counted(function):
    def wrapper(*args, **kwargs):
        wrapper.calls += 1
        return function(*args, **kwargs)

    wrapper.calls = 0
    return wrapper


def test_the_graph_shows_forward_and_backward_with_shapes():
    def slope(x):
        x.cos()  # not needed, and so not shown
        return minitorch.autograd.grad(x.exp(), x, x.detach())

    assert str(jit.trace(slope, minitorch.ones(2, requires_grad=True)).graph).splitlines() == [
        "graph(%x: float32[2]):",
        "    %1: float32[2] = exp(%x)",
        "    %2: float32[2] = detach(%x)",
        "    %3: float32[2] = mul(%2, %1)  # ExpBackward0",
        "    %4: float32[2] = clone(%3, 'C')",
        "    return (%4,)",
    ]


@pytest.mark.parametrize(
    "read",
    [bool, int, float, repr, np.asarray, copy.deepcopy, pickle.dumps, range, minitorch.Tensor.item,
     minitorch.Tensor.tolist, minitorch.nonzero, minitorch.unique, np.from_dlpack, "{:d}".format],
)  # fmt: skip
def test_reading_a_value_is_an_error_at_the_users_line(read):
    line = sys._getframe().f_lineno + 1
    function = lambda x: read(x + 1)  # noqa: E731
    with pytest.raises(RuntimeError, match=rf'test_jit.py", line {line}: function = '):
        jit.trace(function, tensor(1))
    assert not jit.is_tracing()


def test_other_shapes_dtypes_and_settings_are_traced_anew_and_once():
    function = counted(lambda x, scale: {"mean": x.sum() / len(x) * scale, "rows": [len(x)]})
    traced = jit.trace(function, (tensor([1.0, 3.0]), 1))
    for _ in range(2):
        assert_same(traced(tensor([2.0, 4.0]), 1), {"mean": tensor(3.0), "rows": [2]})
        assert_same(traced(tensor([2.0, 4.0, 9.0]), 1), {"mean": tensor(5.0), "rows": [3]})
        assert_same(traced(tensor([2.0, 4.0]).double(), 1), {"mean": tensor(3.0).double(), "rows": [2]})
        assert_same(traced(tensor([2.0, 4.0]), 2), {"mean": tensor(6.0), "rows": [2]})
    assert function.calls == 4


def test_one_example_for_two_arguments_does_not_join_them():
    one = tensor(1.0)
    assert jit.trace(lambda x, y: x - y, (one, one))(tensor(5.0), tensor(2.0)) == 3


def test_arguments_pair_up_by_key():
    traced = jit.trace(lambda x, y: x - y, example_kwarg_inputs={"x": tensor(1.0), "y": tensor(2.0)})
    assert traced(y=tensor(5.0), x=tensor(2.0)) == -3


def test_writes_are_repeated_and_constants_start_afresh():
    total = minitorch.zeros(2)

    def add(x):
        total.add_(x)
        x[0] = 0
        return tensor([1.0, 1.0]).add_(total)

    traced, x = jit.trace(add, minitorch.ones(2)), tensor([2.0, 3.0])
    assert [traced(x).tolist(), traced(x).tolist(), x.tolist()] == [[4, 5], [4, 8], [0, 3]]


def test_a_traced_module_shares_its_parameters_and_learns():
    model, x = nn.Sequential(nn.Linear(2, 3), nn.GELU(), nn.Linear(3, 1)), minitorch.randn(4, 2)
    with minitorch.no_grad():
        traced = jit.trace(model, x)
    assert list(traced.state_dict()) == list(model.state_dict())
    for _ in range(2):
        x = minitorch.randn(4, 2)
        assert_same(*(minitorch.autograd.grad(each(x).sum(), list(model.parameters())) for each in (traced, model)))
        model[0].weight = nn.Parameter(minitorch.randn(3, 2))
    with minitorch.no_grad():
        assert not traced(x).requires_grad
    assert_same(copy.deepcopy(traced)(x), model(x))
    assert_same(traced.double()(x.double()), model(x.double()))


def test_a_traced_module_keeps_to_its_mode():
    model = nn.Sequential(nn.Dropout(1.0)).eval()
    traced = jit.trace(model.forward, minitorch.ones(1))
    model.train()
    assert [traced.train()(minitorch.ones(size)).sum().item() for size in (1, 2)] == [1, 2]
    assert model[0].training


class Clipped(minitorch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.largest = x.max().item()
        return x * 2

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.largest


def test_a_custom_function_runs_anew_with_its_own_gradient():
    example, x = tensor([1.0], requires_grad=True), tensor([7.0], requires_grad=True)
    assert minitorch.autograd.grad(jit.trace(Clipped.apply, example)(x), x)[0] == 7
    assert jit.trace(lambda x: minitorch.autograd.grad(Clipped.apply(x), x), example)(x)[0] == 7


def test_a_custom_function_may_not_reach_around_its_arguments():
    def function(x, y):
        class Scale(minitorch.autograd.Function):
            forward = staticmethod(lambda ctx, x: x * y)

        return Scale.apply(x)

    with pytest.raises(RuntimeError, match="not one of its arguments"):
        jit.trace(function, (tensor(1.0), tensor(2.0)))


def hooked(x):
    y = x.exp()
    y.register_hook(lambda grad: grad * x.detach())
    return minitorch.autograd.grad(y.sum(), x)


def written_through_a_view(x):
    y = x.sin()
    row = y[1:]
    y[0].mul_(x[1])
    y.unsqueeze_(0).exp_()
    return minitorch.autograd.grad(row.square().sum() + y.sum(), x)


def twice_differentiated(x):
    (slope,) = minitorch.autograd.grad(nn.functional.gelu(x).sum(), x, create_graph=True)
    return minitorch.autograd.grad(slope.square().sum(), x)


def checkpointed(x):
    return minitorch.autograd.grad(checkpoint(lambda x: nn.functional.dropout(x).sin(), x * x).sum(), x)


def updated_by_hand(x):
    x.square().sum().backward()
    x.data -= 0.1 * x.grad
    x.grad.zero_()
    return x, x.grad


@pytest.mark.parametrize(
    "function", [hooked, written_through_a_view, twice_differentiated, checkpointed, updated_by_hand]
)
def test_backward_is_right_on_other_values(function, device):
    def run(function):
        minitorch.manual_seed(1)
        return function(minitorch.randn(6, requires_grad=True, device=device)), minitorch.rand(1, device=device)

    wrapper = counted(function)
    assert_same(run(jit.trace(wrapper, minitorch.ones(6, requires_grad=True, device=device))), run(function))
    assert wrapper.calls == 1


def test_backward_may_not_leave_the_trace():
    earlier = minitorch.ones(1, requires_grad=True).exp()
    with pytest.raises(RuntimeError, match="ExpBackward0, which was computed before"):
        jit.trace(lambda x: (x * 2).backward(), earlier)


def test_a_gradient_that_has_gone_is_an_error():
    weight = minitorch.ones(1, requires_grad=True)
    weight.sum().backward()
    traced = jit.trace(lambda: weight.grad * 2, ())
    weight.grad = None
    with pytest.raises(RuntimeError, match="no longer fits: get_grad gave a value while tracing, but gives None"):
        traced()


def test_tensors_may_not_hide_in_other_objects():
    @dataclass
    class Box:
        content: minitorch.Tensor

    with pytest.raises(RuntimeError, match="cannot return an object of type Box"):
        jit.trace(Box, tensor(1.0))
    with pytest.raises(RuntimeError, match="cannot take an object of type Box"):
        jit.trace(lambda box: box.content, Box(tensor(1.0)))


def test_a_trace_inside_a_trace_is_inlined():
    inner = jit.trace(minitorch.exp, tensor(0.0))
    outer = jit.trace(lambda x: inner(x) + inner(x[None]), tensor(0.0))
    assert str(outer.graph).count("exp(") == 2
    assert outer(tensor(1.0)).item() == pytest.approx(2 * np.e)


def test_check_inputs_find_what_python_changed():
    factors = iter(range(1, 9))
    with pytest.warns(jit.TracerWarning, match="does not match"):
        jit.trace(lambda x: x * next(factors), tensor(1.0), check_inputs=[(tensor(2.0),)])


def test_script_returns_its_argument():
    model = nn.ReLU()
    assert jit.script(model) is model
    assert jit.trace(lambda: jit.is_tracing(), ())() is True


def test_an_example_that_is_also_reached_from_outside_stays_itself():
    centre = minitorch.ones(2)
    assert minitorch.jit.trace(lambda x: x - centre, centre)(minitorch.zeros(2)).tolist() == [-1, -1]


def test_a_computed_argument_does_not_pass_for_the_leaf_that_was_traced():
    traced = minitorch.jit.trace(lambda x: (x * x).sum().backward(), minitorch.ones(2, requires_grad=True))
    with pytest.raises(RuntimeError, match="computed before"):
        traced(minitorch.ones(2, requires_grad=True) * 2)


def test_zeros_of_either_sign_and_each_grad_mode_are_traced_apart():
    weight = minitorch.ones(1, requires_grad=True)
    traced = minitorch.jit.trace(minitorch.enable_grad()(lambda zero: weight / zero), (0.0,))
    assert traced(-0.0).item() == -float("inf")
    with minitorch.no_grad():
        assert traced(0.0).requires_grad


@pytest.mark.parametrize("wrapped", [lambda module: module, lambda module: lambda x: module(x)])
def test_replacing_a_buffer_is_refused(wrapped):
    class Total(nn.Module):
        def __init__(self):
            super().__init__()
            self.total = nn.Buffer(minitorch.zeros(2))

        def forward(self, x):
            self.total = self.total + x
            return self.total

    with pytest.raises(RuntimeError, match=r"self\.total\.copy_"):
        minitorch.jit.trace(wrapped(Total()), minitorch.ones(2))
