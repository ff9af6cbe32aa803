"""Seeded random programs of operations, views, writes and backward passes give what they give when run plain."""

import random
import warnings

import pytest

import minitorch
from minitorch.nn import functional as F

from ...oracle import assert_same

SHAPES = [(4, 4), (3, 5), (1, 7), (16, 16), (9, 67), (2, 3, 8)]


def like(x, y):
    """`y` in the shape of `x`, as far as broadcasting or repeating can get it there."""
    if y.shape == x.shape or y.shape == x.shape[-1:] or not y.ndim:
        return y
    return y.flatten().repeat(-(-x.numel() // y.numel()))[: x.numel()].view(x.shape)


def last(x):
    return x if x.ndim else x[None]


def overwrite(write):
    """A write, which goes ahead under no_grad if autograd would refuse it."""

    def operation(x, y):
        base = x if x._base is None else x._base
        if 0 in x.stride():
            return x + 0
        value = like(x, y).clone()
        with minitorch.set_grad_enabled(not (base.is_leaf and base.requires_grad) and x.requires_grad):
            write(last(x), last(value.expand_as(x)))
        return x

    return operation


OPERATIONS = [
    lambda x, y: x + like(x, y),
    lambda x, y: x * like(x, y).tanh(),
    lambda x, y: (1 - x) / (like(x, y) ** 2 + 1),
    lambda x, y: (-x).sigmoid(),
    lambda x, y: (x * x + 1).sqrt().log(),
    lambda x, y: x.tanh().exp(),
    lambda x, y: F.leaky_relu(x) + x.relu(),
    lambda x, y: minitorch.where(like(x, y) > 0.123, x, 0.5),
    lambda x, y: x.masked_fill(like(x, y) < -0.321, 2),
    lambda x, y: F.dropout(x, 0.3),
    lambda x, y: F.gelu(x),
    lambda x, y: F.layer_norm(last(x), last(x).shape[-1:], eps=0.1),
    lambda x, y: x.softmax(-1),
    lambda x, y: x.sum(0) / 4,
    lambda x, y: x.mean(-1, keepdim=True),
    lambda x, y: x.mean(),
    lambda x, y: x.double().sin().float(),
    lambda x, y: x.clone(),
    lambda x, y: x.detach(),
    lambda x, y: x.data,
    lambda x, y: x.contiguous(),
    lambda x, y: x.reshape(-1),
    lambda x, y: x.transpose(0, -1),
    lambda x, y: last(x)[..., ::2],
    lambda x, y: last(x)[-1],
    lambda x, y: last(x)[None, :3] if x.ndim < 3 else x,
    lambda x, y: x.expand(2, *x.shape) if x.ndim < 3 else x,
    lambda x, y: last(x)[minitorch.tensor([0, -1, 0])],
    lambda x, y: minitorch.cat([last(x), last(like(x, y).expand_as(x))], -1)[..., 1:],
    lambda x, y: minitorch.stack([x, x * 2], -1)[..., 1],
    lambda x, y: minitorch.ones_like(x) * 2,
    lambda x, y: minitorch.zeros(x.shape),
    lambda x, y: (last(x)[None] @ last(x)[None].mT / x.numel())[0].tanh(),
    lambda x, y: F.linear(last(x), like(last(x).new_empty(9, last(x).shape[-1]), y).expand(9, -1)).tanh(),
    lambda x, y: F.mse_loss(x, like(x, y).detach().expand_as(x)),
    lambda x, y: F.cross_entropy(x.reshape(1, -1).expand(3, -1), minitorch.tensor([0, -100, x.numel() - 1])),
    overwrite(lambda x, y: x.copy_(y)),
    overwrite(lambda x, y: x.add_(y, alpha=0.5)),
    overwrite(lambda x, y: x[..., :1].zero_()),
    overwrite(lambda x, y: x.tanh_()),
    overwrite(lambda x, y: x.__setitem__(minitorch.tensor([0]), y[:1])),
]


def program(seed):
    """A step, and the tensors that it closes over."""
    rng = random.Random(seed)
    shape = rng.choice(SHAPES)
    state = [minitorch.randn(shape, requires_grad=True), minitorch.randn(shape[-1:], requires_grad=True)]
    state.append(minitorch.randn(shape[::-1]).transpose(0, -1))
    recipe = [(rng.choice(OPERATIONS), rng.random(), rng.random(), rng.random() < 0.1) for _ in range(24)]

    def step(x, y):
        values = [*state, x, y]
        for operation, first, second, goes_backward in recipe:
            values.append(operation(values[int(first**0.5 * len(values))], values[int(second * len(values))]))
            if goes_backward and values[-1].requires_grad:
                values[-1].mean().backward(retain_graph=True)
        return [each.detach() for each in values[-12::2]]

    return step, state, shape


@pytest.mark.parametrize("seed", range(120))
def test_a_random_program(seed, runner):
    def run(prepare):
        minitorch.manual_seed(seed)
        step, state, shape = program(seed)
        step, seen = prepare(step), []
        for _ in range(7):
            x, y = minitorch.randn(shape), minitorch.randn(2, *shape)[1]
            try:
                seen.append((step(x, y), x, y))
            except RuntimeError as error:  # a write spoilt what a backward pass needed
                return None, [seen, str(error)]
        return step, [seen, state, [each.grad for each in state]]

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        step, found = run(minitorch.capture)
    assert_same(found, run(lambda step: step)[1], tolerance=2e-4)
    assert step is None or step.replays >= 2, step.explain()
