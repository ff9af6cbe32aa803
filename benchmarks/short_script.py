"""Whole processes that do little, with no compiled kernels on disk, as a ratio to a rival's.

    python -m benchmarks.short_script [WORKLOAD ...] [--cold] [--python PYTHON]

It times an import beside NumPy's, and a script that takes 100 steps beside PyTorch's. With --cold the script takes one
step, and the workloads are by default those that compile kernels for it.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from .arguments import at_least, parser_for, program
from .workloads import WORKLOADS

COLD = "mnist_cnn", "char_lstm", "char_gpt"
TRAINING = """
import {package}, benchmarks.workloads
step, batches = benchmarks.workloads.{workload}({package})
for count in range({steps}):
    step(*batches[count % len(batches)]).item()
"""


def seconds(python, script):
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        subprocess.run([python, "-c", script], check=True, env=os.environ | {"NUMBA_CACHE_DIR": empty})
        return time.perf_counter() - start


def compare(title, ours, rival, theirs, rounds):
    """`ours` and `theirs` are each a Python and a script for it."""
    pairs = [(seconds(*ours), seconds(*theirs)) for _ in range(rounds)]
    (own, other), ratio = map(statistics.median, zip(*pairs)), statistics.median(a / b for a, b in pairs)
    print(f"{title:34} minitorch {own:5.2f} s, {rival:7} {other:5.2f} s: {ratio:.2f} times as long", flush=True)


def main():
    parser = parser_for(__doc__, WORKLOADS)
    add = parser.add_argument
    add("--cold", action="store_true", help=f"take one step, by default of {', '.join(COLD)}")
    add("--rounds", type=at_least(1), default=5, help="runs to take the median of, and four times as many imports")
    add("--python", type=program, default=sys.executable, help="another Python for minitorch, such as the newest")
    args = parser.parse_args()
    if not args.cold:
        compare("import", (args.python, "import minitorch"), "NumPy", (args.python, "import numpy"), 4 * args.rounds)
    steps, title, usual = (1, "one step", COLD) if args.cold else (100, "100 steps", ["tiny_mlp"])
    for name in args.names or usual:
        ours, theirs = (TRAINING.format(package=each, workload=name, steps=steps) for each in ("minitorch", "torch"))
        compare(f"{title} of {name}", (args.python, ours), "PyTorch", (sys.executable, theirs), args.rounds)


if __name__ == "__main__":
    main()
