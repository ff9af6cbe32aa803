"""What a node shows of its saved values, and the hooks that pack them."""

import gc
import weakref

import pytest

import minitorch
from minitorch import nn
from minitorch.autograd.graph import save_on_cpu, saved_tensors_hooks

from ..oracle import assert_same


def test_a_node_shows_what_it_saved():
    a, b = minitorch.rand(2, 2, requires_grad=True), minitorch.rand(2, 2)
    product = a.exp() * a
    assert product.grad_fn._saved_other is a and product.grad_fn._saved_self.grad_fn.name() == "ExpBackward0"
    assert product.grad_fn.next_functions[0][0]._saved_result.equal(a.exp())
    node = (a @ b).grad_fn
    assert node._saved_mat2.equal(b) and node._saved_self is None and "_saved_mat2" in dir(node)
    assert (a**3).grad_fn._saved_exponent == 3 and not hasattr((a + a).grad_fn, "_saved_self")
    product.sum().backward()
    with pytest.raises(RuntimeError, match=r"second time|freed"):
        _ = product.grad_fn._saved_self


def test_the_hooks_are_called_as_pytorch_calls_them(torch):
    def calls(t):
        log, a = [], t.ones(2, requires_grad=True)
        b = t.ones(2, requires_grad=True) * 2
        with t.autograd.graph.saved_tensors_hooks(lambda x: log.append("outer"), lambda x: x):  # noqa: SIM117
            with t.autograd.graph.saved_tensors_hooks(
                lambda x: log.append(("pack", x.tolist())) or x, lambda x: log.append(("unpack", x.tolist())) or x
            ):
                y = (a * b + 1).relu()
        y.sum().backward()
        return log

    assert calls(minitorch) == calls(torch)


class Square(minitorch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return 2 * ctx.saved_tensors[0] * grad


@pytest.mark.parametrize("create_graph", [False, True])
def test_packing_changes_no_gradient(create_graph):
    model = nn.Sequential(nn.Conv1d(2, 4, 1), nn.BatchNorm1d(4), nn.GELU(), nn.Linear(3, 3), nn.LSTM(3, 2))
    x, found = minitorch.rand(5, 2, 3), []
    for block in (minitorch.enable_grad(), save_on_cpu(), saved_tensors_hooks(lambda x: [x.clone()], lambda x: x[0])):
        with block:
            loss = Square.apply(model(x)[0]).softmax(1).max()
        found.append(minitorch.autograd.grad(loss, list(model.parameters()), create_graph=create_graph))
    assert_same(found[1:], [found[0]] * 2)


def test_backward_uses_what_is_unpacked_and_the_original_is_freed():
    x = minitorch.ones(2, requires_grad=True)
    with saved_tensors_hooks(lambda x: None, lambda _: minitorch.full((2,), 5.0)):
        hidden = x + 1
        y, memory = hidden * hidden + Square.apply(x + 2), weakref.ref(hidden._array)
    del hidden
    gc.collect()
    assert memory() is None and minitorch.autograd.grad(y.sum(), x)[0].tolist() == [20, 20]
    with saved_tensors_hooks(lambda x: 1, lambda x: x), pytest.raises(TypeError, match="must return a tensor"):
        (x * x).sum().backward()


def test_a_custom_function_keeps_its_second_derivative():
    x = minitorch.tensor(1.0, requires_grad=True)
    with save_on_cpu():
        y = Square.apply(x) * x
    assert minitorch.autograd.grad(minitorch.autograd.grad(y, x, create_graph=True), x)[0] == 6


def test_a_copy_is_safe_from_later_writes():
    x = minitorch.ones(2, requires_grad=True)
    with saved_tensors_hooks(lambda x: x.clone(), lambda x: x):
        y = ((hidden := x * 3) * hidden).sum()
    hidden.add_(1)
    assert minitorch.autograd.grad(y, x)[0].tolist() == [18, 18]
