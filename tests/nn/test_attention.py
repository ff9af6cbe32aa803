import math

import pytest

import minitorch
from minitorch import nn
from minitorch.autograd import gradcheck, gradgradcheck
from minitorch.kernels.attention import dot_product as kernels
from minitorch.nn import functional as F

from ..oracle import assert_agrees, assert_same, with_gradients

HEADS = (2, 3, 5, 4), (2, 3, 7, 4), (2, 3, 7, 4)
ATTENTION = [
    (HEADS, "dict()"),
    (HEADS, "dict(is_causal=True, scale=0.3)"),
    (HEADS, "dict(dropout_p=0.3, is_causal=True)"),
    (HEADS, "dict(attn_mask=t.rand(5, 7) < 0.2)"),
    (HEADS, "dict(attn_mask=t.rand(2, 1, 5, 7) < 0.2, dropout_p=0.5)"),
    (HEADS, "dict(attn_mask=t.tensor([True, False]).view(2, 1, 1, 1))"),
    (HEADS, "dict(attn_mask=t.randn(2, 1, 1, 7))"),
    (HEADS, "dict(attn_mask=t.randn(3, 5, 7).unsqueeze(0).requires_grad_())"),
    (HEADS, "dict(scale=40.0)"),
    ([(5, 4), (3, 4), (3, 2)], "dict(is_causal=True)"),
    ([(2, 1, 3, 5, 4), (2, 1, 7, 4), (7, 6)], "dict()"),
    ([(2, 6, 5, 4), (2, 2, 5, 4), (2, 2, 5, 4)], "dict(enable_gqa=True, is_causal=True)"),
    ([(0, 5, 4), (0, 7, 4), (0, 7, 4)], "dict()"),
    ([(2, 5, 4), (2, 0, 4), (2, 0, 4)], "dict()"),
    ([(2, 2, 300, 4), (2, 2, 270, 4), (2, 2, 270, 4)], "dict(is_causal=True)"),
    ([(2, 2, 270, 4), (2, 2, 300, 4), (2, 2, 300, 4)], "dict(attn_mask=t.rand(2, 1, 270, 300) < 0.5)"),
]


@pytest.mark.parametrize(("shapes", "options"), ATTENTION, ids=str)
def test_attention_agrees_with_pytorch(torch, shapes, options):
    def program(t):
        inputs, keywords = [t.randn(shape, requires_grad=True) for shape in shapes], eval(options, {"t": t})
        output = t.nn.functional.scaled_dot_product_attention(*inputs, **keywords)
        if not output.any():
            return output
        return with_gradients(t, output, [*inputs, keywords.get("attn_mask")]), t.rand(1)

    assert_agrees(torch, program, tolerance=2e-4 if "40" in options else None)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_attention_keeps_the_layout_of_transposed_heads(torch, dtype):
    def program(t):
        x = t.rand(2, 5, 24).to(getattr(t, dtype)).requires_grad_()
        heads = [part.view(2, 5, 2, 4).transpose(1, 2) for part in x.split(8, 2)]
        output = t.nn.functional.scaled_dot_product_attention(*heads, is_causal=True)
        return with_gradients(t, output.transpose(1, 2).view(2, 5, 8), [x])

    assert_agrees(torch, program)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("keys", [3, 7])
def test_derivatives_across_tiles(monkeypatch, causal, keys):
    monkeypatch.setattr(kernels, "TILE_QUERIES", 2 if causal else 1)
    monkeypatch.setattr(kernels, "TILE_SCORES", 1)
    inputs = [minitorch.randn(2, length, 1).double().requires_grad_() for length in (5, keys, keys)]
    mask = minitorch.arange(5)[:, None] != 1

    def attend(*inputs):
        return F.scaled_dot_product_attention(*inputs, mask, is_causal=causal)

    assert not attend(*inputs)[:, 1].any()
    assert gradcheck(attend, inputs) and gradgradcheck(attend, inputs)


def test_equal_scores_under_a_causal_mask_give_running_means(device):
    values = minitorch.randn(3, 70, 2, device=device)
    output = F.scaled_dot_product_attention(values * 0, values, values, is_causal=True)
    assert_same(output, values.cumsum(1) / minitorch.arange(1, 71, device=device)[:, None])


PADDING = "t.arange(5) >= t.tensor([[5], [2], [3]])"
MULTIHEAD = [
    ({}, "dict()"),
    ({"bias": False, "dropout": 0.3}, "dict(average_attn_weights=False)"),
    ({"batch_first": True, "dropout": 0.3}, f"dict(key_padding_mask={PADDING})"),
    ({"kdim": 3, "vdim": 7}, "dict(attn_mask=t.randn(6, 4, 5))"),
    ({"add_bias_kv": True, "add_zero_attn": True}, f"dict(attn_mask=t.eye(4, 5) > 0, key_padding_mask={PADDING})"),
    ({"batch_first": True}, "dict(attn_mask=t.ones(4, 5).triu(1) > 0, is_causal=True)"),
    ({}, f"dict(attn_mask=t.ones(4, 5).triu(1) > 0, is_causal=True, key_padding_mask={PADDING})"),
]


@pytest.mark.parametrize(("settings", "options"), MULTIHEAD, ids=str)
@pytest.mark.parametrize("need_weights", [False, True])
def test_multihead_attention_agrees_with_pytorch(torch, settings, options, need_weights):
    def program(t):
        layer = t.nn.MultiheadAttention(8, 2, **settings)
        shapes = [(4, 8), (5, layer.kdim), (5, layer.vdim)]
        inputs = [
            t.randn((3, n, size) if layer.batch_first else (n, 3, size), requires_grad=True) for n, size in shapes
        ]
        results = layer(*inputs, need_weights=need_weights, **eval(options, {"t": t}))
        found = with_gradients(t, results, [*inputs, *layer.parameters()])
        unbatched = layer.eval()(*(t.randn(shape) for shape in shapes), t.arange(5) > 2, need_weights)
        return found, unbatched, results[0].stride(), repr(layer), layer.state_dict()

    assert_agrees(torch, program)


def test_static_keys_and_values_agree_with_pytorch(torch):
    def program(t):
        x, static = t.randn(4, 3, 8), {"static_k": t.randn(6, 5, 4), "static_v": t.randn(6, 5, 4)}
        weights = t.randn(24, 8), t.randn(24), None, None, True, 0.0, t.randn(8, 8), None
        return t.nn.functional.multi_head_attention_forward(x, x, x, 8, 2, *weights, **static)

    assert_agrees(torch, program)


def test_is_causal_needs_no_mask():
    layer, x = nn.MultiheadAttention(4, 2), minitorch.randn(5, 3, 4)
    expected = layer(x, x, x, attn_mask=nn.Transformer.generate_square_subsequent_mask(5))
    assert_same(layer(x, x, x, is_causal=True), expected)
    assert_same(layer(x, x, x, is_causal=True, need_weights=False)[0], expected[0])
    assert nn.Transformer.generate_square_subsequent_mask(2).tolist() == [[0, -math.inf], [0, 0]]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"batch_first": True},
        {"batch_first": True, "norm_first": True, "activation": "gelu", "bias": False, "layer_norm_eps": 0.1},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*(nested.tensor|mismatched)")
def test_transformers_agree_with_pytorch(torch, settings):
    def program(t):
        model = t.nn.Transformer(8, 2, 2, 2, 16, 0.2, **settings)
        source, target = (t.randn((3, n, 8) if model.batch_first else (n, 3, 8), requires_grad=True) for n in (5, 4))
        padding = eval(PADDING, {"t": t})
        masks = {"src_key_padding_mask": padding, "memory_key_padding_mask": padding}
        output = model(source, target, tgt_mask=model.generate_square_subsequent_mask(4), **masks)
        found = with_gradients(t, output, [source, target, *model.parameters()])
        unbatched = model(t.randn(5, 8), t.randn(4, 8))
        with t.no_grad():
            encoded = [model.eval().encoder(source, src_key_padding_mask=mask) for mask in (padding, padding.flip(1))]
        return found, unbatched, encoded, repr(model), model.state_dict()

    assert_agrees(torch, program, tolerance=1e-4)


@pytest.mark.parametrize(
    ("mistake", "error", "advice"),
    [
        ("attend(x, x[..., :3], x)", RuntimeError, "keys, size"),
        ("attend(x, x[:2], x[:2])", RuntimeError, "enable_gqa=True"),
        ("attend(x, x[:2], x[:2], enable_gqa=True)", RuntimeError, "divide"),
        ("attend(x, x, x.double())", RuntimeError, "same dtype"),
        ("attend(x, x, x, x[..., 0] > 0)", RuntimeError, "None, None"),
        ("attend(x, x, x, x[0, :, :5].long())", RuntimeError, r"\.bool\(\)"),
        ("nn.MultiheadAttention(8, 3)", AssertionError, "divide"),
        ("nn.MultiheadAttention(4, 2)(x, x, x)", AssertionError, "embed_dim=4"),
        ("nn.MultiheadAttention(8, 2)(x, x[:, :2], x[:, :2])", RuntimeError, "batch_first=True"),
        ("nn.MultiheadAttention(8, 2)(x, x, x, x[..., 0] > 0)", AssertionError, "batch_first=True"),
        ("nn.MultiheadAttention(8, 2)(x, x, x, attn_mask=x[0, :, :5])", RuntimeError, "batch_first=True"),
        ("nn.Transformer(8, 2, 1, 1, 4)(x, x[:, :2])", RuntimeError, "batch_first=False"),
        ("nn.TransformerEncoderLayer(8, 2, activation='tanh')", RuntimeError, "a function"),
    ],
)
def test_errors_teach(mistake, error, advice):
    with pytest.raises(error, match=advice):
        eval(mistake, {"nn": nn, "attend": F.scaled_dot_product_attention, "x": minitorch.ones(3, 5, 8)})


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("dropout", [0.0, 0.1])
@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
@pytest.mark.parametrize(("length", "place"), [(5, 3), (100, 1), (100, 70)])
def test_a_bad_key_reaches_no_query_that_the_causal_mask_hides_it_from(length, place, bad, dropout, fast, device):
    minitorch.set_fast_kernels(fast)
    query, key, value = minitorch.rand(3, 2, 4, length, 16, device=device)
    outputs = []
    for number in (0.0, bad):
        minitorch.manual_seed(0)
        key[..., place, 0] = number
        outputs.append(F.scaled_dot_product_attention(query, key, value, dropout_p=dropout, is_causal=True))
    assert minitorch.equal(outputs[1][..., :place, :], outputs[0][..., :place, :])
    assert outputs[1][..., place:, :].isnan().all()
