"""Loops shared among threads."""

import ctypes

import numpy as np
import pytest

import minitorch
from minitorch import nn

pytest.importorskip("numba")
threadpoolctl = pytest.importorskip("threadpoolctl")


class Mixture(nn.Module):
    """Every kernel that is chosen by size, at a size that is shared out."""

    def __init__(self):
        super().__init__()
        self.images = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.GELU(), nn.MaxPool2d(2))
        self.images.append(nn.Conv2d(16, 16, 7, padding=3, groups=16))
        self.lstm = nn.LSTM(64, 64, batch_first=True)
        self.tokens = nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 64))

    def forward(self, x):
        heads = self.tokens(self.lstm(self.images(x).view(-1, 64, 64))[0]).view(-1, 4, 64, 16)
        return nn.functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)


def test_no_result_depends_on_the_number_of_parts(monkeypatch):
    from minitorch.kernels.fast import threads

    lent, results = threads._THREADS, []
    with threadpoolctl.threadpool_limits(3):
        for count in (1, lent.value):
            monkeypatch.setattr(threads, "_THREADS", ctypes.c_int(count))
            minitorch.manual_seed(0)
            model = Mixture()
            output = model(minitorch.randn(19, 3, 32, 32))
            output.backward(minitorch.randn_like(output))
            results.append([output.detach().numpy(), *(param.grad.numpy() for param in model.parameters())])
    np.testing.assert_equal(*results)
    assert all(np.isfinite(each).all() and each.any() for each in results[0])
