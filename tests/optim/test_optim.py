"""Optimizers: their trajectories, and saving and resuming them."""

import copy
import pickle

import numpy as np
import pytest

import minitorch
from minitorch import optim

from ..oracle import assert_agrees, assert_same

DECAY = {"weight_decay": 0.1}
OPTIONS = {
    "SGD": [DECAY, {"momentum": 0.9, "dampening": 0.3}, {"momentum": 0.8, "nesterov": True, **DECAY}],
    "Adam": [
        {"fused": True},
        {"amsgrad": True, "betas": (0.5, 0.6), **DECAY},
        {"decoupled_weight_decay": True, **DECAY},
    ],
    "AdamW": [{"foreach": True}, {"amsgrad": True, "eps": 0.1, **DECAY}],
    "RMSprop": [DECAY, {"momentum": 0.5}, {"centered": True}, {"centered": True, "momentum": 0.5, **DECAY}],
    "Adagrad": [{"lr_decay": 0.1, "initial_accumulator_value": 0.5, **DECAY}],
    "Adadelta": [{"rho": 0.5, "eps": 0.01, **DECAY}],
    "Adamax": [{"betas": (0.5, 0.6), **DECAY}],
    "NAdam": [{"decoupled_weight_decay": True, **DECAY}, {"momentum_decay": 0.5, **DECAY}],
    "RAdam": [{"decoupled_weight_decay": True, **DECAY}, {"betas": (0.5, 0.9), **DECAY}],
    "Rprop": [{"etas": (0.3, 1.5), "step_sizes": (0.01, 0.1)}],
    "ASGD": [{"t0": 3, "lambd": 0.1, **DECAY}],
}
CASES = [(name, options) for name, listed in OPTIONS.items() for options in [{}, {"maximize": True}, *listed]]
RICHEST = [(name, listed[-1]) for name, listed in OPTIONS.items()]


def make(m, name, options, dtype="float32", device="cpu"):
    values = [np.linspace(-1, 2, 6).reshape(2, 3), np.array(0.5), np.ones(0), np.ones(2)]
    params = [m.tensor(x, device=device).to(getattr(m, dtype)).requires_grad_() for x in values]
    return getattr(m.optim, name)([{"params": params[:1], "lr": 0.05}, {"params": params[1:]}], **options)


def params_of(optimizer):
    return [param for group in optimizer.param_groups for param in group["params"]]


def train(m, optimizer, steps):
    """The last parameter never gets a gradient."""
    for step in steps:
        rng = np.random.default_rng(step)
        for param in params_of(optimizer)[:-1]:
            real, imaginary = rng.uniform(0.5, 2, (2, *param.shape)) * rng.choice([-1, 1], (2, *param.shape))
            noise = m.tensor(np.array(real + 1j * imaginary if param.is_complex() else real))
            param.grad = param.detach() * 0.1 + noise.to(param.device, param.dtype)
        optimizer.step()
    return params_of(optimizer), optimizer.state_dict()


def convert(m, value):
    """The tensors in a state dict as those of the framework `m`."""
    if isinstance(value, dict):
        return {key: convert(m, item) for key, item in value.items()}
    return m.tensor(value.numpy()) if hasattr(value, "numpy") else value


@pytest.mark.parametrize(("name", "options"), CASES)
def test_trajectory_and_state(torch, name, options):
    assert_agrees(torch, lambda m: train(m, make(m, name, options), range(12)))
    assert repr(make(minitorch, name, options)) == repr(make(torch, name, options))


@pytest.mark.parametrize("dtype", ["float64", "float16", "complex64"])
@pytest.mark.parametrize(("name", "options"), RICHEST)
def test_other_dtypes(torch, name, options, dtype):
    tolerance = {"float64": 1e-7, "float16": 3e-2}.get(dtype)
    assert_agrees(torch, lambda m: train(m, make(m, name, options, dtype), range(4)), tolerance)


@pytest.mark.parametrize(("name", "options"), RICHEST)
def test_state_dicts_pass_between_the_frameworks(torch, name, options):
    expected = train(torch, make(torch, name, options), range(8))[0]
    for first, second in [(minitorch, torch), (torch, minitorch)]:
        params, saved = train(first, make(first, name, options), range(4))
        resumed = make(second, name, {})
        for new, old in zip(params_of(resumed), params):
            new.data = convert(second, old.detach())
        resumed.load_state_dict(convert(second, saved))
        found = train(second, resumed, range(4, 8))[0]
        assert_same([convert(minitorch, param.detach()) for param in found], expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize(("name", "options"), RICHEST)
def test_a_resumed_run_is_the_same_to_the_bit(name, options, dtype, device):
    whole = make(minitorch, name, options, dtype, device)
    params, saved = train(minitorch, whole, range(4))
    resumed = make(minitorch, name, {}, dtype, device)
    for new, old in zip(params_of(resumed), params):
        new.data = old.detach().clone()
    resumed.load_state_dict(saved)
    runs = [whole, resumed, copy.deepcopy(whole), pickle.loads(pickle.dumps(whole))]
    ends = [[param.tolist() for param in train(minitorch, run, range(4, 8))[0]] for run in runs]
    assert ends[1:] == ends[:1] * 3


@pytest.mark.parametrize(
    ("name", "options"),
    [("SGD", {}), ("SGD", {"momentum": 0.9}), ("Adagrad", {"lr_decay": 0.1}), ("SparseAdam", {"maximize": True})],
)
def test_sparse_gradients(torch, name, options):
    def program(m):
        table = m.randn(6, 3, requires_grad=True)
        optimizer = getattr(m.optim, name)([table], lr=0.1, **options)
        for rows in ([0, 2, 2], [1], [2, 5, 0]):
            optimizer.zero_grad()
            m.nn.functional.embedding(m.tensor(rows), table, sparse=True).sin().sum().backward()
            optimizer.step()
        return table, {} if name == "SGD" else optimizer.state_dict()

    assert_agrees(torch, program)


@pytest.mark.parametrize("kind", [minitorch.tensor, np.float64])
@pytest.mark.parametrize("name", OPTIONS)
def test_a_rate_may_be_any_kind_of_number(name, kind):
    ends = [train(minitorch, make(minitorch, name, {"lr": lr}), range(3))[0][1].item() for lr in (0.25, kind(0.25))]
    assert ends[0] == ends[1]


@pytest.mark.parametrize(("name", "options"), [("SGD", {"momentum": 0.9}), ("Adam", {"betas": (0.9, 0.9)})])
def test_averages_never_turn_subnormal(name, options):
    param = minitorch.zeros(2, requires_grad=True)
    optimizer = getattr(optim, name)([param], **options)
    for step in range(1000):
        param.grad = minitorch.tensor([float(step == 0), 0.0])
        optimizer.step()
    sizes = np.concatenate([value.numpy().ravel() for value in optimizer.state[param].values()])
    assert ((sizes == 0) | (sizes > 1e-37)).all()
    assert param[1].item() == 0
