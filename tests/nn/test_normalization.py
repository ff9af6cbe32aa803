"""The normalization layers."""

import pytest

import minitorch
from minitorch import nn
from minitorch.nn import functional as F

from ..oracle import assert_agrees, assert_same

LAYERS = [
    ("BatchNorm1d(4)", (6, 4)),
    ("BatchNorm1d(4, momentum=None)", (3, 4, 9)),
    ("BatchNorm2d(4, eps=0.1, momentum=0.5)", (3, 4, 3, 3)),
    ("BatchNorm2d(4, affine=False)", (1, 4, 2, 3)),
    ("BatchNorm2d(4, bias=False)", (2, 4, 1, 3)),
    ("BatchNorm3d(2, track_running_stats=False)", (2, 2, 2, 3, 2)),
    ("InstanceNorm1d(3)", (3, 7)),
    ("InstanceNorm1d(3, momentum=None, track_running_stats=True)", (2, 3, 7)),
    ("InstanceNorm2d(3, affine=True, track_running_stats=True)", (2, 3, 3, 3)),
    ("InstanceNorm3d(2, affine=True, bias=False)", (2, 2, 2, 3)),
    ("LayerNorm(9)", (2, 3, 9)),
    ("LayerNorm(5, bias=False)", (5,)),
    ("LayerNorm([3, 4], eps=0.1)", (2, 3, 4)),
    ("LayerNorm(5, elementwise_affine=False)", (3, 5)),
    ("RMSNorm(9)", (2, 3, 9)),
    ("RMSNorm((2, 3), 0.1, False)", (2, 2, 3)),
    ("GroupNorm(2, 6)", (2, 6, 3, 3)),
    ("GroupNorm(1, 4, affine=False)", (3, 4)),
    ("GroupNorm(4, 4, bias=False)", (2, 4, 5)),
    ("LocalResponseNorm(3)", (2, 5, 3)),
    ("LocalResponseNorm(4, 0.5, 0.6, 2.0)", (2, 5, 2, 2)),
]


def make(framework, source, dtype):
    layer = eval(source, vars(framework.nn)).to(dtype)
    with framework.no_grad():
        for parameter in layer.parameters():
            parameter.add_(framework.rand(parameter.shape).to(dtype))
    return layer


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("float64", None), ("float16", 3e-2)])
@pytest.mark.parametrize(("source", "shape"), LAYERS, ids=str)
def test_training_then_evaluating_agrees_with_pytorch(source, shape, dtype, tolerance, torch):
    def program(framework):
        kind = getattr(framework, "float32" if "Local" in source else dtype)
        layer = make(framework, source, kind)
        seen = [repr(layer)]
        for training in (True, True, True, False):
            x = (2 * framework.randn(shape, dtype=framework.float64) + 1).to(kind).requires_grad_()
            y = layer.train(training)(x)
            gradients = framework.autograd.grad(
                y, [x, *layer.parameters()], framework.randn(shape, dtype=framework.float64).to(kind)
            )
            seen.append([y, gradients, {name: value.clone() for name, value in layer.state_dict().items()}])
        return seen

    assert_agrees(torch, program, 1e-4 if "Local" in source else tolerance)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("source", "shape"), LAYERS, ids=str)
def test_second_derivatives_of_a_strided_input_agree_with_pytorch(source, shape, training, torch):
    def program(framework):
        layer = make(framework, source, framework.float64).train(training)
        x = framework.randn(*shape, 2, dtype=framework.float64)[..., 0].requires_grad_()
        y = layer(x)
        (slope,) = framework.autograd.grad((y**3).sum(), x, create_graph=True)
        curvature = framework.autograd.grad(slope.sin().sum(), [x, *layer.parameters()])
        return y.grad_fn.name(), slope, curvature, dict(layer.state_dict())

    assert_agrees(torch, program)


@pytest.mark.parametrize(("source", "shape"), LAYERS, ids=str)
def test_gradients_match_finite_differences(source, shape, device):
    layer = make(minitorch, source, minitorch.float64).to(device)
    x = minitorch.randn(shape, dtype=minitorch.float64, device=device, requires_grad=True)
    assert minitorch.autograd.gradcheck(layer, (x,))


@pytest.mark.parametrize("source", ["BatchNorm1d(4)", "LayerNorm(4)", "RMSNorm(4)", "GroupNorm(2, 4)"])
def test_an_empty_batch_changes_nothing(source, device):
    layer = make(minitorch, source, minitorch.float32).to(device)
    x = minitorch.zeros(0, 4, device=device, requires_grad=True)
    layer(x).sum().backward()
    assert x.grad.shape == (0, 4)
    assert layer.weight.grad.tolist() == [0] * 4
    assert all(buffer.isfinite().all() for buffer in layer.buffers())


@pytest.mark.parametrize("shape", [(200_000, 2), (2, 2, 200_000), (64, 2, 784)])
def test_a_large_mean_and_a_large_batch_cost_little_accuracy(shape, device):
    x = minitorch.randn(shape, device=device) + 1000
    single, double = (F.batch_norm(each, None, None, training=True) for each in (x, x.double()))
    assert (single - double).abs().max() < 1e-3


@pytest.mark.parametrize("shape", [(4, 2, 100), (2, 6, 768), (64, 8, 100)])
@pytest.mark.parametrize("value", [1000.1, 12345.678])
def test_a_constant_far_from_zero_is_normalized_to_zero(shape, value):
    x = minitorch.full(shape, value)
    for found in (F.layer_norm(x, shape[-1:]), F.group_norm(x, 2), F.batch_norm(x, None, None, training=True)):
        assert found.abs().max() < 1e-4


def test_running_statistics_have_known_values_and_can_be_reset(device):
    layer = nn.BatchNorm1d(1, momentum=0.5, device=device)
    layer(minitorch.tensor([[1.0], [5.0]], device=device))
    assert [buffer.item() for buffer in layer.buffers()] == [1.5, 4.5, 1]
    layer.weight.data += 1
    layer.reset_parameters()
    assert [value.item() for value in layer.state_dict().values()] == [1, 0, 0, 1, 0]


def test_half_precision_may_have_float32_parameters(torch):
    def program(framework):
        x = framework.randn(5, 4).half()
        return framework.nn.BatchNorm1d(4)(x), framework.nn.LayerNorm(4)(x)

    assert_agrees(torch, program)


@pytest.mark.parametrize("kind", [nn.LayerNorm, nn.RMSNorm])
def test_ragged_inputs_keep_their_rows(kind):
    values, layer = minitorch.randn(5, 3), kind(3)
    found = layer(minitorch.ragged.RaggedTensor.from_row_lengths(values, [2, 0, 3]))
    assert found.row_lengths().tolist() == [2, 0, 3]
    assert_same(found.values, layer(values))


def test_top_level_spellings_agree_with_pytorch(torch):
    def program(framework):
        x, weight, bias = framework.randn(3, 4, 5), framework.randn(4), framework.randn(4)
        mean, variance = framework.zeros(4), framework.ones(4)
        return [
            framework.batch_norm(x, weight, bias, mean, variance, True, 0.1, 1e-5, False),
            framework.instance_norm(x, weight, bias, mean, variance, True, 0.1, 1e-5, False),
            mean,
            framework.layer_norm(x, [5]),
            framework.group_norm(x, 2),
            framework.rms_norm(x, [5]),
            framework.selu(x),
            framework.dropout(x, 0.5, train=True),
            framework.alpha_dropout(x, 0.5, True),
            framework.feature_dropout(x, 0.5, True),
            framework.feature_alpha_dropout(x, 0.5, True),
        ]

    assert_agrees(torch, program)


@pytest.mark.parametrize(
    "source",
    [
        "nn.BatchNorm2d(3)(x)",
        "nn.BatchNorm1d(2)(x)",
        "nn.BatchNorm1d(3)(x[:1, :, 0])",
        "nn.BatchNorm1d(3)(x.double())",
        "nn.BatchNorm1d(3, eps=0)(x)",
        "nn.InstanceNorm1d(3)(x[..., :1])",
        "nn.InstanceNorm1d(2, affine=True)(x)",
        "nn.InstanceNorm3d(3)(x)",
        "nn.LayerNorm(3)(x)",
        "nn.LayerNorm(4)(x.double())",
        "nn.GroupNorm(2, 3)",
        "nn.GroupNorm(2, 4)(x)",
        "nn.LocalResponseNorm(2)(x[0])",
        "F.group_norm(x, 2)",
        "F.layer_norm(x.long(), [4])",
        "F.layer_norm(x, [4], x[0])",
        "F.batch_norm(x, None, None)",
        "F.batch_norm(x, x[0, :, 0], None, training=True)",
        "F.batch_norm(x, x[0, :, 0].requires_grad_(), x[1, :, 0])",
    ],
)
def test_errors_have_pytorchs_class(source, torch):
    classes = []
    for framework in (minitorch, torch):
        with pytest.raises((RuntimeError, ValueError)) as caught:
            eval(source, {"nn": framework.nn, "F": framework.nn.functional, "x": framework.ones(2, 3, 4)})
        classes.append(caught.type)
    assert classes[0] is classes[1]


def test_a_refused_batch_leaves_the_statistics_alone():
    layer = nn.BatchNorm1d(2)
    with pytest.raises(ValueError, match="drop_last"):
        layer(minitorch.ones(1, 2))
    assert [buffer.tolist() for buffer in layer.buffers()] == [[0, 0], [1, 1], 0]
