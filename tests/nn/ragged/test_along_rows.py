"""Convolution, pooling, padding, normalization and recurrence along ragged rows."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitorch
from minitorch import nn, ragged
from minitorch.nn import functional as F

from ...oracle import assert_agrees
from .rows import LENGTHS, each, rows, with_gradients

CHANNELS = 4
FEW = settings(max_examples=12)


def along(t, layer, x):
    """PyTorch's 1-d layers take (channels, length). They refuse a row that is too short, which ours leave empty."""

    def on_row(row):
        try:
            found = layer(row.T[None]) if len(row) else None
        except RuntimeError as error:
            assert any(words in str(error) for words in ("Kernel size", "too small", "output size")), error
            found = None
        if found is None:
            return (row[:0], row[:0].long()) if getattr(layer, "return_indices", False) else row[:0]
        return [part[0].T for part in found] if isinstance(found, tuple) else found[0].T

    return each(t, layer if t is minitorch else on_row, x)


def assert_layer_agrees(torch, lengths, make):
    def program(t):
        layer, (x, values) = make(t.nn), rows(t, lengths, CHANNELS, dtype=t.float64)
        layer.double()  # in float32, some convolutions of very short rows crash PyTorch
        return with_gradients(t, along(t, layer, x), values, layer)

    assert_agrees(torch, program)


SIZES, STEPS, GROUPS = st.integers(1, 4), st.integers(1, 3), st.sampled_from([1, 2, 4])


@given(LENGTHS, SIZES, STEPS, st.integers(0, 4), STEPS, GROUPS, st.booleans())
def test_convolution(torch, lengths, size, stride, padding, dilation, groups, bias):
    assert_layer_agrees(
        torch, lengths, lambda nn: nn.Conv1d(CHANNELS, 8, size, stride, padding, dilation, groups, bias)
    )


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(LENGTHS, SIZES, STEPS, st.sampled_from(["same", "valid"]), st.sampled_from(["zeros", "replicate"]))
def test_named_padding(torch, lengths, size, dilation, padding, mode):
    assert_layer_agrees(
        torch, lengths, lambda nn: nn.Conv1d(CHANNELS, 3, size, 1, padding, dilation, padding_mode=mode)
    )


@given(LENGTHS, SIZES, STEPS, STEPS, GROUPS, st.data())
def test_transposed_convolution(torch, lengths, size, stride, dilation, groups, data):
    padding, extra = data.draw(st.integers(0, (size - 1) * dilation // 2)), data.draw(st.integers(0, stride - 1))
    settings = size, stride, padding, extra, groups, True, dilation
    assert_layer_agrees(torch, lengths, lambda nn: nn.ConvTranspose1d(CHANNELS, 8, *settings))


@given(LENGTHS, SIZES, STEPS, st.integers(1, 2), st.booleans(), st.data())
def test_max_pooling(torch, lengths, size, stride, dilation, ceil_mode, data):
    padding = data.draw(st.integers(0, size // 2 if dilation == 1 else 0))
    assert_layer_agrees(torch, lengths, lambda nn: nn.MaxPool1d(size, stride, padding, dilation, True, ceil_mode))


@given(LENGTHS, SIZES, STEPS, st.booleans(), st.booleans(), st.data())
def test_average_pooling(torch, lengths, size, stride, ceil_mode, count_include_pad, data):
    padding = data.draw(st.integers(0, size // 2))
    assert_layer_agrees(torch, lengths, lambda nn: nn.AvgPool1d(size, stride, padding, ceil_mode, count_include_pad))


@FEW
@given(LENGTHS)
@pytest.mark.parametrize(
    "layer",
    [
        "LPPool1d(2, 3, 2, ceil_mode=True)",
        "Conv1d(4, 3, 3, padding=1, padding_mode='circular')",
        "ReplicationPad1d((3, 1))",
        "CircularPad1d(1)",
        "PReLU(4)",
    ],
)
def test_other_layers(torch, layer, lengths):
    assert_layer_agrees(torch, [*lengths, 2], lambda nn: eval(layer, vars(nn)))


@FEW
@given(LENGTHS, st.integers(1, 5))
@pytest.mark.parametrize("kind", ["Avg", "Max"])
def test_adaptive_pooling_is_dense_with_zeros_for_an_empty_row(torch, kind, lengths, count):
    def program(t):
        layer, (x, values) = getattr(t.nn, f"Adaptive{kind}Pool1d")(count), rows(t, lengths, CHANNELS)
        if t is minitorch:
            return with_gradients(t, [layer(x)], values)
        pooled = [layer(row.T).T if len(row) else t.zeros(count, CHANNELS) for row in x]
        return with_gradients(t, [t.stack(pooled)], values)

    assert_agrees(torch, program)


@given(LENGTHS, st.sampled_from([1, 2, 6]))
def test_group_norm(torch, lengths, groups):
    def program(t):
        x, values = rows(t, lengths, 6, dtype=t.float64)
        weight, bias = (t.rand(6, dtype=t.float64, requires_grad=True) for _ in range(2))
        return with_gradients(t, along(t, lambda x: t.group_norm(x, groups, weight, bias), x), values, weight, bias)

    assert_agrees(torch, program)


@FEW
@given(LENGTHS)
def test_instance_norm(torch, lengths):
    lengths = [length + 2 * (length > 0) for length in lengths]  # PyTorch refuses a single value
    assert_layer_agrees(torch, lengths, lambda nn: nn.InstanceNorm1d(CHANNELS, 1e-2, affine=True))


@FEW
@given(LENGTHS)
def test_batch_norm_takes_its_statistics_over_all_values(torch, lengths):
    def program(t):
        layer, (x, values) = t.nn.BatchNorm1d(CHANNELS), rows(t, [*lengths, 3], CHANNELS)
        run = (lambda: layer(x).values) if t is minitorch else (lambda: layer(values))
        trained, _, evaluated = run(), layer.eval(), run()
        return with_gradients(t, [trained, evaluated], values, layer), layer.running_mean, layer.running_var

    assert_agrees(torch, program)


@given(LENGTHS, st.tuples(*[st.integers(0, 3)] * 4), st.sampled_from([(), (3,)]))
def test_constant_padding(torch, lengths, margins, inner):
    def program(t):
        x, values = rows(t, lengths, *inner)
        return with_gradients(
            t, each(t, lambda x: t.nn.functional.pad(x, margins[: 2 + 2 * len(inner)], value=7), x), values
        )

    assert_agrees(torch, program)


@given(LENGTHS, st.integers(-1, 3), st.integers(-1, 3), st.sampled_from(["constant", "reflect", "replicate"]))
def test_the_modes_of_padding(torch, lengths, before, after, mode):
    def program(t):
        x, values = rows(t, [length + 4 for length in lengths])
        batch = x if t is minitorch else [row[None] for row in x]
        return with_gradients(t, each(t, lambda x: t.nn.functional.pad(x, (before, after), mode), batch), values)

    assert_agrees(torch, program)


@FEW
@given(LENGTHS, st.booleans())
@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM"])
def test_recurrence(torch, kind, lengths, batch_first):
    def program(t):
        layer = getattr(t.nn, kind)(CHANNELS, 32, 2, batch_first=batch_first, bidirectional=True)
        x, values = rows(t, [3 * length for length in lengths], CHANNELS)
        return with_gradients(t, each(t, lambda x: layer(x)[0] if len(x) else x, x), values, layer)

    assert_agrees(torch, program)


def test_the_channels_may_come_first_as_in_pytorch(device):
    x = minitorch.RaggedTensor.from_row_lengths(minitorch.randn(9, 4), [5, 0, 4]).to(device)
    for layer in (nn.Conv1d(4, 2, 3, padding=1, padding_mode="reflect"), nn.MaxPool1d(2), nn.GroupNorm(2, 4)):
        layer.to(device)
        minitorch.testing.assert_close(layer(x.transpose(1, 2)).transpose(1, 2), layer(x))


def test_nested_rows_are_convolved_apart(device):
    sentences = minitorch.RaggedTensor.from_row_lengths(minitorch.randn(9, 4), [5, 0, 4]).to(device)
    layer = nn.Conv1d(4, 2, 3).to(device)
    found = layer(minitorch.RaggedTensor.from_row_lengths(sentences, [1, 2]))
    assert found.shape == (2, None, None, 2) and minitorch.equal(found.values, layer(sentences))


def test_lazy_layers_find_the_channels():
    x = minitorch.RaggedTensor.from_row_lengths(minitorch.randn(9, 4), [5, 0, 4])
    model = nn.Sequential(nn.LazyConv1d(3, 2), nn.LazyBatchNorm1d(), nn.LazyLinear(2))
    assert model(x).shape == (3, None, 2) and (model[0].in_channels, model[1].num_features) == (4, 3)


def test_dropout_of_channels_is_the_same_along_a_row(device):
    x = minitorch.RaggedTensor.from_row_lengths(minitorch.ones(7, 50), [3, 0, 4]).to(device)
    first, _, last = nn.Dropout1d()(x)
    assert (first == first[0]).all() and (last == last[0]).all() and (first[0] != last[0]).any()
    assert set(first.unique().tolist()) == {0, 2}


def test_a_bad_value_stays_in_its_row(device):
    x = ragged.constant([[[1.0]] * 2, [[float("nan")]], [[2.0]] * 3], ragged_rank=1).to(device)
    for layer in (nn.Conv1d(1, 1, 5, padding=2), nn.AvgPool1d(3, 1, 1), nn.MaxPool1d(3, 1, 1), nn.GroupNorm(1, 1)):
        assert layer.to(device)(x).isnan().any((1, 2)).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        ("nn.Conv1d(3, 2, 1)(x)", RuntimeError, r"expects 3 input channels, but got 4.*\(batch, None, channels\)"),
        ("nn.Conv1d(1, 2, 1)(x[..., 0])", ValueError, r"unsqueeze\(-1\)"),
        ("nn.BatchNorm1d(1)(x[..., 0])", ValueError, r"unsqueeze\(-1\)"),
        ("nn.GroupNorm(3, 6)(x)", RuntimeError, "got 4 channels"),
        ("nn.ReflectionPad1d(1)(x)", RuntimeError, "Row 2 has length 1"),
        ("F.pad(x, (0, 0, 0, 0, 1, 0))", ValueError, r"cat\(\)"),
        ("nn.InstanceNorm1d(4, track_running_stats=True)(x)", NotImplementedError, "track_running_stats=False"),
        ("nn.ConvTranspose1d(4, 1, 2)(x, [5])", TypeError, "output_padding"),
        ("nn.Conv2d(3, 2, 1)(x)", TypeError, r"\.values or ragged\.map_flat_values"),
    ],
)
def test_mistakes(mistake, error, words):
    x = minitorch.RaggedTensor.from_row_lengths(minitorch.ones(4, 4), [3, 0, 1])
    with pytest.raises(error, match=words):
        eval(mistake, {"nn": nn, "F": F, "x": x})
