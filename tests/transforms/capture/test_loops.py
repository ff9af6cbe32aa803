"""A captured step does what the plain step does, in each of the loops that try to make it stale."""

import random
import warnings

import numpy as np
import pytest

import minitorch
from benchmarks import workloads

from ...oracle import assert_same
from . import loops

LOOPS = [name for name in vars(loops) if name.startswith(("replays_", "agrees_"))]


def observed(loop, capture, capsys):
    minitorch.manual_seed(0), random.seed(0), np.random.seed(0)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        result = loop(capture)
    streams = minitorch.rand(2), random.random(), np.random.rand()
    return [result, capsys.readouterr().out, streams], [str(each.message) for each in warned]


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop(name, runner, capsys):
    steps, calls = [], []

    def capture(function):
        steps.append(step := minitorch.capture(function))
        return lambda *args, **kwargs: calls.append(None) or step(*args, **kwargs)

    expected, _ = observed(getattr(loops, name), lambda function: function, capsys)
    found, warned = observed(getattr(loops, name), capture, capsys)
    explained = "\n".join(step.explain().partition("The latest")[0] for step in steps)
    assert_same(found, expected, tolerance=1e-4)
    if name.startswith("replays_"):
        assert not warned
        assert 2 * sum(step.replays for step in steps) >= len(calls), explained
    else:
        assert sum(not step.replays for step in steps) <= len(warned) <= len(steps), explained
        assert all('loops.py", line' in message for message in warned)


@pytest.mark.parametrize("workload", workloads.DENSE, ids=lambda each: each.__name__)
def test_each_workload(workload, runner):
    def train(prepare):
        minitorch.manual_seed(0)
        step, batches = workload(minitorch)
        step = prepare(step)
        return step, [[step(*batches[number % len(batches)]) for number in range(7)], minitorch.get_rng_state()]

    step, found = train(minitorch.capture)
    assert step.replays >= 3, step.explain()
    assert_same(found, train(lambda step: step)[1], tolerance=1e-3)
