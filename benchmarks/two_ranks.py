"""What a second rank gains on this machine, and how many bytes of gradients each rank sends in a step.

    python benchmarks/two_ranks.py [--steps 20]

Each rank has one thread and a batch of the same size, so a perfect second rank doubles the examples a second.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import minitorch
from minitorch import Tensor, distributed, nn, optim
from minitorch.examples.digits import make_model

BATCH = 128


def workloads() -> Iterator[tuple[str, nn.Module, Tensor]]:
    yield "digit CNN", make_model(), minitorch.rand(BATCH, 1, 28, 28)
    yield (
        "MLP 784-512-10",
        nn.Sequential(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 10)),
        minitorch.rand(BATCH, 784),
    )
    for kind in ("sparse", "dense"):
        bag = nn.Sequential(nn.EmbeddingBag(2**15, 64, sparse=kind == "sparse"), nn.Linear(64, 10))
        yield f"bag of 20 tokens, {kind}", bag, minitorch.randint(2**15, (BATCH, 20))


def step_seconds(model: nn.Module, inputs: Tensor, steps: int) -> float:
    optimizer, labels, times = optim.Adagrad(model.parameters()), minitorch.arange(BATCH) % 10, []
    for _ in range(steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def gradient_bytes(model: nn.Module) -> int:
    """A dense gradient travels whole, and a sparse one as its distinct rows with their numbers."""
    total = 0
    for grad in (parameter.grad for parameter in model.parameters()):
        parts = [grad.coalesce().values(), grad.coalesce().indices()] if grad.is_sparse else [grad]
        total += sum(part.numel() * part.element_size() for part in parts)
    return total


def measure(steps: int) -> None:
    distributed.init_process_group()
    first = distributed.get_rank() == 0
    minitorch.manual_seed(distributed.get_rank())
    if first:
        print(f"{'':26}{'1 rank, ms':>12}{'2 ranks, ms':>13}{'speed-up':>10}{'kB a step':>11}")
    for name, model, inputs in workloads():
        alone, sent = (step_seconds(model, inputs, steps), gradient_bytes(model)) if first else (0, 0)
        together = step_seconds(nn.parallel.DistributedDataParallel(model), inputs, steps)
        if first:
            print(f"{name:26}{alone * 1e3:12.2f}{together * 1e3:13.2f}{2 * alone / together:10.2f}{sent / 1e3:11,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20, help="steps to take the median of")
    parser.add_argument("--launcher", default="mpiexec.gforker", help="the default opens no network port")
    options = parser.parse_args()
    if distributed.is_mpi_launched():
        measure(options.steps)
    else:
        shared_memory = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"}
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        numba_from_the_start = {"MINITORCH_FAST": "1"}
        environment = os.environ | shared_memory | one_thread | numba_from_the_start
        sys.exit(subprocess.call([options.launcher, "-n", "2", sys.executable, *sys.argv], env=environment))


if __name__ == "__main__":
    main()
