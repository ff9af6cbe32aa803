import copy
import warnings

import pytest

import minitorch
from minitorch.optim import lr_scheduler

from ..oracle import assert_agrees


def user_defined(s, o, **k):
    class Warmup(s._LRScheduler):
        def get_lr(self):
            return [base * min(1, self._step_count / 4) + self.last_epoch for base in self.base_lrs]

    return Warmup(o, **k)


SIMPLE = {
    "step": lambda s, o, **k: s.StepLR(o, 3, 0.5, **k),
    "multi-step": lambda s, o, **k: s.MultiStepLR(o, [0, 6, 2, 6], 0.5, **k),
    "exponential": lambda s, o, **k: s.ExponentialLR(o, 0.9, **k),
    "linear": lambda s, o, **k: s.LinearLR(o, **k),
    "linear to 0": lambda s, o, **k: s.LinearLR(o, 1.0, 0.0, 9, **k),
    "constant": lambda s, o, **k: s.ConstantLR(o, 0.5, 6, **k),
    "lambda": lambda s, o, **k: s.LambdaLR(o, [lambda epoch: 1 / (1 + epoch), lambda epoch: 0.9**epoch], **k),
    "multiplicative": lambda s, o, **k: s.MultiplicativeLR(o, lambda epoch: 0.9, **k),
    "polynomial": lambda s, o, **k: s.PolynomialLR(o, 9, 2.0, **k),
    "cosine": lambda s, o, **k: s.CosineAnnealingLR(o, 4, 0.01, **k),
    "restarts": lambda s, o, **k: s.CosineAnnealingWarmRestarts(o, 3, **k),
    "longer restarts": lambda s, o, **k: s.CosineAnnealingWarmRestarts(o, 4, 2, 0.01, **k),
    "cyclic": lambda s, o, **k: s.CyclicLR(o, 0.01, [0.1, 0.2], 2, 3, "triangular2", **k),
    "fading": lambda s, o, **k: s.CyclicLR(o, 0.01, 0.1, 2, mode="exp_range", gamma=0.9, cycle_momentum=False, **k),
    "own scale": lambda s, o, **k: s.CyclicLR(o, 0.01, 0.1, 2, scale_fn=lambda cycle: 1 / cycle, **k),
    "one cycle": lambda s, o, **k: s.OneCycleLR(o, [0.1, 1.0], 16, **k),
    "three phases": lambda s, o, **k: s.OneCycleLR(o, 1.0, None, 4, 5, 0.25, "linear", three_phase=True, **k),
    "user's": user_defined,
}
ALL = SIMPLE | {
    "plateau": lambda s, o: s.ReduceLROnPlateau(o, patience=1, cooldown=2, min_lr=[0.005, 0]),
    "rising plateau": lambda s, o: s.ReduceLROnPlateau(o, "max", 0.5, 0, 1.5, "abs", eps=0.02),
    "chained": lambda s, o: s.ChainedScheduler([SIMPLE[name](s, o) for name in ("linear", "cosine", "step")]),
    "sequential": lambda s, o: s.SequentialLR(o, [SIMPLE[name](s, o) for name in ("linear", "cosine", "step")], [3, 9]),
}
METRICS = [5, 4, 4, 6, 7, 3, 3, 3, 9, 9, 2, 2, 2, 2, 2, 2]


def optimizer_for(m, name="SGD", lr=0.1):
    return getattr(m.optim, name)([{"params": [m.ones(1)], "lr": 0.5}, {"params": [m.ones(1)]}], lr=lr)


def follow(scheduler, epochs):
    seen = []
    for epoch in epochs:
        groups = scheduler.optimizer.param_groups
        seen.append([[group["lr"] + 0.0, group.get("momentum"), group.get("betas")] for group in groups])
        seen.append(scheduler.get_last_lr())
        scheduler.optimizer.step()
        scheduler.step(METRICS[epoch]) if hasattr(scheduler, "patience") else scheduler.step()
    return seen


@pytest.mark.parametrize("name", ALL)
def test_trajectory(torch, name):
    for kind in ("SGD", "Adam"):
        assert_agrees(
            torch,
            lambda m, kind=kind: follow(ALL[name](m.optim.lr_scheduler, optimizer_for(m, kind)), range(16)),
            1e-12,
        )


@pytest.mark.parametrize("name", ALL)
def test_a_rate_that_is_a_tensor(torch, name):
    assert_agrees(
        torch, lambda m: follow(ALL[name](m.optim.lr_scheduler, optimizer_for(m, lr=m.tensor(0.1))), range(4))
    )


@pytest.mark.parametrize("name", [name for name in SIMPLE if "cycle" not in name and "phases" not in name])
def test_each_in_a_sequence(torch, name):
    def program(m):
        s, o = m.optim.lr_scheduler, optimizer_for(m)
        return follow(s.SequentialLR(o, [SIMPLE[name](s, o), s.ConstantLR(o), SIMPLE[name](s, o)], [4, 7]), range(16))

    assert_agrees(torch, program, 1e-12)


@pytest.mark.parametrize("name", SIMPLE)
@pytest.mark.filterwarnings("ignore:.*epoch")
def test_last_epoch_and_jumps(torch, name):
    def program(m):
        optimizer = optimizer_for(m)
        follow(SIMPLE[name](m.optim.lr_scheduler, optimizer), range(6))
        scheduler = SIMPLE[name](m.optim.lr_scheduler, optimizer, last_epoch=5)
        seen = follow(scheduler, range(6))
        scheduler.step(13.5 if "restarts" in name else 7)
        return seen, follow(scheduler, range(3))

    assert_agrees(torch, program, 1e-12)


def resumed(m, name, scheduler):
    new = ALL[name](m.optim.lr_scheduler, optimizer_for(m))
    new.load_state_dict(copy.deepcopy(scheduler.state_dict()))
    new.optimizer.load_state_dict(scheduler.optimizer.state_dict())
    return new


@pytest.mark.parametrize("name", ALL)
def test_a_resumed_schedule_is_the_same_to_the_bit(name):
    scheduler = ALL[name](lr_scheduler, optimizer_for(minitorch))
    follow(scheduler, range(5))
    assert follow(resumed(minitorch, name, scheduler), range(5, 16)) == follow(scheduler, range(5, 16))


@pytest.mark.parametrize("name", ALL)
def test_state_dicts_pass_between_the_frameworks(torch, name):
    def program(m):
        other = torch if m is minitorch else minitorch
        scheduler = ALL[name](other.optim.lr_scheduler, optimizer_for(other))
        follow(scheduler, range(5))
        return follow(resumed(m, name, scheduler), range(5, 16))

    assert_agrees(torch, program, 1e-12)


def test_a_chain_can_be_part_of_a_sequence():
    o = optimizer_for(minitorch)
    first, second = (
        lr_scheduler.ChainedScheduler([lr_scheduler.ConstantLR(o, 0.5, 1), lr_scheduler.ExponentialLR(o, 0.25)])
        for _ in range(2)
    )
    rates = [last[0] for last in follow(lr_scheduler.SequentialLR(o, [first, second], [2]), range(4))[1::2]]
    assert rates == [0.25, 0.125, 0.25, 0.125]


def test_only_the_wrong_order_warns():
    with pytest.warns(UserWarning, match="before the optimizer"):
        lr_scheduler.StepLR(optimizer_for(minitorch), 1).step()
    with warnings.catch_warnings(action="error"):
        follow(ALL["sequential"](lr_scheduler, optimizer_for(minitorch)), range(12))


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda s, o: s.StepLR([], 1), TypeError, "takes an Optimizer"),
        (lambda s, o: s.StepLR(o, 1, last_epoch=3), KeyError, "initial_lr"),
        (lambda s, o: s.LambdaLR(o, [abs]), ValueError, "2 parameter groups"),
        (lambda s, o: s.OneCycleLR(o, 1, epochs=3), ValueError, "steps_per_epoch"),
        (lambda s, o: follow(s.OneCycleLR(o, 1, 5), range(6)), ValueError, "made for 5"),
        (lambda s, o: s.SequentialLR(o, [s.ConstantLR(o)], [1]), ValueError, "milestones"),
        (lambda s, o: s.ChainedScheduler([s.ReduceLROnPlateau(o)]), ValueError, "no metric"),
    ],
)
def test_errors(action, error, words):
    with pytest.raises(error, match=words):
        action(lr_scheduler, optimizer_for(minitorch))
