"""An error's hint names the remedy that works."""

import pytest

import minitorch
from minitorch import nn
from minitorch.backend import spelling


@pytest.mark.parametrize("after", [nn.Linear(4, 2), nn.Flatten(), nn.GRU(4, 4)], ids=repr)
def test_a_tuple_in_a_sequential(after):
    with pytest.raises((TypeError, AttributeError), match=r"LSTM before it returns a tuple.*output, _ =") as caught:
        nn.ModuleDict({"body": nn.Sequential(nn.LSTM(3, 4), after)}).body(minitorch.ones(2, 3))
    assert "tensor(...)" not in str(caught.value)


@pytest.mark.parametrize(
    ("layer", "shape", "order"),
    [
        (nn.Conv2d(3, 4, 3), (2, 8, 8, 3), (0, 3, 1, 2)),
        (nn.Conv2d(3, 4, 3), (8, 8, 3), (2, 0, 1)),
        (nn.Conv1d(3, 4, 3), (2, 8, 3), (0, 2, 1)),
        (nn.BatchNorm2d(3), (2, 8, 8, 3), (0, 3, 1, 2)),
    ],
)
def test_channels_last(layer, shape, order):
    with pytest.raises(RuntimeError) as caught:
        layer(minitorch.ones(shape))
    assert f".permute{order}" in str(caught.value)
    layer(minitorch.ones(shape).permute(order))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: minitorch.exp([1.0]),
        lambda: minitorch.cat([[1.0]]),
        lambda: minitorch.ones(2, dtype="float"),
        lambda: minitorch.ones(2, requires_grad=True).add_(1),
        lambda: minitorch.tensor([minitorch.ones(2)] * 2),
        lambda: nn.Parameter([1.0]),
    ],
)
def test_under_the_alias_hints_say_torch(mistake, monkeypatch):
    monkeypatch.setattr(spelling, "prefix", "torch.")
    with pytest.raises((TypeError, ValueError, RuntimeError), match=r"[ `]torch\.") as caught:
        mistake()
    assert "minitorch." not in str(caught.value)
