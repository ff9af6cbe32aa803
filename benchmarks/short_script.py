"""Whole processes that do little: an import, and 100 steps of `tiny_mlp` with no compiled kernels on disk.

python -m benchmarks.short_script
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

TRAINING = """
import {0}, benchmarks.workloads
step, batches = benchmarks.workloads.tiny_mlp({0})
for count in range(100):
    step(*batches[count % len(batches)]).item()
"""


def seconds(program):
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | {"NUMBA_CACHE_DIR": empty})
        return time.perf_counter() - start


def race(title, program, rival, rounds):
    pairs = [(seconds(program.format("minitorch")), seconds(program.format(rival))) for _ in range(rounds)]
    (ours, theirs), ratio = map(statistics.median, zip(*pairs)), statistics.median(a / b for a, b in pairs)
    print(f"{title:10} minitorch {ours:.2f} s, {rival} {theirs:.2f} s: {ratio:.2f} times as long")


if __name__ == "__main__":
    race("import", "import {0}", "numpy", rounds=21)
    race("100 steps", TRAINING, "torch", rounds=5)
