import numpy as np
import pytest

import minitorch

from ..one_liners import assert_fails_alike, assert_prints_alike, each

Q = "t.quantize_per_tensor(t.tensor([[-1, 0.26], [2.5, 300]]), 0.1, 10, t.quint8)"


@each("""
    Q, Q[0, 0], Q[0, 1].item(), Q.t()[1], Q.reshape(4).q_scale(), Q.clone().q_zero_point(), Q[[1, 0]], Q.type()
    Q.is_quantized, Q.dtype, Q.qscheme(), Q.element_size(), Q.dequantize(), Q.int_repr()
    copy.deepcopy(Q[:, 1]), pickle.loads(pickle.dumps(Q))
    t.quantize_per_tensor(t.zeros(0), 0.1, 0, t.qint8), t.quantize_per_tensor(t.tensor(3e6), 0.5, -4, t.qint32)
    [t.quantize_per_tensor(t.arange(-20, 20) / 20, 0.1, 1, kind).int_repr() for kind in (t.qint8, t.qint32)]
""")
def test_prints_as_in_pytorch(torch, line):
    assert_prints_alike(torch, line.replace("Q", Q))


@each("""
    Q + Q
    Q * 2
    t.ones(2) + Q
    Q.float()
    Q.numpy()
    Q.tolist()
    Q.requires_grad_()
    t.ones(1).int_repr()
    t.quantize_per_tensor(t.ones(1).double(), 0.1, 0, t.qint8)
    t.quantize_per_tensor(t.ones(1), 0.1, 300, t.qint8)
    t.quantize_per_tensor(t.ones(1), 0.1, 0, t.int8)
""")
def test_fails_as_in_pytorch(torch, line):
    assert_fails_alike(torch, line.replace("Q", Q))


@pytest.mark.parametrize("kind", [minitorch.qint8, minitorch.quint8, minitorch.qint32])
def test_a_round_trip_errs_by_half_a_step_at_most(kind):
    x = minitorch.rand(500)
    error = minitorch.quantize_per_tensor(x, 0.01, 5, kind).dequantize() - x
    assert 0.004 < np.abs(error.numpy()).max() < 0.00501
