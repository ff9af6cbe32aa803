"""Fractional pooling, the adaptive softmax, and synchronized batch norm outside a job."""

import pytest

import minitorch
from minitorch import nn
from tests.oracle import assert_agrees, with_gradients


@pytest.mark.parametrize(
    ("dims", "shape", "options"),
    [
        (2, (2, 3, 11, 14), {"kernel_size": (2, 3), "output_size": (4, 7)}),
        (2, (3, 12, 9), {"kernel_size": 2, "output_ratio": 0.7}),
        (2, (1, 2, 5, 5), {"kernel_size": 3, "output_size": 1}),
        (3, (2, 2, 9, 12, 10), {"kernel_size": (2, 3, 2), "output_ratio": (0.5, 0.45, 0.7)}),
    ],
)
def test_fractional_pooling(torch, dims, shape, options):
    def program(framework):
        x = framework.randn(shape, requires_grad=True)
        layer = getattr(framework.nn, f"FractionalMaxPool{dims}d")(**options, return_indices=True)
        return repr(layer), with_gradients(framework, layer(x), x)

    assert_agrees(torch, program)


def test_fractional_pooling_refuses_impossible_sizes():
    with pytest.raises(ValueError, match="either"):
        nn.FractionalMaxPool2d(2)
    with pytest.raises(ValueError, match="between 0 and 1"):
        nn.FractionalMaxPool2d(2, output_ratio=1.5)
    with pytest.raises(RuntimeError, match="do not fit"):
        nn.FractionalMaxPool2d(2, 4)(minitorch.ones(1, 4, 4))


def test_adaptive_softmax(torch):
    def program(framework):
        layer = framework.nn.AdaptiveLogSoftmaxWithLoss(8, 12, [2, 5], 2.0, head_bias=True)
        x, target = framework.randn(12, 8) * 4, framework.randperm(12)
        trained = with_gradients(framework, layer(x, target), list(layer.parameters()))
        return repr(layer), trained, layer(x[0], target[0]), layer.log_prob(x), layer.predict(x)

    assert_agrees(torch, program)


def test_adaptive_softmax_refuses_bad_classes():
    with pytest.raises(ValueError, match="rising"):
        nn.AdaptiveLogSoftmaxWithLoss(8, 12, [5, 2])
    with pytest.raises(RuntimeError, match=r"\[0, 11\]"):
        nn.AdaptiveLogSoftmaxWithLoss(8, 12, [5])(minitorch.ones(1, 8), minitorch.tensor([12]))


def test_converted_batch_norm_keeps_its_tensors_and_results():
    model, x = nn.Sequential(nn.Sequential(nn.BatchNorm2d(2, bias=False))), minitorch.randn(3, 2, 2, 2)
    before, layer = model(x), model[0][0]
    twin = nn.SyncBatchNorm.convert_sync_batchnorm(model)[0][0]
    assert type(twin) is nn.SyncBatchNorm and twin.weight is layer.weight and twin.bias is None
    assert model(x).equal(before) and twin.num_batches_tracked.item() == 2
