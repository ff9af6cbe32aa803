"""How the time and memory of ragged operations grow with the rows, and what one very long row costs.

    python benchmarks/ragged_scaling.py [--rows 10000] [--backward]

Exits with status 1 if a figure is over its limit.
"""

from __future__ import annotations

import argparse
import sys
import timeit
import tracemalloc
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

import minitorch
from minitorch import RaggedTensor
from minitorch.backend.pool import pool

GROWTH_LIMIT = 13  # for ten times the rows
PEAK_LIMIT = 8  # times the bytes of the values and the row splits

Job = Callable[[RaggedTensor], Any]

JOBS: dict[str, Job] = {
    "x[:, 1:]": lambda x: x[:, 1:],
    "x[:, ::-2]": lambda x: x[:, ::-2],
    "x[::-1]": lambda x: x[::-1],
    "cat, dim 0": lambda x: minitorch.cat([x, x]),
    "cat, dim 1": lambda x: minitorch.cat([x, x], 1),
    "sum, dim 0": lambda x: x.sum(0),
    "sum, dim 1": lambda x: x.sum(1),
    "mean, dim 0": lambda x: x.mean(0),
    "mean, dim 1": lambda x: x.mean(1),
    "amax, dim 0": lambda x: x.amax(0),
    "amax, dim 1": lambda x: x.amax(1),
    "prod, dim 0": lambda x: x.prod(0),
    "prod, dim 1": lambda x: x.prod(1),
    "softmax": lambda x: x.softmax(1),
}


def with_gradient(job: Job) -> Job:
    """The job on values that need a gradient, and its backward pass."""

    def both_ways(x: RaggedTensor) -> object:
        values = x.flat_values.detach().requires_grad_()
        return minitorch.autograd.grad(job(x.with_flat_values(values)).sum(), values)

    return both_ways


def random_rows(count: int, long_row: int = 0) -> RaggedTensor:
    """Rows of up to 9 floats, but for one of `long_row` in the middle."""
    lengths = np.random.default_rng(0).integers(0, 10, count)
    lengths[count // 2] = long_row
    return RaggedTensor.from_row_lengths(minitorch.randn(int(lengths.sum())), lengths)


def growth(job: Job, small: list[RaggedTensor], large: RaggedTensor) -> float:
    """The best time for the large tensor over that for one small one.

    The small ones are its tenths, so that no cache or branch predictor has seen their data more often. The two sides
    take turns, so that both meet the same load on the machine.
    """

    def seconds(tensors: list[RaggedTensor]) -> float:
        return timeit.timeit(lambda: deque(map(job, tensors), 0), number=1) / len(tensors)

    whole, tenth = map(min, zip(*((seconds([large]), seconds(small)) for _ in range(40))))
    return whole / tenth


def peak_bytes(job: Job, x: RaggedTensor) -> int:
    pool.clear()  # or buffers left from an earlier call would go uncounted
    tracemalloc.start()
    job(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000, help="the smaller number of rows")
    parser.add_argument("--backward", action="store_true", help="take each job's gradient too")
    options = parser.parse_args()
    rows = options.rows
    jobs = {name: with_gradient(job) for name, job in JOBS.items()} if options.backward else JOBS
    minitorch.set_fast_kernels(False)  # Numba waking between two measurements would spoil their ratio
    large = random_rows(10 * rows)
    small = [large[first : first + rows].clone() for first in range(0, len(large), rows)]
    skewed = random_rows(100_001, long_row=1_000_000)
    held = skewed.flat_values.nbytes + skewed.row_splits.nbytes

    print(f"{'':12} {'time, 10x rows':>16} {'memory, 10x rows':>18} {'peak / input, one long row':>28}")
    is_over = False
    for name, job in jobs.items():
        time = growth(job, small, large)
        memory, peak = peak_bytes(job, large) / peak_bytes(job, small[0]), peak_bytes(job, skewed) / held
        print(f"{name:12} {time:16.1f} {memory:18.1f} {peak:28.1f}")
        is_over |= max(time, memory) > GROWTH_LIMIT or peak >= PEAK_LIMIT
    print(f"{'limit':12} {GROWTH_LIMIT:16} {GROWTH_LIMIT:18} {PEAK_LIMIT:28}")
    return int(is_over)


if __name__ == "__main__":
    sys.exit(main())
