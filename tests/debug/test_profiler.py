"""The profiler, against a clock that only the tests move."""

import pytest

import minitorch
from minitorch import optim, profiler
from minitorch.core.mode import mode
from minitorch.profiler import Cost


class Slow(minitorch.autograd.Function):
    now = 0

    @staticmethod
    def forward(ctx, x):
        Slow.now += 2
        return x.clone()

    @staticmethod
    def backward(ctx, grad):
        Slow.now += 3
        return grad * 1


class Idle(optim.Optimizer):
    def step(self, closure):
        Slow.now += 4
        closure()


@pytest.fixture
def profiled(monkeypatch):
    monkeypatch.setattr(profiler, "perf_counter", lambda: Slow.now)
    w = minitorch.ones(2, requires_grad=True)
    with profiler.profile() as profile:
        for _ in range(2):
            Idle([w], {}).step(lambda: Slow.apply(w).sum().backward())
            Slow.now += 1
    return profile


def test_each_moment_is_charged_once(profiled):
    assert profiled.costs == {
        "Slow": Cost(2, 4, 6),
        "Idle.step": Cost(2, 8, 0),
        "Clone": Cost(2, 0, 0),
        "Sum": Cost(2, 0, 0),
        "(everything else)": Cost(0, 2, 0),
    }


def test_the_table_ranks_by_time(profiled):
    assert [" ".join(line.split()) for line in profiled.table(row_limit=2).splitlines()[2:]] == [
        "Slow 2 4000.000 6000.000 50.0%",
        "Idle.step 2 8000.000 40.0%",
        "(3 more) 4 2000.000 10.0%",
        "Total 8 14000.000 6000.000 100.0%",
    ]
    assert str(profiled) == profiled.table()


def test_an_error_ends_the_profile():
    with pytest.raises(RuntimeError, match="broadcast"), profiler.profile() as profile:
        minitorch.ones(2) + minitorch.ones(3)
    assert not mode.entered
    optim.SGD([minitorch.ones(1, requires_grad=True)], 0.1).step()
    assert profile.costs.keys() == {"Add", "(everything else)"}


def test_pytorchs_spellings(monkeypatch):
    monkeypatch.setattr(profiler, "perf_counter", lambda: Slow.now)
    options = {"activities": [profiler.ProfilerActivity.CPU], "record_shapes": True}
    with minitorch.autograd.profiler.profile(**options) as profile, profiler.record_function("block"):
        Slow.now += 7
        for size in (1, 2, 2):
            Slow.apply(minitorch.ones(size))
    assert profile.key_averages(group_by_input_shape=True).costs["Slow [[2]]"] == Cost(2, 4, 0)
    merged = profile.key_averages()
    assert (merged.costs["Slow"], merged.costs["block"]) == (Cost(3, 6, 0), Cost(1, 7, 0))
    assert [merged.table(by, -1).splitlines()[2].split()[0] for by in ("cpu_time_total", "count")] == ["block", "Slow"]
    with pytest.raises(ValueError, match="sort_by"):
        merged.table("self_cpu_memory_usage")
