"""Loops shared among threads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minitorch
from minitorch import nn
from minitorch.kernels.elementwise import activations
from minitorch.kernels.machine.thread_pool import thread_pool

from ..scripts import forking, output_of

pytest.importorskip("numba")


class Mixture(nn.Module):
    """Every kernel that is chosen by size, at a size that is shared out."""

    def __init__(self):
        super().__init__()
        self.images = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.GELU(), nn.MaxPool2d(2))
        self.images.append(nn.Conv2d(16, 16, 7, padding=3, groups=16))
        self.lstm = nn.LSTM(64, 64, batch_first=True)
        self.tokens = nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 64))

    def forward(self, x):
        heads = self.tokens(self.lstm(self.images(x).view(-1, 64, 64))[0]).view(-1, 4, 64, 16)
        return nn.functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)


def test_no_result_depends_on_the_number_of_parts(set_threads):
    results = []
    for count in (1, 2, 5):
        set_threads(count)
        minitorch.manual_seed(0)
        model = Mixture()
        output = model(minitorch.randn(19, 3, 32, 32))
        output.backward(minitorch.randn_like(output))
        results.append([output.detach().numpy(), *(param.grad.numpy() for param in model.parameters())])
    np.testing.assert_equal(results[1:], results[:-1])
    assert all(np.isfinite(each).all() and each.any() for each in results[0])


def shared_relu_is_right(seed=0):
    x = np.random.default_rng(seed).standard_normal(2**17, np.float32)
    return np.array_equal(activations.large_relu.numba(x), np.maximum(x, 0))


def eventually(condition):
    """Whether `condition` comes true before the wait counts as a hang."""
    deadline = time.monotonic() + 60
    while not (held := condition()) and time.monotonic() < deadline:
        time.sleep(0.001)
    return held


def test_a_worker_takes_its_part_and_then_goes_back_to_sleep(set_threads):
    from minitorch.kernels.machine.mailboxes import _atomic_load
    from minitorch.kernels.machine.parallel import forked, shared

    @shared
    def meet(part, parts, arrived, met):
        if forked(part, parts):
            return
        arrived[part] = 1
        for _ in range(10**8):
            if _atomic_load(arrived[1 - part :].ctypes.data):
                met[part] = True
                return

    def parts_meet():
        meet(2, np.zeros(2, np.intp), met := np.zeros(2, bool))
        return met.all()

    set_threads(2)
    assert eventually(parts_meet)
    assert eventually(lambda: all(worker.asleep for worker in thread_pool._workers))


def test_a_loop_does_not_wait_for_workers_that_cannot_start(set_threads):
    set_threads(3)
    blocked, released = threading.Barrier(3, timeout=60), threading.Event()
    for worker in thread_pool._first_workers(2):
        worker.send(lambda: (blocked.wait(), released.wait()))
    with ThreadPoolExecutor(1) as caller:
        try:
            blocked.wait()
            assert caller.submit(shared_relu_is_right).result(timeout=120)
        finally:
            released.set()


def test_several_threads_can_share_the_pool(set_threads):
    set_threads(3)
    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(shared_relu_is_right, range(200)))


@forking
def test_workers_can_fork_while_another_thread_compiles_and_trains(tmp_path):
    script = """
import sys, threading, time, minitorch as torch
torch.set_num_threads(2)
norm, x, steps = torch.nn.LayerNorm(128), torch.randn(512, 128), []

def step(*_):
    norm(x).sum().backward()

def train():
    while True:
        steps.append(step())

loader = torch.utils.data.DataLoader([0], collate_fn=step, num_workers=1, multiprocessing_context="fork")
threading.Thread(target=train, daemon=True).start()
while "minitorch.kernels.machine.mailboxes" not in sys.modules:
    time.sleep(0.001)
for epoch in range(20):
    list(loader)
    before = len(steps)
    while len(steps) < before + 2:
        time.sleep(0.001)
print("done")
"""
    assert output_of(tmp_path, script, OMP_NUM_THREADS="2", NUMBA_CACHE_DIR=str(tmp_path)) == "done"
