"""`vmap` beyond the op table: layers, writes, nesting, randomness, custom Functions, and the loop behind it."""

import random
import warnings

import numpy as np
import pytest

import minitorch
from minitorch import func, nn
from minitorch.nn import functional as F
from minitorch.testing import assert_close
from minitorch.transforms import batching_rules, forward
from minitorch.utils.checkpoint import checkpoint

from ..oracle import assert_agrees
from ..project.test_seam import all_primitives

pytestmark = pytest.mark.filterwarnings("error:vmap")


def looped(function, *batches):
    return minitorch.stack([function(*row) for row in zip(*batches)])


class First(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x):
        return self.layer(x)[0]


LAYERS = {
    "linear": (lambda: nn.Sequential(nn.Linear(4, 3), nn.GELU(), nn.LayerNorm(3), nn.SiLU()), (2, 4)),
    "conv": (lambda: nn.Sequential(nn.Conv2d(2, 4, 3, padding=1), nn.ReLU(True), nn.MaxPool2d(2)), (2, 2, 5, 6)),
    "grouped": (lambda: nn.Sequential(nn.Conv1d(4, 6, 2, 2, groups=2), nn.GroupNorm(2, 6), nn.PReLU()), (2, 4, 7)),
    "transposed": (lambda: nn.Sequential(nn.ConvTranspose2d(2, 3, 2, 2), nn.AvgPool2d(2)), (1, 2, 3, 3)),
    "resampling": (
        lambda: nn.Sequential(nn.Upsample(None, 2, "bilinear"), nn.Unfold(2), nn.Linear(25, 2)),
        (1, 2, 3, 3),
    ),
    "batch norm": (lambda: nn.Sequential(nn.ReflectionPad1d(1), nn.BatchNorm1d(3).eval()), (2, 3, 4)),
    "lstm": (lambda: First(nn.LSTM(3, 4, 2, bidirectional=True)), (3, 2, 3)),
    "gru": (lambda: First(nn.GRU(3, 4)), (3, 2, 3)),
    "transformer": (lambda: nn.TransformerEncoderLayer(4, 2, 8, 0.0), (3, 2, 4)),
    "embedding": (lambda: nn.Embedding(6, 3, padding_idx=1), None),
}


def layer_case(name, device):
    make, shape = LAYERS[name]
    models = [make().double().to(device) for _ in range(3)]
    xs = minitorch.randint(6, (3, 5)) if shape is None else minitorch.randn(3, *shape).double()

    def loss(weights, x):
        return func.functional_call(models[0], weights, x).sin().sum()

    return loss, func.stack_module_state(models)[0], xs.to(device)


@pytest.mark.parametrize("dims", [(0, 0), (None, 0), (0, None)])
@pytest.mark.parametrize("name", LAYERS)
def test_a_layers_gradients_for_each_sample_or_model(name, dims, device):
    loss, stacks, xs = layer_case(name, device)

    def pick(n):
        return {key: stack[0 if dims[0] is None else n] for key, stack in stacks.items()}

    weights, x = pick(0) if dims[0] is None else stacks, xs[0] if dims[1] is None else xs
    found, losses = func.vmap(func.grad_and_value(loss), dims)(weights, x)
    rows = [func.grad_and_value(loss)(pick(n), xs[0 if dims[1] is None else n]) for n in range(3)]
    assert_close(found, {key: minitorch.stack([row[0][key] for row in rows]) for key in stacks})
    outside = [
        minitorch.autograd.grad(total, list(stacks.values())) for total in (losses.sum(), sum(r[1] for r in rows))
    ]
    assert_close(*outside)


@pytest.mark.parametrize("name", LAYERS)
def test_a_layers_hessian_is_the_same_in_either_mode(name):
    loss, stacks, xs = layer_case(name, "cpu")
    key = list(stacks)[-1 if name in ("lstm", "gru") else 0]

    def of_one(weight):
        return loss({key: weight}, xs[0] * (2 if name == "embedding" else 1) % 6)

    weight = stacks[key][0].detach()
    assert_close(func.jacfwd(of_one)(weight), func.jacrev(of_one)(weight))
    assert_close(func.hessian(of_one)(weight), func.jacrev(func.jacrev(of_one))(weight))


def fills_a_buffer(x):
    out = x.new_zeros(2, 3).T
    column = out[:, 1]
    out[0] = x[:2]
    out[1:] += x[2]
    return out * column[:, None]


def writes_by_position(x):
    y = x * 2
    y[x.argmax()] = x[0]
    y[x > 0] = 0.5
    return y.index_add(0, x.argsort()[:2], x[:2]) + x.outer(x)[x.argmin(), x.argsort()] * x[x.argmin()]


def reshapes_in_place(x):
    return x.clone().unsqueeze_(0).t_().mul_(x[:, None]).relu_()


def recomputes(x):
    return func.grad(lambda x: checkpoint(lambda y: y.sin() * y, x).sum())(x)


def uses_autograd(x):
    x = x if x.requires_grad else x.requires_grad_()
    return minitorch.autograd.grad(x.cumprod(0).sum(), x, create_graph=True)[0]


@pytest.mark.parametrize("function", [fills_a_buffer, writes_by_position, reshapes_in_place, recomputes, uses_autograd])
def test_every_order_of_transforms_agrees_with_the_loop(function, device):
    x = minitorch.randn(2, 4, 3, dtype=minitorch.float64, device=device, requires_grad=True)
    tangent = minitorch.randn_like(x)

    def plain(x):
        return looped(lambda rows: looped(function, rows), x)

    nested = func.vmap(func.vmap(function))
    assert_close(nested(x), plain(x))
    assert_close(*[func.grad(lambda x, f=f: f(x).square().sum())(x) for f in (nested, plain)])
    expected = minitorch.autograd.functional.jvp(plain, x, tangent)[1]
    assert_close(func.jvp(nested, (x,), (tangent,))[1], expected)
    assert_close(func.vmap(func.vmap(lambda x, t: func.jvp(function, (x,), (t,))[1]))(x, tangent), expected)
    assert_close(func.linearize(plain, x)[1](tangent), expected)
    assert_close(func.vmap(func.jacfwd(function))(x[0]), looped(func.jacrev(function), x[0]))
    step = minitorch.capture(lambda x: func.vmap(func.jacfwd(function))(x).detach())
    for _ in range(5):
        assert_close(step(rows := minitorch.randn_like(x[0])), looped(func.jacrev(function), rows))
    assert step.replays, step.explain()


def test_a_write_to_an_argument_reaches_it():
    x = minitorch.ones(2, 3)
    func.vmap(lambda column, factor: column.mul_(factor), (1, 0))(x, minitorch.arange(3.0))
    assert x.tolist() == [[0, 1, 2]] * 2


def test_results_have_memory_of_their_own():
    x, w = minitorch.ones(2, 3), minitorch.ones(3)
    for result in func.vmap(lambda row: (row, w, row.sin().view(-1)), 0, 1)(x):
        result.view(-1).zero_()
    assert x.all() and w.all()


@pytest.mark.parametrize("randomness", ["different", "same"])
def test_draws_are_pytorchs(torch, randomness):
    def program(t):
        noisy = t.vmap(lambda x: (x + t.randn(20), t.rand(2), t.randperm(4)), randomness=randomness)
        return noisy(t.zeros(3, 20)), t.rand(1)

    assert_agrees(torch, program)


@pytest.mark.parametrize("chunk_size", [None, 2])
def test_slices_share_their_draws_only_if_asked(chunk_size):
    own, ones = minitorch.Generator(), minitorch.ones(5, 64)

    def noisy(x):
        return F.dropout(x) * minitorch.rand((), generator=own)

    for randomness, count in [("error", 5), ("different", 5), ("same", 1)]:
        assert len(func.vmap(noisy, randomness=randomness, chunk_size=chunk_size)(ones).unique(dim=0)) == count
    with pytest.warns(UserWarning, match="in a loop"):
        assert len(func.vmap(lambda x: noisy(x) * x[0].item(), randomness="same")(ones).unique(dim=0)) == 1


def test_batch_norm_with_statistics_for_each_model():
    models = [nn.BatchNorm1d(2) for _ in range(3)]
    state, x = func.stack_module_state(models), minitorch.randn(3, 4, 2)
    found = func.vmap(lambda state, x: func.functional_call(models[0], state, x))(state, x)
    assert_close(found, looped(lambda model, x: model(x), models, x))
    assert_close(state[1], func.stack_module_state(models)[1])


def with_state(kind):
    norm, total, weight = nn.BatchNorm1d(3), minitorch.zeros(3), minitorch.ones(3, requires_grad=True)
    functions = {
        "item": lambda x: x.mul_(2) + minitorch.rand(()) * x.sum().item(),
        "branch": lambda x: x if x.sum() > 0 else -x,
        "mask": lambda x: x[x > 0].sum(),
        "outer write": lambda x: total.add_(x[0]).clone(),
        "counter": lambda x: x + total.add_(1),
        "batch norm": norm,
        "backward": lambda x: ((x * weight).sum().backward(), x)[1],
        "view by a 0-d index": lambda x: (x[x[:, 0].argmax()].zero_(), x)[1],
        "python": lambda x: x + random.random() + np.random.rand(),
        "hook": lambda x: hooked(x * weight),
        "caught": lambda x: swallowing(x),
        "nested": func.vmap(lambda x: x * x[0].item()),
    }
    return functions[kind], lambda: (norm.state_dict(), total, weight.grad, minitorch.rand(1))


def hooked(y):
    y.register_hook(lambda grad: grad.clamp(max=0.1))
    return y


def swallowing(x):
    try:
        return x * x.max().item()
    except Exception:
        return x


@pytest.mark.parametrize(
    "kind",
    [
        "item", "branch", "mask", "outer write", "counter", "batch norm", "backward", "view by a 0-d index", "python",
        "hook", "caught", "nested",
    ],
)  # fmt: skip
def test_what_only_a_loop_can_do_is_looped_with_one_warning(kind):
    def run(mapper):
        for seed in (minitorch.manual_seed, random.seed, np.random.seed):
            seed(0)
        (function, state), x = with_state(kind), minitorch.randn(4, 2, 3)
        mapped = mapper(function)
        first = mapped(x)
        if kind == "hook":
            first.sum().backward()
        return first, mapped(x), x, state()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = run(func.vmap)
        assert [(each.filename, "in a loop" in str(each.message)) for each in caught] == [(__file__, True)]
        assert_close(found, run(lambda function: lambda x: looped(function, x)))


def test_an_error_speaks_of_one_slice():
    with pytest.raises(RuntimeError, match=r"\(3,\) and \(2,\)"):
        func.vmap(minitorch.add)(minitorch.ones(5, 3), minitorch.ones(5, 2))
    with pytest.raises(IndexError, match="Target -1"):
        func.vmap(F.cross_entropy)(minitorch.ones(2, 3), minitorch.tensor([0, -1]))


def test_an_escaped_slice_refuses_to_pass_for_a_tensor():
    kept = []
    func.vmap(lambda x: kept.append(x + 1) or x)(minitorch.ones(2))
    for use in (lambda x: x + 1, lambda x: x.item(), lambda x: x.zero_(), repr):
        with pytest.raises(RuntimeError, match="escaped from vmap"):
            use(kept[0])


@pytest.mark.parametrize(
    ("options", "function", "message"),
    [
        ({"in_dims": (0, 0)}, minitorch.sin, "do not match"),
        ({"in_dims": 2}, minitorch.sin, "dimension 2"),
        ({"in_dims": None}, minitorch.sin, "mapped dimensions"),
        ({"out_dims": None}, minitorch.sin, "differs between the slices"),
        ({"out_dims": (0, 0)}, minitorch.sin, "do not match"),
        ({"chunk_size": 0}, minitorch.sin, "chunk_size"),
        ({}, lambda x: 1, "returned int"),
    ],
)
def test_misuse_is_refused(options, function, message):
    with pytest.raises(ValueError, match=message):
        func.vmap(function, **options)(minitorch.ones(2, 3))


def cube_with(t, **members):
    """x³ times a scale, with a gradient that is deliberately twice the true one."""

    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs, output)
        ctx.save_for_forward(*inputs, output)

    def backward(ctx, grad):
        x, _, out = ctx.saved_tensors
        return 6 * grad * out / x, 2 * grad * x**3

    def jvp(ctx, dx, dscale):
        x, _, out = ctx.saved_tensors
        return 6 * dx * out / x + 2 * dscale * x**3

    methods = {
        "forward": lambda x, scale: x**3 * scale,
        "setup_context": setup_context,
        "backward": backward,
        "jvp": jvp,
    }
    return type("Cube", (t.autograd.Function,), {name: staticmethod(f) for name, f in methods.items()} | members)


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
@pytest.mark.parametrize("generated", [True, False])
def test_a_custom_function_keeps_its_own_derivatives(torch, generated):
    def program(t):
        rule = staticmethod(lambda info, in_dims, x, scale: (cube.apply(x.movedim(in_dims[0], 0), scale), 0))
        cube = cube_with(t, generate_vmap_rule=True) if generated else cube_with(t, vmap=rule)
        x, scale = t.rand(4, 3) + 1, t.rand(3)
        mapped = t.vmap(cube.apply, (0, None))
        outside = t.func.grad(lambda x, scale: mapped(x, scale).sum(), (0, 1))
        return (
            t.vmap(t.func.grad(lambda x, scale: cube.apply(x, scale).sum(), (0, 1)), (0, None))(x, scale),
            outside(x, scale),
            t.func.grad(lambda x: outside(x, scale)[0].sum())(x),
            t.func.jvp(mapped, (x, scale), (x, scale)),
            t.vmap(mapped, (0, None))(x.view(2, 2, 3), scale),
            t.func.hessian(lambda x: cube.apply(x, scale).sum())(x[0]),
        )

    assert_agrees(torch, program)


def test_a_custom_function_with_no_rule_is_looped():
    x = minitorch.ones(2, 3, requires_grad=True)
    with pytest.warns(UserWarning, match="generate_vmap_rule"):
        func.vmap(cube_with(minitorch).apply, (0, None))(x, minitorch.ones(3)).sum().backward()
    assert x.grad.unique().tolist() == [6]


def test_vectorized_jacobians_take_one_backward_pass(torch):
    def program(t):
        x, y, passes = t.randn(3), t.randn(2), []

        def function(x, y):
            (z := x.sin()).register_hook(lambda grad: passes.append(1))
            return z[:, None] * y.exp()

        return (
            t.autograd.functional.jacobian(function, (x, y), vectorize=True),
            len(passes),
            t.autograd.functional.jacobian(t.outer, (x, y), vectorize=True, strategy="forward-mode"),
            t.autograd.functional.hessian(lambda x, y: function(x, y).sum(), (x, y), vectorize=True),
            t.func.jacrev(lambda x: x.softmax(0), chunk_size=2)(x),
        )

    assert_agrees(torch, program)


SLICE_BY_SLICE = """
    add_at add_into arg_extreme_runs argwhere as_strided assemble bag_sizes bag_splits bag_sums bincount
    check_finite_norm cholesky_solve clip_to_norm count_batch euclidean_norm find_ties fold histc histogram
    insertion_points int_repr isin max_runs median min_runs multiply_each nonzero pad_runs per_use pinv quantize rank
    repeat_positions repeat_runs restride runs sampled sealed softmax_runs sort_positions sparse_product storage_as
    storage_view strided sum_runs surroundings take_distinct unstride update_running weighted_bag_sums whole_memory
"""
TRANSPOSED = """
    amax amin assemble cholesky cholesky_solve cofactors complex constant_pad cumprod det eig eigh eigvalsh eliminate
    extreme_at find_ties inv log_softmax logcumsumexp logsumexp max_pool max_runs median min_runs noise norm pad_runs
    pinv prod qr sgn shifted slogdet slope softmax softmax_gradient softmax_runs solve solve_triangular standard_gamma
    std surroundings svd svdvals var
"""


def test_the_primitives_that_fall_back():
    """Under `vmap` these run slice by slice, or send the function to the loop. A new one needs a rule or a mention."""
    slow = {
        each.name
        for each in all_primitives()
        if not (each.is_effect or each.is_factory or each.name.endswith("_backward") or batching_rules.rewrite_of(each))
        and batching_rules.rule_of(each) is batching_rules.slice_by_slice
    }
    assert sorted(slow) == SLICE_BY_SLICE.split()


def test_the_primitives_whose_jvp_is_their_transposed_vjp():
    """It is right for any primitive, but takes two backward passes through it."""
    slow = {
        each.name
        for each in all_primitives()
        if each.differentiable and each.decomposition is None and forward.rule_of(each, ()) is None
    }
    assert sorted(slow) == TRANSPOSED.split()
