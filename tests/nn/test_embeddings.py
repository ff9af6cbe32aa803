"""Embedding and EmbeddingBag."""

import pytest

import minitorch
from minitorch import nn, ragged, tensor
from minitorch.nn import functional as F
from tests.oracle import assert_agrees, assert_same

IDS = [[0, 4, 4], [2, 0, 4]]


def trained(t, layer, *arguments, **keywords):
    out = layer(*arguments, **keywords)
    out.sin().sum().backward()
    grad = layer.weight.grad
    return out, layer.weight, grad.is_sparse, grad.to_dense(), repr(layer), type(out.grad_fn).__name__


@pytest.mark.parametrize("ids", [IDS, [4, 4], [[]]], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"padding_idx": -1},
        {"padding_idx": 0, "sparse": True},
        {"max_norm": 1.5},
        {"max_norm": 1.0, "norm_type": 1.0},
        {"scale_grad_by_freq": True, "padding_idx": 2},
    ],
    ids=str,
)
def test_embedding_agrees(torch, ids, options):
    assert_agrees(torch, lambda t: trained(t, t.nn.Embedding(5, 3, **options), t.tensor(ids, dtype=t.int32)))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize(
    "options", [{}, {"padding_idx": -1}, {"max_norm": 1.0}, {"include_last_offset": True}], ids=str
)
@pytest.mark.parametrize("arguments", [(IDS,), ([1, 4, 4, 0, 2, 4], [0, 0, 3, 5, 6]), ([], [0, 0])], ids=str)
def test_embedding_bag_agrees(torch, mode, options, arguments):
    def program(t):
        layer = t.nn.EmbeddingBag(5, 3, mode=mode, sparse=mode == "mean", **options)
        return trained(t, layer, *(t.tensor(each, dtype=t.int64) for each in arguments))

    assert_agrees(torch, program)


@pytest.mark.parametrize("options", [{}, {"padding_idx": 4}, {"sparse": True}], ids=str)
def test_per_sample_weights_agree(torch, options):
    def program(t):
        factors = t.rand(2, 3, requires_grad=True)
        layer = t.nn.EmbeddingBag(5, 3, mode="sum", **options)
        return trained(t, layer, t.tensor(IDS), per_sample_weights=factors), factors.grad

    assert_agrees(torch, program)


def test_the_first_of_equal_maxima_gets_the_gradient(torch):
    def program(t):
        return trained(t, t.nn.EmbeddingBag.from_pretrained(t.ones(5, 2), False, mode="max"), t.tensor(IDS))

    assert_agrees(torch, program)


@pytest.mark.parametrize("options", [{}, {"padding_idx": 0}], ids=str)
def test_second_derivatives_agree(torch, options):
    def program(t):
        table = t.randn(5, 3, requires_grad=True)
        loss = t.nn.functional.embedding(t.tensor(IDS), table, **options).sin().sum()
        (first,) = t.autograd.grad(loss, table, create_graph=True)
        return first, t.autograd.grad((first**2).sum(), table)

    assert_agrees(torch, program)


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_ragged_bags_pool_the_rows_of_a_lookup(mode, device):
    rows = [[1, 3, 3], [], [0], [2, 0]]
    ids, table = ragged.constant(rows).to(device), minitorch.randn(4, 2, dtype=minitorch.float64, device=device)
    pool = {"sum": minitorch.sum, "mean": minitorch.mean, "max": minitorch.amax}[mode]
    expected = [pool(table[row], 0) if row else table[0] * 0 for row in rows]
    assert_same(F.embedding_bag(ids, table, mode=mode), minitorch.stack(expected))
    table.requires_grad_()
    for check in (minitorch.autograd.gradcheck, minitorch.autograd.gradgradcheck):
        assert check(lambda table: F.embedding_bag(ids, table, mode=mode, padding_idx=2).sin(), (table,))


def test_ragged_ids_take_every_option():
    ids, layer = ragged.constant([[1, 0], [], [1]]), nn.Embedding(2, 1, padding_idx=0)
    layer(ids).flat_values.sum().backward()
    assert layer.weight.grad.tolist() == [[0], [2]]
    table, factors = tensor([[1.0], [10.0]]), ragged.constant([[2.0, 3.0], [], [4.0]])
    assert F.embedding_bag(ids, table, mode="sum", per_sample_weights=factors).tolist() == [[23], [0], [40]]
    with pytest.raises(ValueError, match="rows of the ids"):
        F.embedding_bag(ids, table, mode="sum", per_sample_weights=ragged.constant([[2.0], [3.0], [4.0]]))


def test_one_id_gives_a_copy_of_its_row():
    layer = nn.Embedding(3, 2, padding_idx=0)
    layer(tensor(2)).mul_(3).sum().backward()
    assert layer.weight.grad.tolist() == [[0, 0], [0, 0], [3, 3]]


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_bag_scales_gradients_by_frequency(create_graph):
    layer = nn.EmbeddingBag(4, 1, mode="sum", scale_grad_by_freq=True)
    loss = layer(tensor([0, 0, 1, 2, 2, 2]), tensor([0, 3])).sum()
    (gradient,) = minitorch.autograd.grad(loss, layer.weight, create_graph=create_graph)
    assert gradient.flatten().tolist() == pytest.approx([1, 1, 1, 0])


@pytest.mark.parametrize("kind", [nn.Embedding, nn.EmbeddingBag])
def test_a_pretrained_table_is_shared_frozen_and_keeps_its_padding_row(kind):
    table = minitorch.ones(3, 2)
    layer = kind.from_pretrained(table, padding_idx=0)
    table *= 2
    assert layer.weight.tolist() == [[2, 2]] * 3
    assert not layer.weight.requires_grad
    assert kind.from_pretrained(table, freeze=False).weight.requires_grad


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda ids, table: F.embedding(ids + 1, table), IndexError, "Id 3"),
        (lambda ids, table: F.embedding(ids - 1, table), IndexError, "Id -1"),
        (lambda ids, table: F.embedding(ids.float(), table), RuntimeError, "long"),
        (lambda ids, table: nn.Embedding(3, 2, 3), AssertionError, "padding_idx"),
        (lambda ids, table: nn.Embedding(4, 2, _weight=table), AssertionError, "shape"),
        (lambda ids, table: nn.Embedding.from_pretrained(table[0]), AssertionError, "matrix"),
        (lambda ids, table: F.embedding_bag(ids, table), ValueError, "offsets"),
        (lambda ids, table: F.embedding_bag(ids[None], table, ids), ValueError, "offsets"),
        (lambda ids, table: F.embedding_bag(ids, table, tensor([1])), RuntimeError, "start at 0"),
        (lambda ids, table: F.embedding_bag(ids, table, tensor([0, 4])), RuntimeError, "at most 3"),
        (lambda ids, table: F.embedding_bag(ids, table, tensor([0, 2, 1])), RuntimeError, "rise"),
        (lambda ids, table: F.embedding_bag(ids, table, ids, include_last_offset=True), RuntimeError, "exactly 3"),
        (lambda ids, table: F.embedding_bag(ids + 1, table, ids), RuntimeError, "Id 3"),
        (lambda ids, table: F.embedding_bag(ids, table, ids, mode="min"), ValueError, "'min'"),
        (lambda ids, table: F.embedding_bag(ids, table, ids, mode="max", sparse=True), ValueError, "sparse"),
        (lambda ids, table: F.embedding_bag(ids, table, ids, per_sample_weights=ids), NotImplementedError, "sum"),
    ],
)
def test_mistakes_are_explained(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(tensor([0, 1, 2]), minitorch.ones(3, 2))


def test_weighted_bags_have_second_and_forward_derivatives():
    ids, offsets = minitorch.tensor([0, 2, 2, 1]), minitorch.tensor([0, 3, 3])
    inputs = [minitorch.rand(shape, dtype=minitorch.float64, requires_grad=True) for shape in ((3, 2), (4,))]

    def bags(table, factors):
        return F.embedding_bag(ids, table, offsets, mode="sum", per_sample_weights=factors)

    assert minitorch.autograd.gradcheck(bags, inputs) and minitorch.autograd.gradgradcheck(bags, inputs)
    forward, backward = (jacobian(bags, (0, 1))(*inputs) for jacobian in (minitorch.func.jacfwd, minitorch.func.jacrev))
    assert all(map(minitorch.allclose, forward, backward))
