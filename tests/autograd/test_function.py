"""Custom Functions, and the checks that vouch for their gradients."""

import gc
import weakref

import pytest

import minitorch
from minitorch.autograd import Function, GradcheckError, gradcheck, gradgradcheck
from minitorch.autograd.function import once_differentiable

from ..oracle import assert_agrees


def function(forward, backward, m=minitorch, **more):
    methods = {"forward": forward, "backward": backward, **more}
    return type("Custom", (m.autograd.Function,), {name: staticmethod(f) for name, f in methods.items()}).apply


def leaf(values, m=minitorch, **options):
    return m.tensor(values, dtype=m.float64, requires_grad=True, **options)


def exp_forward(ctx, x):
    result = x.exp()
    ctx.save_for_backward(result)
    return result


def exp_backward(ctx, grad):
    return grad * ctx.saved_tensors[0]


def double_in_place(ctx, x):
    ctx.mark_dirty(x)
    return x.mul_(2)


def several_outputs(m, materialize=True):
    seen = []

    def forward(ctx, factor, x):
        ctx.factor, mask = factor, x * 0
        ctx.set_materialize_grads(materialize)
        ctx.mark_non_differentiable(mask)
        seen.append((ctx.needs_input_grad, m.is_grad_enabled()))
        return x * factor, x + 1, mask, "text", x > 0

    def backward(ctx, *grads):
        seen.append(grads)
        return None, grads[0] * ctx.factor, None

    x = leaf([1.0, 2.0], m)
    outputs = function(forward, backward, m)(3.0, x)
    outputs[0].sum().backward()
    node = outputs[1].grad_fn
    return outputs, outputs[2].requires_grad, seen, x.grad, node.name(), node.factor, len(node.next_functions)


def without_materializing(m):
    return several_outputs(m, materialize=False)


def with_setup_context(m):
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0], None)
        ctx.power = inputs[1]

    def backward(ctx, grad):
        return grad * ctx.power * ctx.saved_tensors[0] ** (ctx.power - 1), None

    power, x = function(lambda x, n=3: x**n, backward, m, setup_context=setup_context), leaf([2.0], m)
    (slope,) = m.autograd.grad(power(x) + power(x, n=2), x, create_graph=True)
    return slope, m.autograd.grad(slope, x)


def returning_the_input(m):
    x = leaf([1.0, 2.0], m)
    y = function(lambda ctx, x: x, lambda ctx, grad: -2 * grad, m)(x)
    (y * x).sum().backward()
    return y is x, x.is_leaf, x.grad


def dirty_tensors_and_views(m):
    double, x = function(double_in_place, lambda ctx, grad: grad * 5, m), leaf([1.0, 2.0], m)
    hidden = x * 1
    first = hidden[:1]
    same = double(hidden) is hidden
    last = double(hidden[1:])
    (hidden.sum() + first.sum() * 10 + last.sum() * 100).backward()
    return same, hidden, x.grad


def backward_inside_backward(m):
    weight, x = leaf([3.0], m), leaf([2.0], m)

    def forward(ctx, x):
        ctx.save_for_backward(x)
        return (x * weight).sin()

    def backward(ctx, grad):
        x = ctx.saved_tensors[0].detach().requires_grad_()
        with m.enable_grad():
            (x * weight).sin().backward(grad)
        return x.grad

    function(forward, backward, m)(x * x).backward()
    return x.grad, weight.grad


@pytest.mark.parametrize(
    "program",
    [
        several_outputs,
        without_materializing,
        with_setup_context,
        returning_the_input,
        dirty_tensors_and_views,
        backward_inside_backward,
    ],
)
def test_agrees_with_pytorch(program, torch):
    assert_agrees(torch, program)


@pytest.mark.parametrize(
    ("forward", "backward", "error", "words"),
    [
        (exp_forward, lambda ctx, grad: (grad, grad), RuntimeError, "returned 2 gradients"),
        (exp_forward, lambda ctx, grad: grad[0], RuntimeError, "shape"),
        (exp_forward, lambda ctx, grad: 1.0, TypeError, "tensors or None"),
        (lambda ctx, x: ctx.save_for_backward(2), None, TypeError, "takes tensors"),
        (double_in_place, None, RuntimeError, "leaf"),
        (lambda ctx, x: (ctx.mark_dirty(x), x * 2)[1], None, RuntimeError, "must return"),
    ],
)
def test_a_faulty_function_is_refused(forward, backward, error, words):
    with pytest.raises(error, match=words):
        function(forward, backward)(leaf([1.0, 2.0])).sum().backward()


def test_a_function_without_backward_says_so():
    class Half(Function):
        forward = staticmethod(exp_forward)

    with pytest.raises(NotImplementedError, match="Half needs"):
        Half.apply(leaf([1.0])).backward()


def test_saved_tensors_are_guarded_and_freed():
    exp = function(exp_forward, exp_backward)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        exp(leaf([1.0])).add_(1).backward()
    y = exp(leaf([1.0]))
    y.backward()
    with pytest.raises(RuntimeError, match="second time"):
        y.backward()


def test_a_saved_output_makes_no_cycle():
    exp = function(exp_forward, exp_backward)
    gc.disable()
    try:
        y = exp(leaf([1.0]))
        memory = weakref.ref(y._array)
        del y
        assert memory() is None
    finally:
        gc.enable()


def test_an_output_that_is_an_input_cannot_be_written():
    with pytest.raises(RuntimeError, match="custom Function"):
        function(lambda ctx, x: x, lambda ctx, grad: grad)(leaf([1.0]) * 2).mul_(2)


def test_backward_shares_no_memory_with_the_engine():
    kept, x, other = minitorch.ones(1, dtype=minitorch.float64), leaf([1.0]), leaf([1.0])
    careless = function(lambda ctx, x: x * 1, lambda ctx, grad: (grad.zero_(), kept)[1])
    (other * 3 + careless(x) + careless(x)).backward()
    assert (kept.item(), x.grad.item(), other.grad.item()) == (1, 2, 3)


def test_once_differentiable_refuses_a_second_derivative():
    x = leaf([0.0])
    (slope,) = minitorch.autograd.grad(
        function(exp_forward, once_differentiable(exp_backward))(x), x, create_graph=True
    )
    assert slope.item() == 1
    with pytest.raises(RuntimeError, match="twice"):
        (slope + x).backward()


def test_gradcheck_tells_right_from_wrong(device):
    x = leaf([[0.3, -1.0]], device=device)
    right, wrong = (function(exp_forward, rule) for rule in (exp_backward, lambda ctx, grad: grad))
    first_order = function(exp_forward, lambda ctx, grad: grad * ctx.saved_tensors[0].detach())
    assert gradcheck(right, x)
    assert gradgradcheck(right, x)
    assert gradcheck(first_order, x)
    assert not gradgradcheck(first_order, x, raise_exception=False)
    assert not gradcheck(lambda x: x.detach() * 2, x, raise_exception=False)
    with pytest.raises(GradcheckError, match="output 0 with respect to input 1"):
        gradcheck(lambda n, x: wrong(x) * n, (2, x))
    assert (x.tolist(), x.grad) == ([[0.3, -1.0]], None)


def test_gradcheck_knows_the_complex_convention():
    z = minitorch.tensor([1 + 2j], dtype=minitorch.complex128, requires_grad=True)
    assert gradcheck(lambda z: z * z, z)
    assert gradgradcheck(lambda z: z * z, z)
    assert not gradcheck(function(exp_forward, exp_backward), z, raise_exception=False)


def test_a_returned_input_that_is_then_written_has_no_gradient():
    class Reverse(Function):
        forward = staticmethod(lambda ctx, x: x)
        backward = staticmethod(lambda ctx, grad: -grad)

    leaf = minitorch.ones(2, requires_grad=True)
    x = leaf + 1
    same = Reverse.apply(x)
    earlier = same.sum()
    x.mul_(3)
    assert same.tolist() == [6, 6]
    with pytest.raises(RuntimeError, match="returned its input"):
        same.sum().backward()
    earlier.backward()
    assert leaf.grad.tolist() == [-1, -1]
