"""The operations that models use between their layers, on ragged tensors."""

import inspect
import warnings

import pytest
from hypothesis import given, settings

import minitorch
from minitorch import RaggedTensor, nn, ragged
from minitorch.nn import functional as F
from minitorch.testing import assert_close

from ...oracle import assert_agrees
from .rows import LENGTHS, cut, each, rows, with_gradients

# On x and y of (batch, None, 6), or on one row of each. Dimensions count from the end, so that they mean the same.
CALLS = [
    "x.view(*x.shape[:-1], 2, 3)",
    "x.reshape(*x.shape[:-2], -1, 3)",
    "x.unflatten(-1, (2, 3)).transpose(-1, -2).reshape(x.shape)",
    "x.unflatten(-1, (2, 3)).permute(*range(x.ndim - 2), -1, -3, -2)",
    "x.mT",
    "x.chunk(4, -1)",
    "x.split([1, 5], -1)",
    "x.unbind(-1)",
    "x.sort(-2)",
    "t.sort(x.round(), dim=-2, descending=True, stable=True)",
    "x[..., 0].sort()",
    "x.sort()",
    "x.argsort(-2)",
    "x.topk(2)",
    "y.gather(-2, x.argsort(-2)[..., :2, :])",
    "y.gather(-1, x.argmax(-1, keepdim=True))",
    "(x @ y.mT).tril() + (y @ x.mT).triu(2)",
    "x.triu(-1)",
    "x[..., :1].expand_as(y).type_as(y.double()) + x.new_ones(6)",
    "x.unflatten(-1, (2, 3)).view_as(y)",
    "x.topk(min(3, x.size(-2) if x.size(-2) is not None else 3), -2, largest=False)",
    "x.norm(dim=-1)",
    "x.norm(dim=-2, keepdim=True)",
    "t.linalg.vector_norm(x.round(), 1.5, (-2, -1))",
    "x.norm(1, -2)",
    "x.norm(0, -2).detach()",
    "F.normalize(x, dim=-2)",
    "F.cosine_similarity(x, y, -1)",
    "F.cosine_similarity(x, y, -2)",
    "t.nn.CosineSimilarity(-1)(x, matrix[0])",
    "F.pairwise_distance(x, y)",
    "F.bilinear(x, y, matrix.expand(2, 6, 6), matrix[0, :2])",
    "x @ y.mT",
    "x.mT @ y",
    "matrix @ x.mT",
    "x @ matrix.expand(*x.shape[:-2], 6, 6)",
]


@settings(max_examples=8)
@given(LENGTHS)
@pytest.mark.parametrize("call", CALLS)
def test_it_gives_what_each_row_gives(torch, call, lengths):
    def program(t):
        (x, xs), (y, ys), matrix = rows(t, lengths, 6), rows(t, lengths, 6), t.rand(6, 6, requires_grad=True)
        names = {"t": t, "F": t.nn.functional, "matrix": matrix}
        return with_gradients(t, each(t, lambda x, y: eval(call, {"x": x, "y": y, **names}), x, y), xs, ys, matrix)

    assert_agrees(torch, program)


@settings(max_examples=8)
@given(LENGTHS)
@pytest.mark.parametrize(
    "statement",
    [
        "x[..., :2, :] = 0",
        "x[..., 1:, 2] = y[..., 1:, 0]",
        "x[..., 1::2, :] = vector",
        "x[x > 0] = -y[x > 0]",
        "x[y[..., 0] > 0] = vector",
        "x[..., :1, :] *= 2",
        "x[...] = x.flip(-2)",
        "x.mul_(y).add_(vector, alpha=2).relu_()",
        "x.masked_fill_(y[..., :1] > 0, 3)",
        "x.zero_().copy_(y[..., 1:2])",
    ],
)
def test_assignment(torch, statement, lengths):
    def program(t):
        (x, xs), (y, ys), vector = rows(t, lengths, 3), rows(t, lengths, 3), t.rand(3, requires_grad=True)

        def assigned(x, y):
            exec(statement, names := {"x": x.clone(), "y": y, "vector": vector})
            return names["x"]

        return with_gradients(t, each(t, assigned, x, y), xs, ys, vector)

    assert_agrees(torch, program)


def test_assignment_to_rows(device):
    x = ragged.constant([[1, 2], [], [3, 4, 5]], device=device)
    x[0], x[2, -1] = [7, 8], 0
    x[[2]] = x[2:] + 10
    x[:, :1] = minitorch.tensor([[1], [2], [3]], device=device)
    assert x.to_list() == [[1, 8], [], [3, 14, 10]]
    with pytest.raises(ValueError, match="row 0 has length"):
        x[:] = x[::-1]
    with pytest.raises(RuntimeError, match="Cannot assign"):
        x[0] = [1, 2, 3]
    assert x.to_list() == [[1, 8], [], [3, 14, 10]]


@given(LENGTHS)
def test_a_table_takes_ragged_ids_and_positions(torch, lengths):
    def program(t):
        table, ids = t.rand(9, 2, requires_grad=True), cut(t, t.randint(-9, 9, (sum(lengths),)), lengths)
        positions = ragged.positions if t is minitorch else lambda row: t.arange(len(row))
        return with_gradients(t, each(t, lambda ids: table[ids] * table[positions(ids), 1:], ids), table)

    assert_agrees(torch, program)


@settings(max_examples=8)
@given(LENGTHS)
@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_bags_in_nested_rows(torch, mode, lengths):
    def program(t):
        layer, ids = t.nn.EmbeddingBag(9, 2, mode=mode), t.randint(9, (sum(lengths),))
        weights, documents = t.rand(len(ids)) if mode == "sum" else None, [1, 0, len(lengths) - 1]
        if t is minitorch:
            ids, weights = (x if x is None else cut(t, cut(t, x, lengths), documents) for x in (ids, weights))
            return with_gradients(t, layer(ids, None, weights), layer)
        return with_gradients(t, cut(t, layer(ids, t.tensor([0, *lengths[:-1]]).cumsum(0), weights), documents), layer)

    assert_agrees(torch, program)


@given(LENGTHS)
def test_segment_softmax(torch, lengths):
    def program(t):
        scores = rows(t, lengths, 2)[1]
        ids = t.arange(len(lengths)).repeat_interleave(t.tensor(lengths))[t.randperm(len(scores))]
        if t is minitorch:
            return with_gradients(t, [t.segment_softmax(scores * 50, ids)], scores)
        return with_gradients(
            t, [t.stack([(50 * scores[ids == i]).softmax(0)[(ids[:n] == i).sum()] for n, i in enumerate(ids)])], scores
        )

    assert_agrees(torch, program)


def test_a_negative_id_is_in_no_softmax():
    assert minitorch.unsorted_segment_softmax([1.0, 9.0, 1.0], [1, -1, 1], 2).tolist() == [0.5, 0, 0.5]
    with pytest.raises(ValueError, match="below num_segments"):
        minitorch.unsorted_segment_softmax([1.0], [2], 2)
    with pytest.raises(ValueError, match="not be negative"):
        minitorch.segment_softmax([1.0], [-1])


def sample(device="cpu"):
    return RaggedTensor.from_row_lengths(minitorch.arange(24.0).view(4, 6), [3, 0, 1]).to(device)


def test_shapes(device):
    x = sample(device)
    assert x.view(3, -1, 2, 3).shape == x.view(3, None, 2, -1).shape == x.reshape(-1, -1, 2, 3).shape == (3, None, 2, 3)
    assert x.view(3, -1).row_lengths().tolist() == [18, 0, 6]
    assert x.view(-1, 6).equal(x.values) and x.reshape(-1).shape == (24,)
    assert [part.row_lengths().tolist() for part in x.split(2)] == [[3, 0], [1]]
    assert [part.shape for part in x.mT.chunk(2, 1)] == [(3, 3, None)] * 2
    x.view(3, -1, 2, 3)[0, 0, 0] = -1
    assert x[0, 0].tolist() == [-1, -1, -1, 3, 4, 5]


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        ("x.view(2, -1, 6)", ValueError, r"must start with \(3, None\)"),
        ("x.view(3, -1, 4)", RuntimeError, "row 0 has 18 elements"),
        ("x.chunk(2, 1)", ValueError, "is ragged"),
        ("x.gather(1, x.long() * 0 + 1)", RuntimeError, "outside its row"),
        ("x.sort(0)", ValueError, r"\.values"),
        ("ragged.constant([[[1], [2, 3]]]).mT", ValueError, "matrix 0 has rows of lengths 1 and 2"),
        ("x.values[:, x[..., 0].long()]", IndexError, r"\.values"),
        ("x.values[x[..., 0].long()]", IndexError, "out of bounds"),
        ("x.to_padded_tensor(0, (3, 2, 6))", RuntimeError, r"at least \(3, 3, 6\)"),
    ],
)
def test_mistakes(mistake, error, words):
    with pytest.raises(error, match=words):
        eval(mistake, {"ragged": ragged, "x": sample()})


def test_a_ragged_input_gets_a_ragged_gradient(device):
    x, unused = sample(device).requires_grad_(), sample(device).requires_grad_()
    assert_close(minitorch.autograd.grad((x * x).sum(), x), (2 * x,))
    assert_close(minitorch.autograd.grad(x * 3, [x, unused], x, allow_unused=True), (3 * x, None))
    assert_close(minitorch.autograd.grad(x.sum(), {"z": unused}, materialize_grads=True), {"z": 0 * x})
    (x * 2).backward(x)
    (x * unused).sum().backward(inputs=x)
    assert_close((x.grad, unused.grad), (3 * x, None))
    with pytest.raises(ValueError, match="A gradient needs the rows of its tensor"):
        minitorch.autograd.grad(x * 3, x, x[::-1])


def test_assert_close_names_the_row():
    x = sample()
    with pytest.raises(AssertionError, match=r"differ in item \[2\]"):
        assert_close(x, x.masked_fill(x == 20, 0))
    with pytest.raises(AssertionError, match=r"shape.* in item \[0\]"):
        assert_close(x, RaggedTensor.from_row_lengths(x.values, [2, 1, 1]))
    with pytest.raises(AssertionError, match="dtype"):
        assert_close(x, x.double())


def test_nested_tensors(torch):
    def program(t):
        parts = [t.rand(length, 2, requires_grad=True) for length in (2, 1, 3)]
        copy, linked = t.nested.nested_tensor(parts, layout=t.jagged), t.nested.as_nested_tensor(parts, layout=t.jagged)
        padded = t.nested.to_padded_tensor(linked * 2, -1, (3, 4, 2))
        again = t.nested.nested_tensor_from_jagged(t.cat(parts), copy.offsets(), max_seqlen=3)
        found = copy.is_nested, copy.requires_grad, copy.unbind(), again.to_padded_tensor(0), str(copy.layout)
        return found, with_gradients(t, [padded], *parts)

    assert_agrees(torch, program)


def public_functions():
    for module in (minitorch, F, minitorch.linalg, minitorch.special, minitorch.fft):
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)) and not name.startswith(("set_", "use_")):
                needed = [
                    each for each in inspect.signature(function).parameters.values() if each.default is each.empty
                ]
                if needed and needed[0].annotation == "Tensor":
                    yield function, needed


def test_whatever_refuses_says_what_to_do():
    """No function lets slip what it could not find on a ragged tensor."""
    refusals = 0
    for function, needed in public_functions():
        arguments = [
            sample() if "Tensor" in each.annotation else 1 for each in needed if each.kind <= each.VAR_POSITIONAL
        ]
        try:
            with warnings.catch_warnings(action="ignore"):
                function(*arguments)
        except (AttributeError, TypeError) as error:
            if "RaggedTensor" in str(error) or "NoneType" in str(error):
                assert ".values" in str(error) and "map_flat_values" in str(error), function.__name__
                refusals += 1
        except (ValueError, RuntimeError, IndexError, AssertionError):
            pass  # the arguments are nonsense for it
    assert refusals > 100


def test_every_layer_works_or_says_what_to_do():
    for layer in (nn.Upsample(scale_factor=2), nn.MaxPool2d(2), nn.GRUCell(6, 2), nn.Unfold(2), nn.PixelShuffle(2)):
        with pytest.raises((TypeError, ValueError), match=r"\.values"):
            layer(sample())


def test_backward_hooks_see_and_replace_ragged_gradients():
    layer, seen = nn.Tanh(), []
    layer.register_full_backward_pre_hook(lambda _, outputs: seen.append(outputs[0].to_list()))
    layer.register_full_backward_hook(lambda _, inputs, outputs: (inputs[0] * 3,))
    values = minitorch.zeros(3, requires_grad=True)
    layer(RaggedTensor.from_row_lengths(values, [1, 2])).sum().backward()
    assert seen == [[[1], [1, 1]]]
    assert values.grad.tolist() == [3, 3, 3]


def test_a_function_of_ones_own_does_not_lose_a_ragged_gradient():
    class Double(minitorch.autograd.Function):
        forward = backward = staticmethod(lambda ctx, x: 2 * x)

    values = minitorch.zeros(3, requires_grad=True)
    x = RaggedTensor.from_row_lengths(values, [1, 2])
    with pytest.raises(TypeError, match="map_flat_values"):
        Double.apply(x)
    ragged.map_flat_values(Double.apply, x).sum().backward()
    assert values.grad.tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("x.view(3, -1, 2, 2).transpose(1, 2).reshape(6, -1, 2)", "cannot take the shape"),
        ("x.mT.reshape(3, -1)", "cannot take the shape"),
        ("x.reshape(3, 2, 4)", "cannot take the shape"),
        ("x.view_as(x.flip(0))", "between rows.*row 0"),
        ("F.mse_loss(x[..., :1], x[..., 0])", "squeeze"),
        ("F.mse_loss(x, x.values.numpy(force=True))", "ndarray"),
        ("F.scaled_dot_product_attention(x, x, x, (x @ x.mT).long())", "bool"),
        ("F.ctc_loss(x, ragged.constant([[1], [1], [1]]), [3, 3, 3])", "row 1 a length of 3"),
        ("F.ctc_loss(x[..., 0], ragged.constant([[1], [1], [1]]))", "classes"),
        ("minitorch.distributions.Categorical(logits=x)", r"\.values"),
        ("minitorch.distributions.Normal(x, 1.0)", r"\.values"),
        ("minitorch.autograd.gradcheck(minitorch.sum, (x,))", r"\.values"),
        ("minitorch.autograd.functional.jacobian(minitorch.sum, x)", r"\.values"),
        ("minitorch.func.grad(minitorch.sum)(x)", r"\.values"),
        ("minitorch.optim.SGD([x])", r"\.values"),
        ("nn.Parameter(x)", r"\.values"),
        ("nn.BatchNorm2d(4)(x)", r"\.values"),
    ],
)
def test_what_would_mix_rows_or_lose_them_is_refused(call, message):
    x = RaggedTensor.from_row_lengths(minitorch.randn(6, 4, requires_grad=True), [3, 1, 2])
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        eval(call, globals(), {"x": x})


def test_ragged_indices_gather_from_dense_rows():
    picked = minitorch.gather(minitorch.arange(12).view(3, 4), 1, ragged.constant([[1], [0, 2], []]))
    assert picked.to_list() == [[1], [4, 6], []]


def test_a_ragged_gradient_is_clipped():
    x = ragged.constant([[3.0], [4.0]]).requires_grad_()
    (x * x / 2).sum().backward()
    assert nn.utils.clip_grad_norm_(x, 1) == 5
    assert_close(x.grad, ragged.constant([[0.6], [0.8]]))


def test_is_causal_does_not_replace_a_ragged_mask():
    x, attention = RaggedTensor.from_row_lengths(minitorch.randn(6, 4), [3, 1, 2]), nn.MultiheadAttention(4, 2)
    others = x.positions().unsqueeze(-1) != x.positions().unsqueeze(-2)
    assert_close(attention(x, x, x, attn_mask=others, is_causal=True), attention(x, x, x, attn_mask=others))


def test_an_adaptive_softmax_predicts_for_each_value():
    x, layer = RaggedTensor.from_row_lengths(minitorch.randn(6, 4), [3, 1, 2]), nn.AdaptiveLogSoftmaxWithLoss(4, 4, [2])
    assert_close(layer.log_prob(x)[2], layer.log_prob(x[2]))
    assert_close(layer.predict(x)[0], layer.predict(x[0]))
