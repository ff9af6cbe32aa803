"""Seeded draws are PyTorch's, and leave the stream where PyTorch leaves it."""

import copy
import pickle

import pytest

import minitorch

from ..one_liners import assert_fails_alike, assert_prints_alike, each, evaluate
from ..oracle import assert_same


@each("""
    t.rand(3, dtype=t.complex64), t.randn(20, dtype=t.complex128), t.randn(3, dtype=t.complex64)
    t.rand_like(t.ones(3, 7).t()), t.randn_like(t.ones(3, 7).t()), t.randint_like(t.ones(3, 7).t(), 2, 9)
    t.normal(1, 2, (3,)), t.normal(mean=0.5, std=3, size=(4, 5), dtype=t.float64, requires_grad=True)
    t.normal(t.arange(20.0), 0.5), t.normal(1, t.arange(3.0)), t.normal(t.ones(5, 1), t.arange(4.0))
    t.normal(t.ones(()))
    t.multinomial(t.rand(5, 27), 1), t.multinomial(t.rand(27), 1, True), t.rand(9, 4).t().multinomial(5)
    t.multinomial(t.rand(3, 50), 200, replacement=True), t.multinomial(t.tensor([0, 3, 0, 1.0]).double(), 50, True)
    t.multinomial(t.rand(3, 9).half(), 20, True), t.multinomial(t.ones(0, 2), 1), t.multinomial(t.ones(0, 2), 2, True)
    t.bernoulli(t.rand(40)), t.rand(4, 9).double().t().bernoulli(), t.bernoulli(t.ones(30), 0.2)
    t.ones(5, 4).bernoulli_(t.rand(4)), t.ones(30).bool().bernoulli_(0.7), t.ones(5, 4).t().bernoulli_(t.rand(5))
    t.poisson(t.rand(300) * 12), t.poisson(t.rand(300).double() * 1000), t.poisson(t.zeros(2))
    t.binomial(t.arange(300.0), t.rand(300)), t.binomial(t.full((3,), 5.0), t.tensor([0, 1, 0.5]))
    t.binomial(t.full((200,), 1e4).double(), t.rand(200).double())
    t.ones(20).exponential_(3), t.ones(20).long().geometric_(0.2), t.ones(20).cauchy_(1, 2), t.ones(21).log_normal_()
    t.ones(5).random_(7), t.ones(5).random_(-3, 3), t.ones(5).random_(to=4), t.ones(5).random_(**{"from": 2, "to": 5})
    [t.ones(9, dtype=kind).random_() for kind in (t.bool, t.uint8, t.int8, t.int32, t.int64, t.float16, t.float32)]
    t.ones(9).double().random_(), t.ones(9).int().random_(5, None), t.ones(3).uniform_(**{"from": 2, "to": 5})
""")
def test_draws_are_pytorchs(torch, line):
    assert_same(*(evaluate(framework, f"({line}), t.rand(2), t.randn(1)") for framework in (minitorch, torch)))


@each("""
    t.normal(x := t.ones(1, requires_grad=True), 1), t.normal(1, x), t.normal(x, x), t.bernoulli(x), t.poisson(x)
    t.autograd.grad(t.normal(x := t.ones(2, 1, requires_grad=True), t.ones(3)).sum(), x)
""")
def test_parameters_get_a_zero_gradient(torch, line):
    assert_prints_alike(torch, line)


@each("""
    t.normal(0.0, 1.0)
    t.normal(1.0, -t.ones(1))
    t.normal(t.ones(2), t.ones(3))
    t.normal(t.ones(1).long(), 1.0)
    t.multinomial(t.zeros(2), 1)
    t.multinomial(t.tensor([1, -1.0]), 1)
    t.multinomial(t.tensor([1, t.nan]), 1)
    t.multinomial(t.ones(2), 3)
    t.multinomial(t.ones(2), 0)
    t.multinomial(t.ones(2).long(), 1)
    t.multinomial(t.ones(1, 1, 2), 1)
    t.bernoulli(t.tensor([1.5]))
    t.poisson(-t.ones(1))
    t.randint(300, (1,), dtype=t.uint8)
    t.randint(3, 3, (1,))
    t.randperm(300, dtype=t.uint8)
    t.ones(1).long().exponential_()
    t.ones(1).geometric_(1.0)
    t.ones(1, requires_grad=True).normal_()
    t.rand(1, generator=3)
    t.set_rng_state(t.ones(3))
""")
def test_fails_as_in_pytorch(torch, line):
    assert_fails_alike(torch, line)


@pytest.mark.parametrize("enabled", [True, False])
def test_fork_rng_restores_the_stream_even_after_an_error(enabled):
    expected = minitorch.rand(3).tolist()
    minitorch.random.manual_seed(0)
    with pytest.raises(KeyError), minitorch.random.fork_rng(enabled=enabled):
        minitorch.manual_seed(5)
        raise KeyError
    assert (minitorch.rand(3).tolist() == expected) == enabled


def test_a_copied_generator_goes_on_alone_from_the_same_place():
    generator = minitorch.Generator().manual_seed(1)
    minitorch.randn(1, generator=generator)
    twins = [generator.clone_state(), copy.deepcopy(generator), pickle.loads(pickle.dumps(generator))]
    expected = minitorch.randn(3, generator=generator).tolist()
    assert [minitorch.randn(3, generator=twin).tolist() for twin in twins] == [expected] * 3


def test_a_cpu_generator_gives_the_same_draws_on_every_device(device):
    def draws(place):
        given = {"generator": minitorch.Generator().manual_seed(0)}
        x = minitorch.rand(2, 5, device=place, **given)
        drawn = [x.multinomial(2, **given), x.bernoulli(**given), minitorch.normal(x, x, **given)]
        drawn += [minitorch.poisson(x, **given), x.exponential_(**given)]
        assert {y.device for y in drawn} == {x.device}
        return drawn

    assert [x.tolist() for x in draws(device)] == [x.tolist() for x in draws("cpu")]
