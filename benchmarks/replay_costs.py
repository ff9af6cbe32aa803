"""What capturing a step costs: the wait for its first replay, and its memory beside the plain step's.

    python -m benchmarks.replay_costs [WORKLOAD ...] [--steps N]

The wait runs from the first call to the end of the first replay, with compiled kernels on disk and without. Peak memory
is the process's, with Numba loaded on both sides unless MINITORCH_FAST is 0.
"""

import itertools
import multiprocessing
import os
import tempfile
import time

from . import workloads
from .arguments import at_least, by_name, parser_for
from .memory import peak_megabytes

EARLY = 100


def prepared(name):
    import minitorch

    minitorch.manual_seed(0)
    step, batches = getattr(workloads, name)(minitorch)
    return step, minitorch.capture(step), itertools.cycle(batches)


def wait(name, cache):
    """The seconds to the end of the first replay, or None if there is none in `EARLY` steps."""
    os.environ["NUMBA_CACHE_DIR"] = cache
    _, step, batches = prepared(name)
    start = time.perf_counter()
    for batch in itertools.islice(batches, EARLY):
        step(*batch)
        if step.replays:
            return time.perf_counter() - start
    return None


def peaks(name, is_captured, steps):
    """The peak megabytes after `EARLY` steps, and after all of them."""
    os.environ.setdefault("MINITORCH_FAST", "1")
    plain, captured, batches = prepared(name)
    found = []
    for count in EARLY, steps - EARLY:
        for batch in itertools.islice(batches, count):
            (captured if is_captured else plain)(*batch).item()
        found.append(peak_megabytes())
    return found


def main():
    parser = parser_for(__doc__, workloads.WORKLOADS)
    parser.add_argument("--steps", type=at_least(EARLY), default=5000)
    args = parser.parse_args()
    print(f"{'':22} first replay, s  with no cache  plain MB  captured MB  after {args.steps}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for name in args.names or by_name(workloads.WORKLOADS):
            with tempfile.TemporaryDirectory() as cache:
                cold, warm = (fresh.apply(wait, [name, cache]) for _ in range(2))
            if cold is None:
                print(f"{name:22} is not replayed", flush=True)
                continue
            fresh.apply(peaks, [name, True, EARLY])  # so that compiling does not count as memory
            fresh.apply(peaks, [name, False, EARLY])
            (plain, _), (early, late) = (
                fresh.apply(peaks, [name, False, EARLY]),
                fresh.apply(peaks, [name, True, args.steps]),
            )
            print(f"{name:22} {warm:15.2f} {cold:14.1f} {plain:9.0f} {early:12.0f} {late:11.0f}", flush=True)


if __name__ == "__main__":
    main()
