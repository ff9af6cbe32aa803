"""Random programs of views and in-place writes."""

import random

import numpy as np
import pytest

import minitorch

from .. import placement
from ..oracle import as_array, assert_same


def random_view(rng, x):
    dim = rng.randrange(x.ndim) if x.ndim else 0
    choices = [lambda: x.unsqueeze(dim), lambda: x.reshape(-1), lambda: x[...]]
    if x.ndim:
        before, position = (slice(None),) * dim, rng.randrange(x.shape[dim])
        choices += [
            lambda: x[(*before, position)],
            lambda: x[(*before, slice(position, None, rng.choice([1, 2])))],
            lambda: x.transpose(0, dim),
            lambda: x.squeeze(dim),
        ]
    return rng.choice(choices)()


def computed(x):
    """On a GPU the results of arithmetic are contiguous, which decides whether a later `reshape` is a view."""
    return x if placement.chosen == "cpu" else x.contiguous().clone()


def run_program(framework, seed, device="cpu", nudge=0.0):
    """A seeded program's leaves, tensors and loss. `nudge` moves the leaves along a fixed direction."""
    rng, values = random.Random(seed), np.random.default_rng(seed)
    leaves = []

    def leaf(shape):
        start = values.uniform(-1, 1, shape) + nudge * direction(shape)
        leaves.append(framework.tensor(np.asarray(start), requires_grad=True, device=device))
        return leaves[-1]

    pool = [leaf((3, 4)) * 1, computed(leaf((4, 3)).t() * 1)]
    pool.append(framework.ones(2, 3, 2, dtype=framework.float64, device=device))
    for _ in range(rng.randrange(4, 14)):
        x, action = rng.choice(pool), rng.randrange(15)
        shape = tuple(x.shape)
        _ = x.grad_fn  # or PyTorch mistakes a view of a constant that has since been written for a leaf
        if action < 5:
            pool.append(random_view(rng, x))
        elif action == 5:
            x.mul_(leaf(shape))
        elif action == 6:
            x += leaf(shape[1:])
        elif action == 7:
            x.copy_(rng.choice(pool).sum())
        elif action == 8:
            rng.choice([x.tanh_, x.sin_, x.zero_, x.neg_])()
        elif action == 9 and shape:
            x[rng.randrange(shape[0])] = leaf(shape[1:])
        elif action == 10 and shape:
            x[[shape[0] - 1]] = leaf(shape[1:]) * 2
        elif action == 11:
            x[x > 0.3] = 0.25
        elif action == 12:
            pool.append(computed(rng.choice([x.sin, x.exp, x.clone, x.neg])()))
        elif action == 13:
            pool.append(computed(x + rng.choice(pool).mean()))
        elif action == 14:
            x.unsqueeze_(0).transpose_(0, -1)
    loss = sum((x * framework.tensor(direction(x.shape), device=device)).sin().sum() for x in pool)
    return leaves, pool, loss


def direction(shape):
    return np.cos(np.arange(int(np.prod(shape))) + 1.0).reshape(shape)


def outcome(framework, seed, device="cpu"):
    """Values, gradients and second gradients. Only values, if a tensor that the gradient needs was overwritten."""
    leaves, pool, loss = run_program(framework, seed, device)

    def gradients(of):
        found = framework.autograd.grad(of, leaves, create_graph=True, allow_unused=True)
        return [framework.zeros_like(x) if grad is None else grad for grad, x in zip(found, leaves)]

    try:
        first = gradients(loss)
    except RuntimeError as error:
        assert "modified by an inplace operation" in str(error)
        return [pool]
    return [pool, first, gradients(sum((grad * grad).sum() for grad in first) + loss)]


@pytest.mark.parametrize("seeds", np.arange(400).reshape(8, -1).tolist(), ids=range(8))
def test_random_programs_agree_with_pytorch(seeds, torch, device):
    outcomes = [(outcome(minitorch, seed, device), outcome(torch, seed)) for seed in seeds]
    assert sum(len(theirs) == 3 for _, theirs in outcomes) > len(seeds) / 2
    for ours, theirs in outcomes:
        assert_same(ours, theirs)


def test_random_programs_agree_with_finite_differences(device):
    checked = 0
    for seed in range(100):
        leaves, _, loss = run_program(minitorch, seed, device)
        try:
            loss.backward()
        except RuntimeError as error:
            assert "modified by an inplace operation" in str(error)
            continue
        slope = sum((as_array(x.grad) * direction(x.shape)).sum() for x in leaves if x.grad is not None)
        ahead, behind = (run_program(minitorch, seed, device, nudge)[2].item() for nudge in (1e-7, -1e-7))
        assert slope == pytest.approx((ahead - behind) / 2e-7, rel=1e-4, abs=1e-5)
        checked += 1
    assert checked > 50
