"""Factories, conversions, the old constructors and what a tensor says about itself."""

import threading

import numpy as np
import pytest

import minitorch

from ..one_liners import assert_fails_alike, assert_prints_alike, each


@each("""
    t.tensor([[True, 2], [3, 4.5]]), t.tensor([]), t.tensor(range(3)), t.tensor([1j, 2])
    t.tensor([np.float64(1), 2.0]), t.tensor([np.int32(1), np.int32(2)]), t.tensor([np.ones(2), np.zeros(2)])
    t.tensor([[t.tensor(1), 2.5]]), t.tensor([-1, 3], dtype=t.uint8), t.tensor([1e40]), t.tensor(bytearray(b"ab"))
    t.zeros(0), t.zeros(0, 2).long(), t.zeros(0).bool(), t.zeros(0).cfloat(), t.ones(1).cdouble(), t.ones(()).half()
    t.ones(2, requires_grad=True), t.ones(2, dtype=t.float64, requires_grad=True) * 2, t.arange(2000.0).view(40, 50)
    t.ones(2, requires_grad=True).double(), t.ones(2, requires_grad=True).long()
    t.arange(0.5, 4, dtype=t.long), t.arange(0, 2.5, dtype=t.int32), t.arange(5, 0, -2), t.arange(t.tensor(3))
    t.linspace(0.5, 9.9, 4, dtype=t.long), t.linspace(0, 1, 1), t.linspace(0, 1, 0), t.linspace(0, 1j, 3)
    t.linspace(-5, 5, 101).tolist(), t.linspace(t.tensor(0.0), 1, steps=3), t.logspace(0, 3, 4, dtype=t.long)
    t.full((2,), True), t.full((), t.tensor(2.5)), t.full((1,), -1, dtype=t.uint8), t.full_like(t.arange(2), 2.7)
    t.zeros(2, layout=t.strided, pin_memory=False), t.ones(2, out=t.zeros(0).long()), t.rand(2, out=t.zeros(2).double())
    t.zeros_like(t.ones(2, 3).t()).stride(), t.ones_like(t.ones(2, 3).t(), memory_format=t.contiguous_format).stride()
    t.empty(2, 3, 4, 5, memory_format=t.channels_last).stride(), t.zeros_like(t.ones(3).expand(2, 3)).stride()
    t.ones(2, 3, 4, 5).to(memory_format=t.channels_last).is_contiguous(memory_format=t.channels_last)
    t.ones(2, 3)[:, None].stride(), t.ones(0, 3).stride(), t.ones(2, 3).stride(-2), t.ones(4, 3)[1:, 2].storage_offset()
    t.finfo(), t.finfo(t.float16), t.finfo(t.complex128).bits, t.iinfo(t.int64).max, t.iinfo(t.uint8), t.pi, t.e
    t.float32.to_complex(), t.complex128.to_real(), t.channels_last, t.ones(1).layout, t.ones(3).nbytes
    t.Size([t.tensor(2), np.int64(3)]), (1,) + t.Size([2]), t.Size([2]) * 2, t.ones(2, 3).shape[1:]
    t.Tensor(), t.Tensor([1, 2]), t.Tensor(np.arange(2)), t.Tensor(t.arange(2)), t.Tensor(data=[1], device="cpu")
    t.Tensor(2, 3).shape, t.Tensor(t.Size([2, 3])).shape, t.Tensor((2, 3)), t.Tensor(t.ones(1, requires_grad=True))
    t.LongTensor([1.7]), t.ByteTensor(2).shape, t.DoubleTensor(np.arange(2)), t.BoolTensor([0, 2]), t.FloatTensor
    [isinstance(x, t.LongTensor) for x in (t.arange(2), t.ones(2), 3)], t.ones(1).type(), t.ones(1).new(2, 1).shape
    t.ones(1).type(t.IntTensor), t.ones(1).type("torch.DoubleTensor"), t.ones(1).type(t.bool)
    t.arange(2).type(t.Tensor)
    float(t.ones(1, 1)), int(t.tensor(2.7)), complex(t.tensor(1j)), float(t.tensor(1 + 0j)), "abc"[t.tensor(1)]
    f"{t.tensor(0.1)} {t.ones((), requires_grad=True):.2f} {t.tensor(3):03d} {t.ones(2)}", "%.1f" % t.tensor(2.0)
    2 in t.arange(3), 2.5 in t.arange(3), t.ones(2) in t.ones(3, 2), reversed(t.eye(2)), reversed(t.tensor(1))
""")
def test_prints_as_in_pytorch(torch, line):
    assert_prints_alike(torch, line)


@each("""
    t.tensor([[1], [1, 2]])
    t.tensor([1, [2]])
    t.tensor([[1], 2])
    t.tensor(None)
    t.tensor(b"ab")
    t.tensor([2**63])
    t.tensor([300], dtype=t.uint8)
    t.tensor([1j], dtype=t.float32)
    t.tensor([t.ones(2), t.ones(2)])
    t.zeros(-1)
    t.zeros(2.5)
    t.zeros()
    t.zeros(2, colour="red")
    t.zeros(2, dtype=t.int64, out=t.ones(2))
    t.full((1,), 1e40)
    t.full((2,), [1, 2])
    t.eye(-1)
    t.arange(0, 5, -1)
    t.linspace(0, 1, -1)
    t.linspace(0, 1, 2.5)
    t.empty(2, 3, memory_format=t.channels_last)
    t.from_numpy(np.arange(3)[::-1])
    t.finfo(t.int8)
    t.iinfo(t.bool)
    t.Tensor(2.0)
    t.Tensor([1], requires_grad=True)
    t.FloatTensor(t.arange(2))
    t.FloatTensor([1], device="cuda")
    t.ones(1).type("Float")
    t.ones(1).cuda("cpu")
    float(t.ones(2))
    float(t.tensor(1j))
    f"{t.ones(1):.2f}"
    "a" in t.ones(2)
""")
def test_fails_as_in_pytorch(torch, line):
    assert_fails_alike(torch, line)


def test_a_conversion_that_changes_nothing_is_the_tensor_itself(device):
    x = minitorch.ones(2, device=device)
    assert all(y is x for y in (x.float(), x.to(device), x.type_as(x), x.type(x.type()), minitorch.as_tensor(x)))
    assert x.to(copy=True).data_ptr() != x.data_ptr()


def test_factories_follow_the_default_device_and_from_numpy_does_not(device):
    with minitorch.device(device):
        made = [minitorch.zeros(1), minitorch.tensor([1]), minitorch.randn(1), minitorch.arange(1), minitorch.eye(1)]
        assert {x.device for x in made} == {minitorch.get_default_device()} == {minitorch.ones(1).to(device).device}
        assert minitorch.from_numpy(np.ones(1)).is_cpu


def test_a_device_block_holds_for_its_own_thread_until_it_ends():
    seen = []
    with minitorch.device("cuda:99"):
        with pytest.raises(RuntimeError):
            minitorch.zeros(1)
        other = threading.Thread(target=lambda: seen.append(minitorch.zeros(1)))
        other.start()
        other.join()
        seen += minitorch.zeros(1, device="cpu"), minitorch.FloatTensor(1), minitorch.zeros_like(seen[0])
    assert [x.is_cpu for x in (*seen, minitorch.zeros(1))] == [True] * 5


def test_the_default_tensor_type_decides_what_goes_unprinted():
    minitorch.set_default_tensor_type(minitorch.DoubleTensor)
    try:
        made = [minitorch.Tensor([1]), minitorch.tensor([1j]), minitorch.FloatTensor([1])]
        assert repr(made) == "[tensor([1.]), tensor([0.+1.j]), tensor([1.], dtype=minitorch.float32)]"
        assert made[0].dtype is minitorch.float64
    finally:
        minitorch.set_default_tensor_type("torch.FloatTensor")


def test_range_includes_its_end_and_warns():
    with pytest.warns(UserWarning, match="arange"):
        assert minitorch.range(1, 3).tolist() == [1.0, 2.0, 3.0]


@each("""
    t.tensor([1.004, 300.7], dtype=t.bfloat16), t.finfo(t.bfloat16), t.ones(2).bfloat16().type()
    t.rand(3, dtype=t.bfloat16), t.randn(20, dtype=t.bfloat16), t.randint(9, (3,), dtype=t.bfloat16)
    t.arange(3, dtype=t.bfloat16) * 0.3, t.eye(2, dtype=t.bfloat16) + t.ones(2).half(), t.BFloat16Tensor([0.1]).item()
    t.linspace(0, 1, 5, dtype=t.bfloat16), t.full((2,), 0.1, dtype=t.bfloat16), t.ones(2).bfloat16().cfloat()
    copy.deepcopy(t.arange(4).bfloat16()[1::2]), pickle.loads(pickle.dumps(t.ones(2).bfloat16()))
    t.autograd.grad(((x := t.ones(2, requires_grad=True)).bfloat16() * 0.1).sum(), x)
""")
def test_bfloat16_prints_as_in_pytorch(torch, line):
    pytest.importorskip("ml_dtypes")
    assert_prints_alike(torch, line)
