"""The stack of interpreters."""

import threading

import pytest

import minitorch
from minitorch.core.mode import Interpreter, mode
from minitorch.core.primitive import Primitive


class Log(Interpreter):
    def __init__(self, passive=False, events=None, prefix=""):
        self.passive, self.events, self.prefix = passive, [] if events is None else events, prefix

    def call(self, primitive, args):
        self.events.append(self.prefix + primitive.name)
        return primitive(*args)

    def read(self, tensor, how):
        self.events.append(how)

    def backward(self, node, grad, run):
        self.events.append(node.name)
        return run()


@pytest.mark.parametrize(("passive", "inside"), [(False, True), (True, False)])
def test_only_an_active_interpreter_sees_inside_a_vjp(passive, inside):
    x, seed = minitorch.ones(1, requires_grad=True), minitorch.ones(1)
    with Log(passive) as log:
        x.exp().backward(seed)
        seed.copy_(seed).tolist()
    x.cos()
    assert log.events == ["exp", "ExpBackward0", *["mul"] * inside, "accumulate_grad", "write", "tolist()"]


@pytest.mark.parametrize(
    ("call", "primitives"),
    [
        (lambda x, w: 1 - x, ["sub"]),
        (lambda x, w: x.split(1), ["slice"] * 2),
        (lambda x, w: x.unbind(), ["slice"] * 2),
        (lambda x, w: minitorch.nn.functional.linear(x, w, w[0]), ["slice", "linear"]),
    ],
)
def test_a_common_operation_adds_no_node_just_for_its_name(call, primitives):
    x, w = minitorch.ones(2, 2, 2, requires_grad=True), minitorch.ones(2, 2)
    with Log() as log:
        call(x, w)
    assert log.events == primitives


def test_the_innermost_interpreter_goes_first():
    x, events = minitorch.ones(1), []
    with Log(events=events, prefix="outer "), Log(events=events, prefix="inner "):
        x.exp()
    assert events == ["inner exp", "outer exp"]


def test_an_interpreter_keeps_to_its_thread():
    x = minitorch.ones(1)
    with Log() as log:
        thread = threading.Thread(target=x.exp)
        thread.start()
        thread.join()
        x.sin()
    assert log.events == ["sin"]


def test_an_error_leaves_the_stack_as_it_was():
    x, y = minitorch.ones(2), minitorch.ones(3)
    with Log() as log:
        with pytest.raises(RuntimeError, match="broadcast"):
            x + y
        assert mode.interpreters == (log,)
    assert mode.interpreters == mode.entered == ()


def test_a_slip_in_an_implementation_is_not_taken_for_a_wrong_dtype():
    broken = Primitive("broken", lambda x: x + None)
    with pytest.raises(TypeError, match="NoneType"):
        broken(minitorch.ones(1))


@pytest.mark.parametrize("step", [lambda x: x[1:], lambda x: x[1:].flip(0)[None][0], lambda x: x.view(1, -1)[0, 1:]])
def test_a_long_chain_of_views_stays_short_and_right(step):
    leaf = minitorch.arange(100.0, requires_grad=True)
    view = leaf * 1
    for _ in range(97):
        view = step(view)
        assert view._view.chain.length <= 8
    kept = view.detach().long()
    view.mul_(3)
    view._base.sum().backward()
    assert leaf.grad[kept].tolist() == [3, 3, 3]
    assert leaf.grad.max() == 3
