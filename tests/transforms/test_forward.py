"""Forward mode beyond the op table."""

import gc
import weakref

import pytest

import minitorch
from minitorch import func, nn
from minitorch.autograd import forward_ad
from minitorch.testing import assert_close

from ..oracle import assert_agrees

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script`")


def ignores_no_grad(t, x, v):
    def function(x):
        with t.no_grad():
            y = x.sin()
        return y * x.detach()

    return t.func.jvp(function, (x,), (v,))


def keeps_levels_apart(t, x, v):
    def outer(a):
        return a * t.func.jvp(lambda b: a * b + b.exp(), (a,), (v,))[1]

    return t.func.jvp(outer, (x,), (v,)), t.func.jacfwd(t.func.jacfwd(lambda x: x.prod()))(x)


def keeps_a_padding_row(t, x, v):
    return t.func.jacfwd(lambda table: t.nn.functional.embedding(t.tensor([0, 2]), table, 0))(x[:, None])


def keeps_nan_local(t, x, v):
    return t.func.jacfwd(lambda x: t.stack([x.square().sum(), (-x.abs()).sqrt().sum()]))(x)


def goes_backward_through_a_tangent(t, x, v):
    x.requires_grad_(), v.requires_grad_()
    slope = t.func.jvp(t.func.grad(lambda x: x.softmax(0).square().sum()), (x.detach(),), (v,))[1]
    return t.autograd.grad(slope[0] + t.func.jvp(t.tanh, (x,), (v,))[1].sum(), (x, v))


def follows_views_and_writes(t, x, v):
    dual = t.autograd.forward_ad
    out = t.zeros(2, 3)
    row = out[1]
    with dual.dual_level():
        out[:, 1:] = dual.make_dual(x, v)[1:].exp()
        row.mul_(row.clone())
        out[0, 1] = 5
        found = tuple(dual.unpack_dual(out)), dual.unpack_dual(row).tangent, dual.unpack_dual(x).tangent
    return found, dual.unpack_dual(out).tangent, out + 1


def trains_batch_norm(t, x, v):
    norm, dual = t.nn.BatchNorm1d(1), t.autograd.forward_ad
    with dual.dual_level():
        return tuple(dual.unpack_dual(norm(dual.make_dual(x[:, None], v[:, None])))), dict(norm.state_dict())


def takes_dicts_and_aux(t, x, v):
    return t.func.jvp(lambda d: ([d["a"] * d["b"], x], x), ({"a": x, "b": v},), ({"a": v, "b": x},), has_aux=True)


@pytest.mark.parametrize(
    "program",
    [
        ignores_no_grad, keeps_levels_apart, keeps_a_padding_row, keeps_nan_local, goes_backward_through_a_tangent,
        follows_views_and_writes, trains_batch_norm, takes_dicts_and_aux,
    ],
)  # fmt: skip
def test_forward_mode_agrees_with_pytorch(torch, program):
    assert_agrees(torch, lambda t: program(t, t.randn(3), t.randn(3)))


def test_a_function_without_jvp_has_its_backward_transposed_and_runs_once():
    class Noisy(minitorch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.factor = minitorch.rand(3)
            return x * ctx.factor

        @staticmethod
        def backward(ctx, grad):
            return grad * ctx.factor

    out, tangent = func.jvp(Noisy.apply, (minitorch.ones(3),), (minitorch.ones(3),))
    assert_close(out, tangent)
    assert not out.requires_grad and not tangent.requires_grad


def test_jacfwd_updates_and_draws_once():
    model, x = nn.Sequential(nn.BatchNorm1d(2), nn.Dropout()), minitorch.randn(4, 2)
    found = []
    for jacobian in (func.jacfwd, func.jacrev):
        minitorch.manual_seed(0)
        found.append(jacobian(model)(x))
    assert_close(*found)
    assert model[0].num_batches_tracked == 2


def test_linearize_keeps_the_point_and_calls_nothing_again():
    calls, x = [], minitorch.tensor([1.0, 2.0])
    out, along = func.linearize(lambda x: calls.append(1) or (x**2 * minitorch.rand(2), minitorch.ones(1)), x)
    x.zero_()
    for scale in (1.0, 3.0):
        assert_close(along(minitorch.tensor([1.0, 2.0]) * scale), (2 * scale * out[0], minitorch.zeros(1)))
    assert calls == [1]


def test_a_tangent_is_freed_with_its_tensor():
    gc.disable()
    try:
        with forward_ad.dual_level():
            y = forward_ad.make_dual(minitorch.ones(2), minitorch.ones(2)).exp()
            tangent = weakref.ref(forward_ad.unpack_dual(y).tangent)
            assert tangent() is not None
            del y
            assert tangent() is None
    finally:
        gc.enable()


def test_misuse_is_refused():
    x = minitorch.ones(2)
    for call, message in [
        (lambda: forward_ad.make_dual(x, x), "dual_level"),
        (lambda: func.jvp(minitorch.sin, x, x), "tuples"),
        (lambda: func.jvp(minitorch.sin, (x,), (x[:1],)), r"must have shape \(2,\)"),
        (lambda: func.jvp(minitorch.sin, (x,), (x, x)), "2 tangents for 1 primals"),
        (lambda: func.jvp(minitorch.sin, (x.long(),), (x,)), "Only floats"),
        (lambda: func.jvp(minitorch.ones_like, (x,), (x,), strict=True), "independent"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()


def test_backward_inside_a_level_gives_grad_a_tangent():
    x = minitorch.tensor([2.0], requires_grad=True)
    with forward_ad.dual_level():
        for _ in range(2):
            (forward_ad.make_dual(x, minitorch.ones(1)) ** 3).sum().backward()
        assert [part.item() for part in forward_ad.unpack_dual(x.grad)] == [2 * 3 * 2**2, 2 * 6 * 2]


def test_gradcheck_finds_a_wrong_jvp():
    class Double(minitorch.autograd.Function):
        forward = staticmethod(lambda ctx, x: 2 * x)
        backward = staticmethod(lambda ctx, grad: 2 * grad)
        jvp = staticmethod(lambda ctx, tangent: 3 * tangent)

    x = minitorch.randn(2, dtype=minitorch.complex128, requires_grad=True)
    assert minitorch.autograd.gradcheck(minitorch.mul, (x, x.detach().abs().requires_grad_()), check_forward_ad=True)
    assert minitorch.autograd.gradcheck(Double.apply, x)
    with pytest.raises(minitorch.autograd.GradcheckError, match="Forward mode"):
        minitorch.autograd.gradcheck(Double.apply, x, check_forward_ad=True)


def test_a_backward_that_cannot_be_differentiated():
    class Cube(minitorch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.slope = 3 * x.numpy() ** 2
            return x**3

        @staticmethod
        def backward(ctx, grad):
            return minitorch.from_numpy(grad.detach().numpy() * ctx.slope)

    x = minitorch.tensor([1.0, 2.0])
    with pytest.warns(UserWarning, match="in a loop"):
        assert func.jacfwd(Cube.apply)(x).tolist() == [[3, 0], [0, 12]]
    with pytest.raises(NotImplementedError, match="Define a jvp"):
        func.jvp(Cube.apply, (x,), (x,))
    with pytest.raises(RuntimeError, match="has a tangent"):
        func.jacfwd(lambda x: minitorch.from_numpy(x.numpy()))(x)


def test_a_function_may_go_backward_to_its_argument():
    def slope(x):
        return minitorch.autograd.grad((x**3).sum(), x, create_graph=True)[0]

    x = minitorch.tensor([1.0, 2.0])
    out, tangent = func.jvp(slope, (x,), (x,))
    assert (tangent.tolist(), out.requires_grad, tangent.requires_grad) == ([6, 24], False, False)
    assert func.jacfwd(slope)(x).tolist() == [[6, 0], [0, 12]]


def test_an_unpacked_tangent_is_that_tensors_alone():
    tangent = minitorch.ones(2)
    with forward_ad.dual_level():
        x = forward_ad.make_dual(minitorch.ones(2), tangent)
        forward_ad.unpack_dual(y := x + 1).tangent.zero_()
        assert forward_ad.unpack_dual(x).tangent is tangent
        assert (tangent.tolist(), forward_ad.unpack_dual(y).tangent.tolist()) == ([1, 1], [0, 0])


def test_tangents_in_dicts_go_by_their_keys():
    one, two = minitorch.tensor(1.0), minitorch.tensor(2.0)
    primals = ([{"a": one, "b": one}],)
    assert func.jvp(lambda nest: nest[0]["a"], primals, ([{"b": two, "a": one}],))[1] == 1
    with pytest.raises(RuntimeError, match="same keys"):
        func.jvp(lambda nest: nest[0]["a"], primals, ([{"b": two, "c": one}],))


def test_the_aux_of_columns_that_draw_apart_is_the_first():
    noisy = func.jacfwd(lambda x: (x * (noise := minitorch.rand(2)), noise), has_aux=True, randomness="different")
    jacobian, noise = noisy(minitorch.ones(2))
    assert jacobian[0, 0] == noise[0] and jacobian[1, 1] != noise[1]
