"""Attention within ragged rows. Heads of 16 features, in rows that are long enough, reach the Numba kernel."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitorch
from minitorch import RaggedTensor, nn
from minitorch.autograd import gradcheck, gradgradcheck
from minitorch.nn import functional as F

from ...oracle import assert_agrees
from .rows import LENGTHS, cut, each, rows, with_gradients

FEW = settings(max_examples=20)
FLAG = st.booleans()


@st.composite
def pairs_of_lengths(draw):
    """Those of the queries, and those of the keys."""
    lengths = draw(LENGTHS) + draw(st.sampled_from([[], [37, 37, 16]]))
    return lengths, draw(st.just(lengths) | st.permutations(lengths))


@given(pairs_of_lengths(), FLAG, st.sampled_from([0, 0.3]), st.sampled_from([(3, 5), (16, 24)]), FLAG)
def test_dot_products(torch, lengths, causal, p, sizes, heads_first):
    """One seed drops the same weights as PyTorch's loop over the rows."""

    def program(t):
        batches, leaves = zip(*[rows(t, lengths[min(i, 1)], 4, sizes[i // 2]) for i in range(3)])

        def attend(*inputs):
            if t is minitorch and not heads_first:
                return F.scaled_dot_product_attention(*inputs, None, p, causal)
            turned = [x.transpose(-2, -3) for x in inputs]
            return t.nn.functional.scaled_dot_product_attention(*turned, None, p, causal).transpose(-2, -3)

        return with_gradients(t, each(t, attend, *batches), *leaves)

    assert_agrees(torch, program)


@FEW
@given(pairs_of_lengths(), st.sampled_from([1, 2]), FLAG)
def test_shared_heads_and_a_scale(torch, lengths, heads, heads_first):
    def program(t):
        (query, queries), (key, keys) = rows(t, lengths[0], 4, 8), rows(t, lengths[1], heads, 8)

        def attend(*inputs):
            turn = (lambda x: x) if t is minitorch and not heads_first else (lambda x: x.transpose(-2, -3))
            return turn(t.nn.functional.scaled_dot_product_attention(*map(turn, inputs), scale=0.2, enable_gqa=True))

        return with_gradients(t, each(t, attend, query, key, key), queries, keys)

    assert_agrees(torch, program)


@FEW
@given(pairs_of_lengths(), FLAG)
def test_a_ragged_mask(torch, lengths, boolean):
    def program(t):
        (query, queries), (key, keys) = rows(t, lengths[0], 4), rows(t, lengths[1], 4)
        masks = [t.rand(height, width) for height, width in zip(*lengths)]
        masks = [mask > 0.5 for mask in masks] if boolean else masks
        if t is minitorch:
            widths = [width for height, width in zip(*lengths) for _ in range(height)]
            masks = cut(t, cut(t, t.cat([mask.flatten() for mask in masks]), widths), lengths[0])
        return with_gradients(
            t, each(t, t.nn.functional.scaled_dot_product_attention, query, key, key, masks), queries, keys
        )

    assert_agrees(torch, program)


def causal_mask(t, query, key, causal):
    """PyTorch wants the mask beside the flag."""
    return t.ones(len(query), len(key)).triu(1).bool() if causal and t is not minitorch else None


@given(pairs_of_lengths(), FLAG, FLAG, FLAG, FLAG, st.sampled_from([{}, {"kdim": 5, "vdim": 5}, {"add_bias_kv": True}]))
def test_multihead(torch, lengths, causal, need_weights, average, batch_first, options):
    def program(t):
        layer = t.nn.MultiheadAttention(
            32, 2, batch_first=batch_first, add_zero_attn="add_bias_kv" in options, **options
        )
        (query, queries), (key, keys) = rows(t, lengths[0], 32), rows(t, lengths[1], layer.kdim)

        def attend(query, key):
            if t is not minitorch and not len(query):
                return [query, query] if need_weights else query
            found = layer(query, key, key, None, need_weights, causal_mask(t, query, key, causal), average, causal)
            return found if need_weights else found[0]

        return with_gradients(t, each(t, attend, query, key), queries, keys, layer)

    assert_agrees(torch, program, 1e-4)


@FEW
@given(LENGTHS, FLAG, FLAG)
def test_dense_queries_or_keys_beside_ragged_ones(torch, lengths, batch_first, need_weights):
    def program(t):
        layer, (x, values) = t.nn.MultiheadAttention(8, 2, batch_first=batch_first), rows(t, lengths, 8)
        dense = t.rand(len(lengths), 3, 8, requires_grad=True)
        padding = t.tensor([[False, True, False]] * len(lengths))
        turn = (lambda x: x.transpose(0, 1)) if t is minitorch and not batch_first else (lambda x: x)
        pooled = each(t, lambda q, x: turn(layer(turn(q), x, x, need_weights=need_weights)[0]), dense, x)
        read = each(
            t, lambda x, k, mask: layer(x, turn(k), turn(k), mask, need_weights)[0] if len(x) else x, x, dense, padding
        )
        return with_gradients(t, pooled + read, values, dense, layer)

    assert_agrees(torch, program)


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@FEW
@given(pairs_of_lengths(), FLAG, FLAG, FLAG)
def test_a_whole_transformer(torch, lengths, causal, batch_first, norm_first):
    def program(t):
        model = t.nn.Transformer(32, 2, 1, 2, 16, 0.0, "gelu", batch_first=batch_first, norm_first=norm_first)
        (target, targets), (source, sources) = rows(t, lengths[0], 32), rows(t, lengths[1], 32)

        def run(source, target):
            mask = causal_mask(t, target, target, causal)
            return model(source, target, tgt_mask=mask, tgt_is_causal=causal) if len(target) else target

        return with_gradients(t, each(t, run, source, target), sources, targets, model)

    assert_agrees(torch, program, 2e-4)


@given(pairs_of_lengths())
def test_attention_written_out(torch, lengths):
    def program(t):
        (query, queries), (pair, pairs) = rows(t, lengths[0], 6), rows(t, lengths[1], 12)

        def attend(query, pair):
            q, k, v = (x.view(*x.shape[:-1], 2, 3).transpose(-2, -3) for x in (query, *pair.chunk(2, -1)))
            return ((q @ k.transpose(-2, -1)).softmax(-1) @ v).transpose(-2, -3).flatten(-2)

        return with_gradients(t, each(t, attend, query, pair), queries, pairs)

    assert_agrees(torch, program)


@pytest.mark.parametrize("p", [0, 0.4])
def test_gradients_of_gradients(device, p):
    def attend(query, key):
        minitorch.manual_seed(1)
        q, k = RaggedTensor.from_row_lengths(query, [2, 0, 1, 2]), RaggedTensor.from_row_lengths(key, [3, 1, 0, 3])
        return F.scaled_dot_product_attention(q, k, k, None, p, True).values + (q[:, :, 0] @ k[:, :, 0].mT).sum()

    inputs = [minitorch.randn(count, 2, 2, dtype=minitorch.float64, device=device).requires_grad_() for count in (5, 7)]
    assert gradcheck(attend, inputs) and gradgradcheck(attend, inputs)


@pytest.mark.parametrize("lengths", [[], [0, 0], [0, 3]])
@pytest.mark.parametrize("dtype", [minitorch.float32, minitorch.float16])
def test_empty_rows_and_batches_stay_finite(device, lengths, dtype):
    x = RaggedTensor.from_row_lengths(minitorch.randn(sum(lengths), 8), lengths).to(device, dtype).requires_grad_()
    layers = nn.ModuleList([nn.TransformerEncoderLayer(8, 2, 8), nn.Conv1d(8, 8, 3, padding=1), nn.GroupNorm(2, 8)])
    attention = nn.MultiheadAttention(8, 2).to(device, dtype)
    out, weights = attention(*[nn.Sequential(*layers).to(device, dtype)(x)] * 3)
    (loss := F.mse_loss(out, x)).backward()
    assert out.row_lengths().tolist() == weights.row_lengths().tolist() == lengths
    assert loss.isfinite() and all(p.grad.isfinite().all() for p in (x, *layers.parameters()))


def peak_of(lengths):
    x = RaggedTensor.from_row_lengths(minitorch.randn(sum(lengths), 2, 8), lengths).requires_grad_()
    minitorch.backend.pool.pool.clear()
    tracemalloc.start()
    F.scaled_dot_product_attention(x, x, x).sum().backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_a_long_row_costs_the_short_ones_nothing():
    peak_of([600, 10])  # which loads the kernels
    assert peak_of([10] * 100 + [600] + [10] * 100) < 2 * (peak_of([600]) + peak_of([10] * 200))


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        ("attend(x, x, x[:, 1:])", ValueError, "Each key needs a value.*row 0 has length 3 in one and 2"),
        ("attend(x, x[:2], x[:2])", ValueError, "a row of keys for each row of queries"),
        ("attend(x, x[..., :2], x)", RuntimeError, "keys of the queries' size"),
        ("attend(x[..., 0], x[..., 0], x[..., 0])", RuntimeError, r"\(batch, None, size\)"),
        ("attend(x, x, x.double())", RuntimeError, "same dtype"),
        ("attend(x, x, x, None, 1.5)", ValueError, "between 0 and 1"),
        ("attend(x, x, x, ones(3, 3))", ValueError, "is_causal=True"),
        ("nn.TransformerEncoderLayer(4, 2)(x, None, ones(3, 3) < 0)", ValueError, "no padding to hide"),
        ("nn.MultiheadAttention(6, 2)(x, x, x)", AssertionError, "embed_dim=6"),
        ("x @ x", RuntimeError, "matrix 0 of the first has 4 columns, and that of the second 3 rows"),
        ("x[..., 0] @ x", ValueError, "unsqueeze"),
        ("x.transpose(0, 1)", ValueError, "whatever batch_first says"),
    ],
)
def test_mistakes(mistake, error, words):
    x = RaggedTensor.from_row_lengths(minitorch.ones(4, 4), [3, 0, 1])
    with pytest.raises(error, match=words):
        eval(mistake, {"nn": nn, "attend": F.scaled_dot_product_attention, "ones": minitorch.ones, "x": x})
