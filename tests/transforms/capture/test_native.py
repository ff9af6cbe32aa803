"""The native loop's instructions, on awkward sizes, layouts and values."""

import itertools
import math

import numpy as np
import pytest

import minitorch
from minitorch import nn, optim
from minitorch.nn import functional as F

from ...oracle import assert_same

pytest.importorskip("numba")


def replayed(function, *args):
    """The result of a replay in which every operation is native."""
    step = minitorch.capture(function)
    for _ in range(4):
        result = step(*args)
    assert step.replays
    bookkeeping = {"wrap", "view", "set_grad", "bump", "settings"}
    assert {op.name for op in step._programs[0].runner.program.ops if op.function} <= bookkeeping
    return result


@pytest.mark.parametrize("name", ["exp", "tanh", "sigmoid", "sqrt", "relu", "neg"])
def test_a_function_is_right_to_the_last_digits_everywhere(name):
    sizes = np.geomspace(1e-30, 200, 4001)
    x = minitorch.tensor([*sizes, *-sizes, 0, math.inf, -math.inf, math.nan, 88.7, 88.8, 3e38], dtype=minitorch.float32)
    expected = getattr(x.double(), name)().float()
    np.testing.assert_allclose(replayed(getattr(minitorch, name), x), expected, rtol=6e-7, atol=1e-38)


@pytest.mark.parametrize("shape", [(), (1,), (15,), (17, 31), (3, 5, 7, 9), (2, 600), (130, 520)])
def test_elementwise_operations_take_any_layout(shape, set_threads):
    set_threads(2)

    def function(x, turned, spaced, row, mask):
        spaced.mul_(2).add_(x)
        spaced.sub_(x).div_(2)
        return minitorch.where(mask, x * turned, spaced - row), turned.contiguous()

    x, turned = minitorch.randn(shape), minitorch.randn(shape[::-1]).permute(*reversed(range(len(shape))))
    memory = minitorch.randn(*shape, 2)
    args, untouched = (x, turned, memory[..., 0], minitorch.randn(shape[-1:]), x > 0), memory[..., 1].clone()
    assert_same(replayed(function, *args), function(*args))
    assert minitorch.equal(memory[..., 1], untouched)


@pytest.mark.parametrize(("rows", "depth", "columns"), [*itertools.product((1, 9, 300), (1, 5, 270), (1, 7, 8, 59))])
def test_products_of_any_size(rows, depth, columns, set_threads):
    set_threads(2)

    def function(x, weight, bias, stack):
        return F.linear(x, weight, bias), x @ weight.T.contiguous(), stack @ weight.T.expand(3, -1, -1)

    args = [minitorch.randn(shape) for shape in ((rows, depth), (columns, depth), columns, (2, 3, rows, depth))]
    assert_same(replayed(function, *args), function(*args), tolerance=1e-4)


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 40, 17), (5, 2, 64), (2, 300, 1)])
def test_sums_along_neighbouring_axes(shape):
    def function(x):
        return [x.sum(0), x.sum(1), x.mean(2), x.sum((0, 1)), x.mean(), x.transpose(0, 2).sum(0)]

    x = minitorch.randn(shape)
    assert_same(replayed(function, x), function(x), tolerance=1e-4)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("classes", [[0, 2, 1], [1, -100, 1], [-100] * 3])
@pytest.mark.parametrize("extreme", [0, 1e4, -math.inf, math.inf, math.nan])
def test_cross_entropy(reduction, classes, extreme):
    def function(scores, classes):
        loss = F.cross_entropy(scores, classes, reduction=reduction)
        return loss, minitorch.autograd.grad(loss, scores)

    scores = minitorch.randn(3, 4)
    scores[0, 3] = extreme
    args = scores.requires_grad_(), minitorch.tensor(classes)
    assert_same(replayed(function, *args), function(*args))


OPTIMIZERS = [
    (optim.SGD, {"weight_decay": 0.1}),
    (optim.SGD, {"momentum": 0.9, "dampening": 0.3}),
    (optim.SGD, {"momentum": 0.9, "nesterov": True, "maximize": True}),
    (optim.Adam, {"weight_decay": 0.1, "betas": (0.8, 0.9)}),
    (optim.AdamW, {"weight_decay": 0.1}),
    (optim.RMSprop, {"weight_decay": 0.1, "alpha": 0.9}),
    (optim.Adagrad, {"weight_decay": 0.1, "lr_decay": 0.1, "initial_accumulator_value": 0.5}),
]


@pytest.mark.parametrize(("kind", "options"), OPTIMIZERS)
def test_updates(kind, options, set_threads):
    set_threads(2)

    def train(run):
        minitorch.manual_seed(0)
        params = [nn.Parameter(minitorch.randn(size)) for size in (3, 40_001)]
        optimizer = kind(params, lr=0.01, **options)
        for param in params:
            param.grad = minitorch.randn_like(param)
        run(lambda: [optimizer.step() for _ in range(17)])  # which passes a flush
        return params, optimizer.state_dict()

    assert_same(train(replayed), train(lambda step: [step() for _ in range(4)]))


@pytest.mark.parametrize(("batch", "width"), [(8, 16), (5, 12), (300, 64), (512, 40)])
def test_a_weight_that_is_used_again_and_changed_in_between(batch, width):
    def trained(capture):
        minitorch.manual_seed(0)
        layer, results = minitorch.nn.Linear(width, width, bias=False), []
        optimizer = minitorch.optim.SGD(layer.parameters(), 0.1)

        @capture
        def step(x):
            for _ in range(2):
                optimizer.zero_grad()
                state = x
                for _ in range(4):
                    state = (state + layer(state)).tanh()
                state.pow(2).mean().backward()
                optimizer.step()
            return state.detach(), layer.weight.grad

        results += [step(minitorch.randn(batch, width)) for _ in range(7)]
        return step, results

    step, found = trained(minitorch.capture)
    minitorch.testing.assert_close(found, trained(lambda step: step)[1], rtol=1e-4, atol=1e-5)
    assert step.replays
    products = [line for line in step.explain().splitlines() if "matmul(" in line]
    assert any("None" not in line for line in products) == (width % 8 == 0)  # an addition was folded into one
