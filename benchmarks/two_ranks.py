"""What a second rank gains on this machine, and how many bytes of gradients each rank sends in a step.

    python benchmarks/two_ranks.py [--rounds 8]

Each rank has one thread and a batch of the same size, so a perfect second rank doubles the examples a second.
"2 apart" is both ranks at work with no exchange, which shows what sharing the machine costs by itself.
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

BATCH, STEPS = 128, 10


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


def step_seconds(model: nn.Module, optimizer: optim.Optimizer, inputs: Tensor) -> list[float]:
    labels, times = minitorch.arange(BATCH) % 10, []
    for _ in range(STEPS):
        start = time.perf_counter()
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
        times.append(time.perf_counter() - start)
    return times


def gradient_bytes(model: nn.Module) -> tuple[int, int]:
    """The dense gradients, which travel whole, and the sparse ones: their distinct rows, with each row's number."""
    grads = [parameter.grad for parameter in model.parameters()]
    rows = [grad.coalesce() for grad in grads if grad.is_sparse]
    dense = sum(grad.nbytes for grad in grads if not grad.is_sparse)
    return dense, sum(grad.values().nbytes + grad.indices().nbytes for grad in rows)


def measure(rounds: int) -> None:
    distributed.init_process_group()
    first = distributed.get_rank() == 0
    minitorch.manual_seed(distributed.get_rank())
    if first:
        print(f"{'':26}1 rank, ms  2 apart, ms  2 ranks, ms  speed-up  kB a step")
    for name, model, inputs in workloads():
        replica, optimizer = nn.parallel.DistributedDataParallel(model), optim.Adagrad(model.parameters())
        one_rank, unjoined, two_ranks = [], [], []
        for _ in range(rounds):  # in turns, so that a change in the machine's load falls on both
            two_ranks += step_seconds(replica, optimizer, inputs)
            unjoined += step_seconds(model, optimizer, inputs)
            distributed.barrier()
            one_rank += step_seconds(model, optimizer, inputs) if first else []
            distributed.barrier()
        if first:
            alone, apart, together = map(statistics.median, (one_rank, unjoined, two_ranks))
            sent = gradient_bytes(model)
            timings = f"{alone * 1e3:10.2f}{apart * 1e3:13.2f}{together * 1e3:13.2f}{2 * alone / together:10.2f}"
            print(f"{name:26}{timings}{sum(sent) / 1e3:11,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8, help=f"turns of {STEPS} steps to take the median of")
    parser.add_argument("--launcher", default="mpiexec.gforker", help="the default opens no network port")
    options = parser.parse_args()
    if distributed.is_mpi_launched():
        measure(options.rounds)
    else:
        shared_memory = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"}
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        numba_from_the_start = {"MINITORCH_FAST": "1"}
        environment = os.environ | shared_memory | one_thread | numba_from_the_start
        sys.exit(subprocess.call([options.launcher, "-n", "2", sys.executable, *sys.argv], env=environment))


if __name__ == "__main__":
    main()
