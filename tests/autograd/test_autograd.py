"""`grad` and its options, hooks, modes, and looking at the graph."""

import sys
import threading

import numpy as np
import pytest

import minitorch
from minitorch.autograd import Variable, detect_anomaly, functional, grad, set_detect_anomaly
from minitorch.core.indexed import SparseRows
from minitorch.core.primitive import Primitive

from ..oracle import assert_agrees


def leaf(values, framework=minitorch):
    return framework.tensor(values, requires_grad=True)


def hooks_and_retained_gradients(m):
    x, seen = leaf([1.0, 2.0], m), []
    hidden = x * 3
    hidden.retain_grad()
    hidden.register_hook(lambda g: g + 1)
    hidden.register_hook(lambda g: g * 100).remove()
    x.register_hook(lambda g: seen.append(g.clone()))
    x.register_post_accumulate_grad_hook(lambda t: seen.append(t.grad.clone()))
    loss = (hidden * hidden + hidden).sum()
    loss.backward(retain_graph=True)
    first = hidden.grad
    loss.backward()
    return seen, first, hidden.grad, x.grad, hidden.retains_grad, x.retains_grad


def retaining_across_a_write(m):
    hidden = leaf([1.0, 2.0], m) * 2
    hidden.retain_grad()
    hidden.mul_(3)
    (hidden * hidden).sum().backward()
    return hidden.grad, hidden._version


def batched_and_materialized(m):
    x, unused = leaf([1.0, 2.0], m), leaf([5.0], m)
    seeds = m.tensor([[1.0, 0.0], [0.0, 1.0], [2.0, 3.0]])
    zeros = m.autograd.grad((x * x).sum(), [x, unused], materialize_grads=True, create_graph=True)
    batched = m.autograd.grad(x * x, [x, unused], seeds, is_grads_batched=True, allow_unused=True)
    return zeros, zeros[1].requires_grad, batched


def backward_to_chosen_inputs(m):
    x, y = leaf([1.0], m), leaf([2.0], m)
    hidden = x * y
    m.autograd.backward([hidden * hidden, y * 2], inputs=[x, hidden])
    return x.grad, y.grad, hidden.grad


def shape_of_the_graph(m):
    def walk(fn):
        return fn and [type(fn).__name__, [(walk(parent), number) for parent, number in fn.next_functions]]

    x = leaf([[1.0, 2.0]], m)
    return walk((m.cat([x * 2, x.exp()]).t() + x.t()).sum().grad_fn)


def bases_and_detaching(m):
    base = leaf([[1.0, 2.0]], m) * 2
    row, turned = base[0], (base + 1).t_()
    facts = [row._base is base, row[0]._base is base, base._base, turned._base, turned[0]._base is turned]
    return facts, turned.detach_().requires_grad, turned.grad_fn


@pytest.mark.parametrize(
    "program",
    [
        hooks_and_retained_gradients,
        retaining_across_a_write,
        batched_and_materialized,
        backward_to_chosen_inputs,
        shape_of_the_graph,
        bases_and_detaching,
    ],
)
def test_agrees_with_pytorch(program, torch):
    assert_agrees(torch, program)


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("name", ["jacobian", "hessian", "vjp", "jvp", "hvp", "vhp"])
def test_functional_agrees_with_pytorch(name, create_graph, torch):
    def program(m):
        def scalar(x, y, unused):
            return (x.sin() * y * y).sum()

        def pair(x, y, unused):
            return x.exp() * y, y.sum()

        point = leaf([0.5, -1.0], m), leaf([[2.0], [3.0]], m), m.ones(1)
        v = (m.ones(2, 2) * 2, m.tensor(3.0)) if name == "vjp" else tuple(x.detach() + 1 for x in point)
        function, vectors = scalar if "h" in name else pair, [v] if len(name) == 3 else []
        result = getattr(m.autograd.functional, name)(function, point, *vectors, create_graph=create_graph)
        block = result[1][0] if vectors else result[0][0]
        return result, m.autograd.grad(block.sum(), point[:2]) if create_graph else block.requires_grad

    assert_agrees(torch, program)


def test_a_jacobian_is_found_under_no_grad(device):
    with minitorch.no_grad():
        found = functional.jacobian(lambda x: x * x, minitorch.tensor([1.0, 2.0], device=device))
    assert found.tolist() == [[2, 0], [0, 4]]


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda x: x.detach().register_hook(print), RuntimeError, "requires grad"),
        (lambda x: x.detach().retain_grad(), RuntimeError, "requires grad"),
        (lambda x: (x * 2).register_post_accumulate_grad_hook(print), RuntimeError, "leaf"),
        (lambda x: (x.register_post_accumulate_grad_hook(id), x.sum().backward()), RuntimeError, "return None"),
        (lambda x: (x.register_hook(lambda g: g[0]), x.sum().backward()), RuntimeError, "keep the shape"),
        (lambda x: x[0].detach_(), RuntimeError, "view"),
        (lambda x: setattr(x, "grad", x), RuntimeError, "its own"),
        (lambda x: grad(x.sum(), x, allow_unused=False, materialize_grads=True), ValueError, "forbids"),
        (lambda x: grad(x.sum(), x, is_grads_batched=True), RuntimeError, "first dimension"),
        (lambda x: grad(x.sum(), 3.0), TypeError, "float"),
        (lambda x: functional.hessian(minitorch.exp, x), RuntimeError, "one number"),
        (lambda x: functional.vjp(minitorch.exp, x), RuntimeError, "left out"),
        (lambda x: functional.jvp(minitorch.exp, x, x[0]), RuntimeError, "shapes"),
        (lambda x: functional.jacobian(lambda a, b: a * 2, (x, x), strict=True), RuntimeError, "independent"),
        (lambda x: Variable([1.0]), TypeError, "wraps a tensor"),
    ],
)
def test_misuse_is_refused(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(leaf([1.0, 2.0]))


def test_reading_the_grad_of_a_computed_tensor_warns():
    with pytest.warns(UserWarning, match="retain_grad"):
        assert (leaf([1.0]) * 2).grad is None


def test_variable_is_a_new_leaf_on_the_same_memory():
    data = minitorch.ones(2)
    variable = Variable(data, requires_grad=True)
    data.add_(1)
    assert (variable.tolist(), variable.requires_grad, data.requires_grad) == ([2, 2], True, False)
    assert isinstance(data, Variable)
    assert not isinstance(1.0, Variable)
    with pytest.warns(UserWarning, match="volatile"):
        Variable(data, volatile=True)


def test_only_leaving_inference_mode_records_again():
    x = leaf([1.0])
    with minitorch.inference_mode():
        with minitorch.enable_grad():
            assert not (x * 2).requires_grad
        with minitorch.inference_mode(False):
            assert (x * 2).requires_grad
    assert minitorch.inference_mode(minitorch.is_inference_mode_enabled)()
    assert minitorch.is_grad_enabled()
    assert not minitorch.is_inference_mode_enabled()


def test_threads_that_share_a_leaf_lose_no_gradient():
    x = minitorch.zeros(50_000, requires_grad=True)
    workers = [threading.Thread(target=lambda: [(x * 1).sum().backward() for _ in range(100)]) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert set(x.grad.tolist()) == {400}


def test_sparse_gradients_do_not_share_the_seed():
    row = Primitive("Row", lambda x, rows: x[rows], x=lambda grad, rows, x_shape: SparseRows(grad, rows, x_shape))
    table, seed = leaf([[1.0], [2.0]]), minitorch.ones(1, 1)
    row(table, np.array([1])).backward(seed)
    seed.zero_()
    assert table._grad.dense().tolist() == [[0], [1]]


def test_a_joint_rule_that_reads_only_shapes_can_run_twice():
    flat = Primitive("flat", lambda x: x.flatten(), vjp=lambda grad, needs, x_shape: [grad.reshape(x_shape)])
    x = leaf([[1.0]])
    y = flat(x)
    y.backward()
    y.backward()
    assert x.grad.item() == 2


def next_line():
    return f"line {sys._getframe(1).f_lineno + 1}:"


def test_anomaly_detection_names_the_line_of_the_first_nan(device):
    x = minitorch.tensor([-1.0, 4.0], requires_grad=True, device=device)
    with detect_anomaly():
        line = next_line()
        root = x.sqrt()
        loss = (root + 1).exp().sum()
        with pytest.warns(UserWarning, match=line), pytest.raises(RuntimeError, match=f"made by Sqrt .*{line}"):
            loss.backward()
    assert not minitorch.is_anomaly_enabled()


def test_anomaly_detection_names_the_line_of_a_nan_born_in_backward():
    with set_detect_anomaly(True):
        line = next_line()
        root = leaf([0.0]).sqrt()
        with pytest.raises(RuntimeError, match=f"(?s)SqrtBackward0.*{line}"):
            (root * 0).backward(retain_graph=True)
        with detect_anomaly(check_nan=False):
            (root * 0).backward()
        assert minitorch.is_anomaly_enabled()


def test_anomaly_detection_names_the_line_that_changed_a_saved_tensor():
    with detect_anomaly():
        y = leaf([1.0]).exp()
        line = next_line()
        y[0] += 1
        with pytest.raises(RuntimeError, match=f"changed at .*{line}"):
            y.backward()


def test_named_inputs_get_named_gradients_and_grad_can_be_deleted():
    x = minitorch.tensor(3.0, requires_grad=True)
    assert minitorch.autograd.grad(x * x, {"x": x}) == {"x": 6}
    x.backward()
    del x.grad
    assert x.grad is None


def test_a_linear_layers_node_shows_its_bias_first():
    layer = minitorch.nn.Linear(2, 2)
    bias, input, _ = layer(minitorch.ones(1, 2)).grad_fn.next_functions
    assert bias[0].variable is layer.bias and input[0] is None
