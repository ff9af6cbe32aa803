"""A replay passes an embedding's sparse gradient to the optimizer, and runs plain if anything else looks into it."""

import warnings

import pytest

import minitorch
from minitorch import nn, optim

LAYERS = {
    "embedding": lambda: nn.Embedding(20, 8, sparse=True),
    "padded": lambda: nn.Embedding(20, 8, sparse=True, padding_idx=3, scale_grad_by_freq=True),
    "bag": lambda: nn.EmbeddingBag(20, 8, sparse=True),
}


def trained(capture, layer, make_optimizer, loss_of, before_step=lambda table: None):
    minitorch.manual_seed(0)
    table = layer()
    optimizer = make_optimizer(table.parameters())

    @capture
    def step(ids):
        optimizer.zero_grad()
        loss_of(table, ids).backward()
        before_step(table)
        optimizer.step()

    kept = []
    for _ in range(12):
        step(minitorch.randint(20, (5, 3)))
        kept.append(table.weight.grad)
    return step, [table.weight.detach(), *(grad.to_dense() for grad in kept)]


def assert_agrees(*args, replays):
    with warnings.catch_warnings():
        warnings.simplefilter("error" if replays else "ignore")
        step, found = trained(minitorch.capture, *args)
    minitorch.testing.assert_close(found, trained(lambda step: step, *args)[1])
    assert (step.replays > 0) == replays


def squares(table, ids):
    return table(ids).pow(2).mean()


@pytest.mark.parametrize("kind", [optim.SGD, optim.Adagrad])
@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_an_update_of_rows_is_replayed_and_leaves_each_gradient_behind(layer, kind):
    assert_agrees(layer, lambda params: kind(params, 0.5), squares, replays=True)


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
@pytest.mark.parametrize(
    ("options", "loss_of", "before_step"),
    [
        ({"momentum": 0.9}, squares, lambda table: None),
        ({"maximize": True}, squares, lambda table: None),
        ({}, lambda table, ids: squares(table, ids) + squares(table, ids[:2]), lambda table: None),
        ({}, lambda table, ids: squares(table, ids) + table.weight.sum(), lambda table: None),
        ({}, squares, lambda table: nn.utils.clip_grad_norm_(table.parameters(), 0.01)),
        ({}, squares, lambda table: table.weight.data.sub_(table.weight.grad.to_dense())),
    ],
)
def test_any_other_use_runs_plain(layer, options, loss_of, before_step):
    assert_agrees(layer, lambda params: optim.SGD(params, 0.5, **options), loss_of, before_step, replays=False)
