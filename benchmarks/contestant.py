"""One framework training one workload, in a process of its own, which `steps.py` drives through a pipe."""

import importlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import time

CHECKED_STEPS = 20
BURST_SECONDS = 0.2
SETTLE_SECONDS = 0.06  # lets the idle threads of the process before stop spinning


class Contestant:
    """`figures` holds the seconds to import and to the end of the first step, and the loss after `CHECKED_STEPS`."""

    def __init__(self, package, workload, device, environment, python=sys.executable):
        command = [python, "-m", __spec__.name, package, workload, device]
        self.name = f"{workload} under {package}"
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | environment
        )
        self.figures = self.answer()

    def answer(self):
        return json.loads(self.process.stdout.readline() or sys.exit(f"{self.name} failed"))

    def burst(self):
        """The median seconds of a step, over a short run."""
        self.begin()
        return statistics.median(self.answer())

    def begin(self):
        """Start a short run, to which the answer is the seconds of each step."""
        print(file=self.process.stdin, flush=True)

    def finish(self):
        """End the process, and return its peak megabytes."""
        self.process.stdin.close()
        return os.wait4(self.process.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def prepared(framework, name, device):
    from . import other_workloads, rivals, transform_workloads, workloads

    if framework.__name__ not in ("minitorch", "torch"):
        return getattr(rivals, framework.__name__)(name)
    workload = (vars(transform_workloads) | vars(other_workloads) | vars(workloads))[name]
    framework.manual_seed(0)
    if device == "cpu":
        return workload(framework)
    with framework.device(device):
        return workload(framework)


def serve(spelling, name, device):
    """`spelling` is a package, or a function of one that wraps the step, as `minitorch.capture` is."""
    package, _, wrapper = spelling.partition(".")
    start = time.perf_counter()
    framework = importlib.import_module(package)
    figures = {"import": time.perf_counter() - start}
    step, batches = prepared(framework, name, device)
    step = getattr(framework, wrapper)(step) if wrapper else step
    losses = (step(*batch).item() for batch in itertools.cycle(batches))
    next(losses)
    figures["first step"] = time.perf_counter() - start
    *_, figures["loss"] = itertools.islice(losses, CHECKED_STEPS - 1)
    print(json.dumps(figures), flush=True)
    for _ in sys.stdin:
        time.sleep(SETTLE_SECONDS)
        times, deadline = [], time.perf_counter() + BURST_SECONDS
        while (start := time.perf_counter()) < deadline or len(times) < 3:
            next(losses)
            times.append(time.perf_counter() - start)
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
