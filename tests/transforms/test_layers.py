"""Layers, draws and writes under a trace: on other values they give what eager code gives, or refuse aloud."""

import pytest

import minitorch
from minitorch import nn
from minitorch.nn import functional as F
from minitorch.utils.checkpoint import checkpoint

from ..oracle import assert_same, flattened


def images():
    return minitorch.randn(3, 4, 6, 6, requires_grad=True)


def sequences():
    return minitorch.randn(5, 3, 4, requires_grad=True)


def ids():
    return minitorch.randint(7, (3, 5))


def written(x):
    y = x.clone()
    y[y > 1] = 0
    y[minitorch.arange(3), x[:, 0, :4, 0].argmax(1)] += 2
    return y


def reseeded(x):
    return x + minitorch.randn(x.shape, generator=minitorch.Generator().manual_seed(3))


LAYERS = {
    "batch norm": (lambda: nn.BatchNorm2d(4), images),
    "batch norm that averages": (lambda: nn.BatchNorm2d(4, momentum=None), images),
    "instance norm": (lambda: nn.InstanceNorm2d(4, affine=True, track_running_stats=True), images),
    "spectral norm": (lambda: nn.utils.spectral_norm(nn.Conv2d(4, 2, 3)), images),
    "parametrized": (lambda: nn.utils.parametrizations.spectral_norm(nn.Conv2d(4, 2, 3)), images),
    "dropout": (lambda: nn.Sequential(nn.Dropout(), nn.Dropout2d(), nn.AlphaDropout(), nn.RReLU()), images),
    "fractional pooling": (lambda: nn.FractionalMaxPool2d(2, 3), images),
    "upsampling": (lambda: nn.Sequential(nn.Upsample(9, mode="bilinear"), nn.AdaptiveAvgPool2d(4)), images),
    "lstm": (lambda: nn.LSTM(4, 6, 2, dropout=0.3, bidirectional=True), sequences),
    "transformer": (lambda: nn.TransformerEncoderLayer(4, 2, 8), sequences),
    "embedding": (lambda: nn.Embedding(7, 3, padding_idx=2, scale_grad_by_freq=True), ids),
    "mean of a bag": (lambda: nn.EmbeddingBag(7, 3), ids),
    "maximum of a bag": (lambda: nn.EmbeddingBag(7, 3, mode="max"), ids),
    "writes": (lambda: written, images),
    "gumbel softmax": (lambda: lambda x: F.gumbel_softmax(x, hard=True), sequences),
    "draws from tensors": (lambda: lambda x: minitorch.normal(x, x.abs()) + x.sigmoid().bernoulli(), sequences),
    "multinomial": (lambda: lambda x: x[0].gather(1, x[0].exp().multinomial(2)), sequences),
    "refills": (lambda: lambda x: x * minitorch.empty_like(x).exponential_() + x.detach().clone().normal_(), sequences),
    "a seed": (lambda: reseeded, sequences),
    "normal": (lambda: lambda x: minitorch.distributions.Normal(x, x.exp()).rsample(), sequences),
    "categorical": (
        lambda: lambda x: (d := minitorch.distributions.Categorical(logits=x)).log_prob(d.sample()),
        sequences,
    ),
    "beta": (lambda: lambda x: minitorch.distributions.Beta(x.exp(), 2).rsample(), sequences),
    "checkpoint": (lambda: lambda x: checkpoint(lambda y: F.dropout(y).sin(), x, use_reentrant=False), sequences),
}


@pytest.mark.parametrize("name", LAYERS)
def test_three_steps_are_as_eager_ones(name):
    make_layer, make_input = LAYERS[name]

    def run(prepare):
        minitorch.manual_seed(0)
        layer, calls = make_layer(), []
        parameters = list(layer.parameters()) if isinstance(layer, nn.Module) else []

        def step(x):
            calls.append(x)
            outputs = flattened(layer(x))
            loss = sum(output.sin().sum() for output in outputs)
            return outputs, minitorch.autograd.grad(loss, [x] * x.requires_grad + parameters)

        step = prepare(step, make_input())
        results = [step(make_input()) for _ in range(3)]
        return len(calls), [results, layer.state_dict() if parameters else {}, minitorch.rand(2)]

    calls, found = run(minitorch.jit.trace)
    assert calls == 1
    assert_same(found, run(lambda step, x: (step(x), step)[1])[1])


@pytest.mark.parametrize(
    ("function", "good", "bad", "error"),
    [
        (lambda x: F.embedding(x, minitorch.eye(3)), [0, 2], [0, 3], IndexError),
        (lambda x: minitorch.eye(3)[:, x], [0, 2], [0, 3], IndexError),
        (lambda x: F.cross_entropy(minitorch.ones(2, 3), x), [0, 2], [0, 3], IndexError),
        (lambda x: F.embedding_bag(minitorch.arange(3), minitorch.eye(3), x), [0, 2], [2, 0], RuntimeError),
        (lambda x: F.binary_cross_entropy(x, x), [0.5], [1.5], RuntimeError),
        (lambda x: minitorch.distributions.Normal(0, x).mean, [1.0], [-1.0], ValueError),
        (minitorch.poisson, [1.0], [-1.0], RuntimeError),
    ],
)
def test_checks_are_made_on_every_call(function, good, bad, error):
    traced = minitorch.jit.trace(function, minitorch.tensor(good))
    with pytest.raises(error):
        traced(minitorch.tensor(bad))


def test_a_sparse_gradient_is_refused():
    layer = nn.Embedding(7, 3, sparse=True)
    with pytest.raises(RuntimeError, match="sparse gradient"):
        minitorch.jit.trace(lambda x: layer(x).sum().backward(), ids())
