"""A traced training step leaves everything as eager steps do."""

import contextlib
import copy

import pytest

import minitorch
from benchmarks import workloads
from minitorch import nn, optim

from ..oracle import assert_same


@contextlib.contextmanager
def modules_and_optimizers():
    """Collects those that are used inside the block."""
    found = {}
    with (
        nn.modules.module.register_module_forward_pre_hook(lambda module, _: found.update({module: None})),
        optim.optimizer.register_optimizer_step_pre_hook(lambda optimizer, *_: found.update({optimizer: None})),
    ):
        yield found


@pytest.mark.parametrize("workload", workloads.DENSE, ids=lambda each: each.__name__)
def test_twenty_steps_of_each_workload(workload):
    def train(prepare):
        minitorch.manual_seed(0)
        step, batches = workload(minitorch)
        with modules_and_optimizers() as used:
            step = prepare(step, batches[0])
        with modules_and_optimizers() as used_later:
            losses = [step(*batches[number % len(batches)]) for number in range(1, 21)]
        return bool(used_later), [losses, [each.state_dict() for each in used], minitorch.get_rng_state()]

    ran_python, found = train(minitorch.jit.trace)
    _, expected = train(lambda step, batch: (step(*batch), step)[1])
    assert not ran_python
    assert_same(found, expected, tolerance=1e-6)


OPTIMIZERS = {
    "SGD": {"momentum": 0.9, "dampening": 0.5, "weight_decay": 0.1},
    "Adam": {"amsgrad": True, "weight_decay": 0.1},
    "AdamW": {"maximize": True},
    "Adadelta": {},
    "Adagrad": {"lr_decay": 0.1, "weight_decay": 0.1},
    "Adamax": {},
    "ASGD": {"t0": 2},
    "NAdam": {},
    "RAdam": {},
    "RMSprop": {"weight_decay": 0.1},
    "Rprop": {},
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_traced_step_follows_the_scheduler_and_a_loaded_state(name, device):
    def train(prepare):
        minitorch.manual_seed(0)
        model = nn.Sequential(nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4), nn.Dropout(0.2), nn.Linear(4, 1))
        optimizer = getattr(optim, name)(model.to(device).parameters(), lr=0.05, **OPTIMIZERS[name])
        scheduler, fresh = optim.lr_scheduler.ExponentialLR(optimizer, 0.8), copy.deepcopy(optimizer.state_dict())

        def step(x):
            optimizer.zero_grad()
            model(x).square().mean().backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()

        step = prepare(step, minitorch.randn(8, 3, device=device))
        for number in range(10):
            step(minitorch.randn(8, 3, device=device))
            scheduler.step()
            if number == 2:
                optimizer.load_state_dict(fresh)
        return model.state_dict(), optimizer.state_dict()

    assert_same(train(minitorch.jit.trace), train(lambda step, x: (step(x), step)[1]))


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_update_equals_its_formula_on_tensors(name):
    class Decomposing(minitorch.core.mode.Interpreter):
        used = False

        def call(self, primitive, args):
            if not (primitive.writes and primitive.decomposition):
                return primitive(*args)
            self.used = True
            with minitorch.no_grad():
                return primitive.decomposition(*args)

    def train(interpreter):
        minitorch.manual_seed(0)
        weight = minitorch.randn(5, requires_grad=True)
        optimizer = getattr(optim, name)([weight], lr=0.05, **OPTIMIZERS[name])
        for _ in range(8):
            weight.grad = minitorch.randn(5)
            with interpreter:
                optimizer.step()
        return weight, optimizer.state_dict()

    decomposing = Decomposing()
    assert_same(train(decomposing), train(contextlib.nullcontext()), tolerance=1e-3)
    assert decomposing.used
