import pytest

import minitorch
from minitorch import optim

from ..oracle import assert_agrees

LOSSES = {
    "valley": lambda x, y: (100 * (y - x * x) ** 2 + (1 - x) ** 2).sum(),
    "waves": lambda x, y: ((3 * x).sin() + 0.1 * x * x + (x * y).cos()).sum(),
    "kinked": lambda x, y: ((x - 30).abs() + (y * y + 1).sqrt()).sum(),
    "complex": lambda x, y: (abs(x * y - 1j) ** 2).sum(),
}


def problem(m, name="valley", device="cpu", **options):
    dtype = m.complex128 if name == "complex" else m.float64
    x, y, unused = (m.tensor(v, dtype=dtype, device=device, requires_grad=True) for v in ([-1.2, 0.4], 0.7, [1.0]))
    optimizer, seen = m.optim.LBFGS([x, y, unused], **options), []

    def closure():
        optimizer.zero_grad()
        loss = LOSSES[name](x, y)
        loss.backward()
        seen.append(loss.item())
        return loss

    return optimizer, closure, seen


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize(
    "options",
    [
        {"lr": 0.003, "max_iter": 5, "history_size": 3},
        {"lr": 0.1, "max_iter": 1},
        {"line_search_fn": "strong_wolfe", "max_iter": 4, "max_eval": 50},
        {"line_search_fn": "strong_wolfe", "max_iter": 3, "lr": 20},
        {"line_search_fn": "strong_wolfe", "max_iter": 3, "lr": 1e-3},
    ],
)
def test_every_evaluation(torch, name, options):
    def program(m):
        optimizer, closure, seen = problem(m, name, **options)
        return [optimizer.step(closure) for _ in range(3)], seen, optimizer.param_groups[0]["params"]

    assert_agrees(torch, program, 1e-5)


def test_it_converges_and_resumes_to_the_bit(device):
    (whole, closure, seen), (resumed, again, seen_again) = (
        problem(minitorch, device=device, line_search_fn="strong_wolfe", max_iter=10) for _ in range(2)
    )
    whole.step(closure)
    for new, old in zip(resumed.param_groups[0]["params"], whole.param_groups[0]["params"]):
        new.data = old.detach().clone()
    resumed.load_state_dict(whole.state_dict())
    seen.clear()
    for _ in range(10):
        whole.step(closure)
        resumed.step(again)
    assert seen == seen_again
    whole.step(closure)
    assert max(param.grad.abs().max() for param in whole.param_groups[0]["params"][:2]) < 1e-3


def test_errors():
    with pytest.raises(TypeError, match="closure"):
        problem(minitorch)[0].step()
    with pytest.raises(ValueError, match="only one"):
        optim.LBFGS([{"params": [minitorch.ones(1)]}, {"params": [minitorch.ones(1)]}])
