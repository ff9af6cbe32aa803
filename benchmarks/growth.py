"""How a training step's cost grows: memory over 5,000 steps, and time with ten times the batch.

    python -m benchmarks.growth [WORKLOAD ...]

It fails if the peak memory grows by over 2% after step 100, or ten times the batch takes over 12 times as long.
"""

import itertools
import multiprocessing
import os
import resource
import statistics
import sys
import time

from . import workloads

EARLY, LATE = 100, 5000


def tenfold(torch, batches):
    """Ten batches as one. The offsets of bags move with their ids."""
    ten = list(itertools.islice(itertools.cycle(batches), 10))
    if len(ten[0]) == 3:
        starts = itertools.accumulate((len(ids) for ids, _, _ in ten), initial=0)
        ten = [(ids, offsets + start, labels) for (ids, offsets, labels), start in zip(ten, starts)]
    return [torch.cat(parts) for parts in zip(*ten)]


def seconds(step, batch):
    step(*batch)  # to fill the caches, as the step before would have
    start = time.perf_counter()
    step(*batch)
    return time.perf_counter() - start


def measure(name):
    """The peak megabytes after `EARLY` and `LATE` steps, and the ratio of the times."""
    os.environ["MINITORCH_FAST"] = os.environ.get("MINITORCH_FAST", "1")  # or Numba's own loading would count as growth
    import minitorch

    minitorch.manual_seed(0)
    step, batches = getattr(workloads, name)(minitorch)
    peaks = []
    for count, batch in zip(range(1, LATE + 1), itertools.cycle(batches)):
        step(*batch).item()
        if count in (EARLY, LATE):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            peaks.append(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
    large = tenfold(minitorch, batches)
    return *peaks, statistics.median(seconds(step, large) / seconds(step, batches[0]) for _ in range(15))


def main():
    print(f"{'':12} MB at {EARLY}  MB at {LATE}  time for 10x")
    passed = True
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for name in sys.argv[1:] or [workload.__name__ for workload in workloads.WORKLOADS]:
            early, late, ratio = fresh.apply(measure, [name])
            print(f"{name:12} {early:9.0f} {late:11.0f} {ratio:12.1f}x", flush=True)
            passed &= late <= 1.02 * early and ratio <= 12
    return not passed


if __name__ == "__main__":
    sys.exit(main())
