"""Tensors among other libraries, and through copies, pickles and subclasses."""

import copy
import pickle

import numpy as np
import pytest

import minitorch

from ..one_liners import assert_fails_alike, assert_prints_alike, each


class Tagged(minitorch.Tensor):
    def __init__(self, data, tag="none"):
        self.tag = tag


class Unit(minitorch.Tensor):
    def __new__(cls, data, unit):
        self = minitorch.Tensor._make_subclass(cls, data, True)
        self.unit = unit
        return self


class Doubled(minitorch.Tensor):
    def __new__(cls, data):
        return super().__new__(cls, [2 * value for value in data])


def unpickled(value):
    return pickle.loads(pickle.dumps(value))


@each("""
    np.sin(t.ones(2)), np.isnan(t.ones(2)), np.sqrt(t.tensor(4.0)), np.float64(2) * t.ones(1)
    np.array(t.arange(2), dtype=np.float32), np.array([t.tensor(1.0), t.tensor(2.0)]), np.arange(5)[t.tensor([3, 1])]
    t.asarray(np.arange(2), dtype=t.float32), t.asarray(bytearray(4)), t.asarray([1.0], requires_grad=True)
    pickle.loads(pickle.dumps(t.ones(2, requires_grad=True) * 2)), pickle.loads(pickle.dumps(t.ones(2, 3).t())).stride()
    pickle.loads(pickle.dumps([t.bool, t.qint8, t.Size([2]), t.device("cuda", 1), t.strided]))
    copy.deepcopy(t.arange(12).view(3, 4)[1:, ::2]), copy.deepcopy(t.ones(1).expand(3)).stride()
    copy.deepcopy(t.ones(0))
    (S := type("S", (t.Tensor,), {}))([[1], [2]]) + 1, t.zeros_like(S([1])), S([1]).new_ones(1), f"{S([1])[0]}"
    t.ones(1, requires_grad=True).as_subclass(type("S", (t.Tensor,), {}))
""")
def test_prints_as_in_pytorch(torch, line):
    assert_prints_alike(torch, line)


@each("""
    np.array(t.ones(1, requires_grad=True))
    np.from_dlpack(t.ones(1, requires_grad=True))
    t.asarray([1], copy=False)
    t.asarray(np.ones(1), dtype=t.int8, copy=False)
    t.frombuffer(bytearray(5), dtype=t.int16)
    copy.deepcopy(t.ones(1, requires_grad=True) * 2)
    t.from_dlpack(capsule := t.to_dlpack(t.ones(1))), t.from_dlpack(capsule)
""")
def test_fails_as_in_pytorch(torch, line):
    assert_fails_alike(torch, line)


@pytest.mark.parametrize("name", ["from_numpy", "as_tensor", "asarray", "from_dlpack", "Tensor"])
def test_an_array_is_shared(name):
    array = np.zeros(4, np.float32)
    getattr(minitorch, name)(array[::2]).fill_(1)
    assert array.tolist() == [1, 0, 1, 0]


def test_numpy_shares_a_tensor_unless_told_to_copy():
    x = minitorch.zeros(2)
    shared = [np.shares_memory(x.numpy(), read(x)) for read in (np.asarray, np.from_dlpack, np.array)]
    assert shared == [True, True, False]


def test_dlpack_shares_memory_with_pytorch_both_ways(torch):
    ours, theirs = minitorch.zeros(2, 3), torch.zeros(2, 3)
    torch.from_dlpack(ours.t())[0].add_(1)
    torch.from_dlpack(minitorch.to_dlpack(ours))[0].add_(2)
    minitorch.from_dlpack(theirs.t())[0].add_(1)
    minitorch.from_dlpack(torch.to_dlpack(theirs))[0].add_(2)
    assert ours.tolist() == theirs.tolist() == [[3, 2, 2], [1, 0, 0]]


def test_dlpack_round_trips_on_a_device(device):
    x = minitorch.arange(4, device=device)[1:]
    for back in (minitorch.from_dlpack(x), minitorch.from_dlpack(minitorch.to_dlpack(x))):
        assert (back.data_ptr(), back.device, back.tolist()) == (x.data_ptr(), x.device, [1, 2, 3])


def test_subclasses_may_have_their_own_constructors():
    tagged, unit = Tagged([1, 2], tag="a"), Unit(minitorch.ones(1), "m")
    assert (repr(tagged), tagged.tag, Tagged(minitorch.arange(2), "b").tag) == ("Tagged([1., 2.])", "a", "b")
    assert (repr(unit), unit.unit, unit.is_leaf) == ("Unit([1.], requires_grad=True)", "m", True)
    assert repr(Doubled([1]) + 1) == "Doubled([3.])"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, unpickled])
def test_a_duplicate_keeps_its_class_and_attributes_and_is_a_leaf_of_its_own(duplicate, device):
    x = Unit(minitorch.ones(2, device=device), ["m"])
    twin = duplicate(x)
    assert (type(twin), twin.unit, twin.device) == (Unit, ["m"], x.device)
    assert (twin.unit is x.unit) == (twin.data_ptr() == x.data_ptr()) == (duplicate is copy.copy)
    (twin * 3).sum().backward()
    assert (twin.grad.tolist(), x.grad) == ([3, 3], None)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, unpickled])
def test_a_duplicate_may_refer_to_itself_or_hold_strings(duplicate):
    x = minitorch.tensor(["a", "b", "c"])[::2]
    x.owner = x
    twin = duplicate(x)
    assert twin.owner is twin and twin.tolist() == ["a", "c"]


def test_deep_copies_made_together_share_memory_and_keep_gradients(device):
    x = minitorch.zeros(2, 3, device=device)
    x.grad = minitorch.ones_like(x)
    whole, column = copy.deepcopy([x, x[:, 1]])
    column += 1
    whole.grad += 1
    assert (whole.tolist(), whole.grad.sum().item()) == ([[0, 1, 0]] * 2, 12)
    assert (x.sum().item(), x.grad.sum().item()) == (0, 6)


def test_matplotlib_takes_tensors():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    x = minitorch.arange(4.0)
    assert axes.plot(x, x * x)[0].get_xydata().tolist() == [[0, 0], [1, 1], [2, 4], [3, 9]]
    assert axes.plot([x[1], x[3]])[0].get_xydata().tolist() == [[0, 1], [1, 3]]
    assert axes.scatter(x, -x, c=x).get_offsets()[3].tolist() == [3, -3]
    assert axes.imshow(x.view(2, 2)).get_array().tolist() == [[0, 1], [2, 3]]
    assert axes.hist(x, bins=2)[0].tolist() == [2, 2]
    assert [bar.get_height() for bar in axes.bar(x, x + 1)] == [1, 2, 3, 4]


def test_scikit_learn_takes_tensors():
    pytest.importorskip("sklearn")
    from sklearn import linear_model, metrics, model_selection

    x = minitorch.arange(8.0).view(8, 1)
    assert linear_model.LinearRegression().fit(x, 2 * x[:, 0]).coef_ == pytest.approx([2], rel=1e-4)
    assert metrics.accuracy_score(minitorch.tensor([0, 1, 1, 0]), minitorch.tensor([0, 1, 0, 0])) == 0.75
    train, test = model_selection.train_test_split(x, test_size=2, shuffle=False)
    assert (len(train), test.tolist()) == (6, [[6], [7]])
