"""One framework training one workload, in a process of its own, which is driven through a pipe."""

import contextlib
import importlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import time

from . import other_workloads, ragged_workloads, transform_workloads, workloads
from .arguments import by_name
from .memory import peak_megabytes

SUITES = workloads, other_workloads, ragged_workloads, transform_workloads
ALL_WORKLOADS = [workload for suite in SUITES for workload in suite.WORKLOADS]
CHECKED_STEPS = 20
BURST_SECONDS = 0.2
SETTLE_SECONDS = 0.06  # lets the idle threads of the process before stop spinning


class CannotRun(Exception):
    """Why a framework has no figures for a workload."""


class Contestant(contextlib.AbstractContextManager):
    """`spelling` is a package, or a function of one that wraps the step, as `minitorch.capture` is.

    `figures` holds the seconds to the end of the first step, the loss after `CHECKED_STEPS`, and after a burst the peak
    megabytes. `bursts` holds each burst's median seconds of a step. If the process fails, `failure` says why.
    """

    def __init__(self, spelling, workload, device="cpu", environment=(), python=sys.executable):
        command = [python, "-m", __spec__.name, spelling, workload, device]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | dict(environment)
        )
        self.figures, self.bursts = {}, []
        self.listen()

    def __exit__(self, *_):
        self.process.communicate()

    @property
    def failure(self):
        return self.figures.get("failure")

    def listen(self):
        line = self.process.stdout.readline()
        self.figures |= json.loads(line) if line else {"failure": f"ended with status {self.process.wait()}"}

    def begin(self):
        """Start a burst. Once it has been listened to, `figures["times"]` holds the seconds of each of its steps."""
        print(file=self.process.stdin, flush=True)

    def burst(self):
        self.begin()
        self.listen()
        if not self.failure:
            self.bursts.append(statistics.median(self.figures["times"]))


def prepared(spelling, name, device):
    """A workload's step and batches."""
    package, _, wrapper = spelling.partition(".")
    try:
        framework = importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise CannotRun(f"not installed: {error.name}") from error
    if package == "jax":
        from .jax_workloads import WORKLOADS

        if name not in by_name(WORKLOADS):
            raise CannotRun("no version of this workload")
        return by_name(WORKLOADS)[name]()
    framework.manual_seed(0)
    with contextlib.nullcontext() if device == "cpu" else framework.device(device):
        step, batches = by_name(ALL_WORKLOADS)[name](framework)
    return getattr(framework, wrapper)(step) if wrapper else step, batches


def reply(**figures):
    print(json.dumps(figures), flush=True)


def serve(spelling, name, device):
    """Train for `CHECKED_STEPS`, and then for one burst at each line of input."""
    start = time.perf_counter()
    step, batches = prepared(spelling, name, device)
    losses = (step(*batch).item() for batch in itertools.cycle(batches))
    next(losses)
    first_step = time.perf_counter() - start
    *_, loss = itertools.islice(losses, CHECKED_STEPS - 1)
    reply(first_step=first_step, loss=loss)
    for _ in sys.stdin:
        time.sleep(SETTLE_SECONDS)
        times, deadline = [], time.perf_counter() + BURST_SECONDS
        while (start := time.perf_counter()) < deadline or len(times) < 3:
            next(losses)
            times.append(time.perf_counter() - start)
        reply(times=times, peak=peak_megabytes())


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except CannotRun as reason:
        reply(failure=str(reason))
    except Exception as error:  # a compiler can fail in any way, and the others should still be timed
        reply(failure=f"failed: {type(error).__name__}: {error}".splitlines()[0])
