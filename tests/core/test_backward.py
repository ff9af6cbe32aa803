import gc
import inspect
import threading
import weakref

import numpy as np
import pytest

import minitorch
from minitorch.core import state
from minitorch.core.freeing import free_in_turn
from minitorch.core.primitive import Primitive
from minitorch.core.state import wrap


def leaf(values):
    return minitorch.tensor(values, requires_grad=True)


@pytest.fixture
def no_cycle_collector():
    gc.disable()
    yield
    gc.enable()


def test_a_chain_of_fifty_thousand_ops_differentiates():
    y = x = leaf([1.0, -2.0])
    for _ in range(25_000):
        y = -(y + 0.5)
    y.sum().backward()
    assert x.grad.tolist() == [1, 1]


def test_a_shared_result_is_visited_once():
    y = x = leaf([3.0])
    for _ in range(200):
        y = y * 0.25 + y * 0.75
    y.backward()
    assert x.grad.item() == 1


def written_through_a_view(y):
    y[1:].mul_(y[0].clone())
    return y


@pytest.mark.parametrize("finish", [minitorch.exp, minitorch.Tensor.tanh_, lambda y: y[1:], written_through_a_view])
def test_graphs_are_freed_without_the_cycle_collector(finish, no_cycle_collector):
    array = np.ones(4, np.float32)
    watched = weakref.ref(array)
    result = finish(leaf([1.0] * 4) * minitorch.from_numpy(array))
    del array
    assert watched() is not None
    del result
    assert watched() is None


def test_backward_releases_what_was_saved(no_cycle_collector):
    array = np.ones(2, np.float32)
    watched = weakref.ref(array)
    loss = (leaf([1.0, 2.0]) * minitorch.from_numpy(array)).sum()
    del array
    loss.backward()
    assert watched() is None
    with pytest.raises(RuntimeError, match="second time"):
        loss.backward()


def test_only_what_a_rule_reads_must_stay_unchanged():
    x, factor = leaf([1.0]), minitorch.tensor([3.0])
    hidden = x + 1
    product = hidden * factor
    hidden.add_(1)
    product.backward(retain_graph=True)
    assert x.grad.item() == 3
    factor.add_(1)
    with pytest.raises(RuntimeError, match="MulBackward0 needs its input number 2"):
        product.backward()


def test_each_leaf_gets_a_gradient_buffer_of_its_own():
    a, b, seed = leaf([1.0]), leaf([2.0]), minitorch.ones(1)
    (a + b).backward(seed)
    (a * 3).backward(seed)
    assert (a.grad.item(), b.grad.item(), seed.item()) == (4, 1, 1)


def test_grad_stops_at_its_inputs_and_fills_no_grad():
    x, unused = leaf([1.0, 2.0]), leaf([0.0])
    hidden = x * 3
    grads = minitorch.autograd.grad((hidden**2).sum(), [hidden, x, unused], allow_unused=True)
    assert (grads[0].tolist(), grads[1].tolist(), grads[2], x.grad) == ([6, 12], [18, 36], None, None)


def test_a_node_with_several_outputs_differentiates_twice():
    def rule(grad, needs, out):
        sine, cosine = out
        return [(0 if grad[0] is None else grad[0] * cosine) - (0 if grad[1] is None else grad[1] * sine)]

    sin_cos = Primitive("sin_cos", lambda x: (np.sin(x), np.cos(x)), vjp=rule)
    x = leaf([0.3])
    sine, cosine = sin_cos(x)
    assert sine.grad_fn is cosine.grad_fn
    del cosine
    (slope,) = minitorch.autograd.grad(sine, x, create_graph=True)
    (curvature,) = minitorch.autograd.grad(slope, x)
    assert [slope.item(), curvature.item()] == pytest.approx([np.cos(0.3), -np.sin(0.3)])


def test_grad_mode_belongs_to_its_thread_and_is_restored():
    x, seen = leaf([1.0]), []
    with pytest.raises(KeyError), minitorch.no_grad():
        worker = threading.Thread(target=lambda: seen.append((x * 2).requires_grad))
        worker.start()
        worker.join()
        seen.append((x * 2).requires_grad)
        raise KeyError
    assert seen == [True, False]
    assert minitorch.is_grad_enabled()


def test_a_decorated_generator_keeps_its_mode_to_itself():
    @minitorch.no_grad
    def modes():
        yield minitorch.is_grad_enabled()
        yield minitorch.is_grad_enabled()

    assert [(inside, minitorch.is_grad_enabled()) for inside in modes()] == [(False, True)] * 2


@pytest.mark.parametrize("target", [lambda x: x, lambda x: x[0]])
def test_a_leaf_is_written_only_under_no_grad(target):
    x = leaf([1.0])
    with pytest.raises(RuntimeError, match="leaf tensor"):
        target(x).add_(1)
    with minitorch.no_grad():
        target(x).add_(1)
    assert x.item() == 2
    assert x.is_leaf


def test_subclasses_survive_ops():
    class Tagged(minitorch.Tensor):
        pass

    tagged = wrap(np.ones(2, np.float32), Tagged)
    results = minitorch.ones(2) + tagged, tagged[0], tagged.detach(), minitorch.cat([tagged]), Tagged([1.0]).exp()
    assert {type(result) for result in results} == {Tagged}


def test_a_write_is_noticed_although_another_thread_finishes_an_older_one(monkeypatch):
    x, weight = minitorch.ones(2), minitorch.ones(2, requires_grad=True)
    tick, losses = state.tick, []

    def interrupted_tick():
        now = tick()
        monkeypatch.undo()
        losses.append((x * weight).sum())
        x.add_(1)
        return now

    monkeypatch.setattr(state, "tick", interrupted_tick)
    state.Version().bump()
    with pytest.raises(RuntimeError, match="inplace"):
        losses[0].backward()


def test_nodes_that_are_freed_in_turn_need_no_deep_stack():
    depths = []

    class Link:
        def __del__(self):
            depths.append(len(inspect.stack(0)))
            free_in_turn(self)

    chain = None
    for _ in range(50):
        link, link.before = Link(), chain
        chain = link
    del chain, link
    assert len(depths) == 50
    assert max(depths) - min(depths) == 2
