"""What every optimizer inherits: groups, hooks, loading, and being subclassed."""

import pytest

import minitorch
from minitorch import optim
from minitorch.optim import optimizer as module

from ..oracle import assert_agrees


def leaf(size=2):
    param = minitorch.ones(size, requires_grad=True)
    param.grad = minitorch.ones(size)
    return param


def test_a_subclass_written_for_pytorch(torch):
    def program(m):
        class Lion(m.optim.Optimizer):
            def __init__(self, params, lr=0.1):
                super().__init__(params, {"lr": lr})

            @m.no_grad()
            def step(self, closure=None):
                for group in self.param_groups:
                    for param in group["params"]:
                        state = self.state[param]
                        state["count"] = state.get("count", 0) + 1
                        state.setdefault("mean", m.zeros_like(param)).lerp_(param.grad, 0.5)
                        param.add_(state["mean"].sign(), alpha=-group["lr"])

        model = m.nn.Linear(2, 1)
        optimizer, calls = Lion(model.named_parameters()), []
        optimizer.register_step_post_hook(lambda _, args, kwargs: calls.append((len(args), kwargs)))
        for _ in range(3):
            optimizer.zero_grad(set_to_none=False)
            model(m.ones(2)).square().sum().backward()
            optimizer.step(closure=None)
            optimizer.load_state_dict(optimizer.state_dict())
        return model.weight, model.bias.grad, optimizer.state_dict(), repr(optimizer), calls

    assert_agrees(torch, program)


def test_hooks_run_once_and_in_order():
    class Logged(optim.SGD):
        def step(self, closure=None):
            calls.append("step")
            return super().step(closure)

    calls, optimizer = [], Logged([leaf()])
    with (
        module.register_optimizer_step_pre_hook(lambda *_: calls.append("global before")),
        module.register_optimizer_step_post_hook(lambda *_: calls.append("global after")),
        optimizer.register_step_pre_hook(lambda _, args, kwargs: (args, {"closure": lambda: 7})),
        optimizer.register_step_post_hook(lambda *_: calls.append("after")),
    ):
        assert optimizer.step() == 7
    optimizer.step()
    assert calls == ["global before", "step", "after", "global after", "step"]


def test_state_dict_hooks():
    optimizer = optim.SGD([leaf()], lr=1)
    optimizer.register_state_dict_post_hook(lambda _, saved: {"inner": saved})
    optimizer.register_state_dict_post_hook(lambda _, saved: saved["param_groups"][0].update(lr=2), prepend=True)
    optimizer.register_load_state_dict_pre_hook(lambda _, saved: saved["inner"])
    optimizer.load_state_dict(optimizer.state_dict())
    assert optimizer.param_groups[0]["lr"] == 2


@pytest.mark.parametrize(
    ("kind", "sizes", "words"),
    [(optim.Adam, [2], "sizes"), (optim.Adam, [2, 3], "shape"), (optim.SGD, [2, 2], "another kind")],
)
def test_a_failed_load_changes_nothing(kind, sizes, words):
    optimizer, other = optim.Adam([leaf(), leaf()]), kind(map(leaf, sizes), lr=5)
    optimizer.step()
    other.step()
    other.step()
    before = repr(optimizer.state_dict())
    with pytest.raises(ValueError, match=words):
        optimizer.load_state_dict(other.state_dict())
    assert repr(optimizer.state_dict()) == before


def test_an_old_checkpoint_loads():
    state = {"step": 3, "exp_avg": minitorch.zeros(2).double(), "exp_avg_sq": minitorch.zeros(2)}
    group = {"lr": 0.1, "betas": (0.9, 0.99), "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "params": [140]}
    optimizer = optim.AdamW([param := leaf()])
    optimizer.load_state_dict({"state": {140: state}, "param_groups": [group]})
    optimizer.step()
    assert (optimizer.state[param]["step"].item(), optimizer.state[param]["exp_avg"].dtype) == (4, minitorch.float32)


def test_a_step_invalidates_what_backward_saved():
    loss = ((param := leaf()) ** 2).sum()
    optim.SGD([param]).step()
    with pytest.raises(RuntimeError, match="place"):
        loss.backward()


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda: optim.SGD(leaf()), TypeError, "list of tensors"),
        (lambda: optim.SGD(minitorch.nn.Linear(1, 1)), TypeError, "parameters"),
        (lambda: optim.SGD(minitorch.nn.Linear(1, 1).parameters), TypeError, "Call it"),
        (lambda: optim.SGD([]), ValueError, "empty"),
        (lambda: optim.SGD([leaf() * 2]), ValueError, "not a leaf"),
        (lambda: optim.SGD([{"params": {leaf()}}]), TypeError, "not a set"),
        (lambda: optim.SGD([{"params": (p := leaf())}, {"params": p}]), ValueError, "more than one"),
        (lambda: optim.SGD([leaf()], nesterov=True), ValueError, "momentum"),
        (lambda: optim.Adam([leaf()], lr=-1), ValueError, "lr must not"),
        (lambda: optim.Adam([leaf()], lr=minitorch.ones(2)), ValueError, "one element"),
        (lambda: optim.Adam([leaf()], betas=(0.9, 1)), ValueError, "betas"),
        (lambda: optim.Adam([leaf()], differentiable=True), NotImplementedError, "differentiable"),
        (lambda: optim.SparseAdam([leaf()]).step(), RuntimeError, "only sparse"),
        (lambda: optim.Optimizer([leaf()], {"lr": module.required}), ValueError, "no default for lr"),
    ],
)
def test_errors(action, error, words):
    with pytest.raises(error, match=words):
        action()
