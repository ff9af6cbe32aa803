"""How a training step's cost grows: memory over 5,000 steps, and time with ten times the batch.

    python -m benchmarks.growth [WORKLOAD ...] [--steps N]

It fails if the peak memory grows by over 2% after step 100, or ten times the batch takes over 12 times as long.
"""

import itertools
import multiprocessing
import os
import statistics
import sys
import time

from . import workloads
from .arguments import at_least, by_name, parser_for
from .memory import peak_megabytes

EARLY = 100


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


def measure(name, steps):
    """The peak megabytes after `EARLY` steps and after all of them, and the ratio of the times."""
    os.environ.setdefault("MINITORCH_FAST", "1")  # or Numba's own loading would count as growth
    import minitorch

    minitorch.manual_seed(0)
    step, batches = getattr(workloads, name)(minitorch)
    peaks = []
    for count, batch in zip(range(1, steps + 1), itertools.cycle(batches)):
        step(*batch).item()
        if count in (EARLY, steps):
            peaks.append(peak_megabytes())
    large = tenfold(minitorch, batches)
    return *peaks, statistics.median(seconds(step, large) / seconds(step, batches[0]) for _ in range(15))


def main():
    parser = parser_for(__doc__, workloads.WORKLOADS)
    parser.add_argument("--steps", type=at_least(EARLY + 1), default=5000)
    args = parser.parse_args()
    print(f"{'':22} MB at {EARLY} {f'MB at {args.steps}':>11}  time for 10x")
    passed = True
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for name in args.names or by_name(workloads.WORKLOADS):
            early, late, ratio = fresh.apply(measure, [name, args.steps])
            print(f"{name:22} {early:9.0f} {late:11.0f} {ratio:12.1f}x", flush=True)
            passed &= late <= 1.02 * early and ratio <= 12
    return not passed


if __name__ == "__main__":
    sys.exit(main())
