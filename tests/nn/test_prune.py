import pytest

import minitorch
from minitorch import nn
from minitorch.nn.utils import prune
from tests.oracle import assert_agrees, with_gradients

STEPS = {
    "l1_unstructured": {"amount": 0.3},
    "random_unstructured": {"amount": 5},
    "ln_structured": {"amount": 0.4, "n": 2, "dim": 0},
    "random_structured": {"amount": 1, "dim": -2},
    "identity": {},
}


@pytest.mark.parametrize("first", STEPS)
@pytest.mark.parametrize("second", list(STEPS)[:-1])
def test_pruning_twice_agrees_with_pytorch(torch, first, second):
    import torch.nn.utils.prune

    def program(framework):
        pruning, layer = framework.nn.utils.prune, framework.nn.Conv1d(4, 6, 2)
        for step in first, second:
            getattr(pruning, step)(layer, "weight", **STEPS[step])
        results = with_gradients(framework, layer(framework.randn(2, 4, 3)), list(layer.parameters()))
        state, was_pruned = dict(layer.state_dict()), pruning.is_pruned(layer)
        return results, state, was_pruned, dict(pruning.remove(layer, "weight").state_dict()), pruning.is_pruned(layer)

    assert_agrees(torch, program)


def test_global_pruning_takes_the_smallest_that_are_left_anywhere():
    small, large = nn.Linear(3, 1), nn.Linear(2, 1)
    small.weight.data, large.weight.data = minitorch.tensor([[1.0, -2, 9]]), minitorch.tensor([[8.0, 3]])
    prune.custom_from_mask(small, "weight", minitorch.tensor([[0, 1, 1]]))
    prune.global_unstructured([(small, "weight"), (large, "weight")], prune.L1Unstructured, amount=0.5)
    assert (small.weight.tolist(), large.weight.tolist()) == ([[0, 0, 9]], [[8, 0]])


@pytest.mark.parametrize("amount", [-1, 1.5, 7])
def test_a_refused_amount_changes_nothing(amount):
    layer = nn.Linear(3, 2)
    with pytest.raises(ValueError, match="amount"):
        prune.l1_unstructured(layer, "weight", amount)
    assert list(layer.state_dict()) == ["weight", "bias"]
