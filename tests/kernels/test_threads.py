"""The thread pool, the products that run on it, and programs that have threads of their own."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import minitorch
from minitorch.kernels.linear import matmul
from minitorch.kernels.machine import blas, thread_pool

from ..scripts import forking, output_of

PATIENCE = 60  # seconds, after which a wait counts as a hang


def blas_counts():
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"]}


controllable = pytest.mark.skipif(not blas_counts(), reason="NumPy has no BLAS of its own with a thread count")


@pytest.fixture
def pool():
    pool = thread_pool.ThreadPool(3)
    yield pool
    pool.close()


def test_jobs_run_side_by_side(pool):
    meeting, met = threading.Barrier(3, timeout=PATIENCE), []
    pool.run([lambda: met.append(meeting.wait())] * 3, threads=3)
    assert sorted(met) == [0, 1, 2]


def test_a_program_that_joins_every_thread_meets_no_worker(pool):
    before = set(threading.enumerate())
    pool.wake(2)
    assert len(pool._workers) == 2 and set(threading.enumerate()) <= before


def test_the_caller_does_not_wait_for_workers_that_cannot_start(pool):
    released, ran = threading.Event(), []
    for worker in pool._first_workers(2):
        worker.send(lambda: released.wait(PATIENCE))
    pool.run([lambda: ran.append(threading.get_ident())] * 5, threads=3)
    released.set()
    assert ran == [threading.get_ident()] * 5


def test_the_caller_works_alone_if_the_system_allows_no_threads(pool, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("_thread.start_new_thread", refuse)
    ran = []
    pool.run([lambda: ran.append(True)] * 4, threads=3)
    assert len(ran) == 4


def test_a_worker_has_the_callers_error_state_and_hands_its_errors_back(pool):
    meeting, caller = threading.Barrier(2, timeout=PATIENCE), threading.get_ident()

    def divide():
        meeting.wait()
        np.ones(1) / (threading.get_ident() == caller)

    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        pool.run([divide] * 2, threads=2)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 8),
        ({"OMP_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"OMP_NUM_THREADS": "3", "OPENBLAS_NUM_THREADS": "2"}, 2),
        ({"OMP_NUM_THREADS": "99", "MKL_NUM_THREADS": "0", "OPENBLAS_NUM_THREADS": "all"}, 8),
    ],
)
def test_the_environment_can_ask_for_fewer_threads_than_cores(monkeypatch, settings, expected):
    monkeypatch.setattr(os, "environ", settings)
    monkeypatch.setattr(thread_pool, "usable_cores", lambda: set(range(8)))
    assert thread_pool._default_size() == expected


@controllable
def test_the_thread_count_is_reported_and_reaches_blas(set_threads):
    for count in (2, 1, 3):
        set_threads(count)
        assert blas_counts() == {minitorch.get_num_threads()} == {count}


@controllable
def test_a_limit_raises_no_count(set_threads):
    set_threads(3)
    with threadpoolctl.threadpool_limits(1):
        thread_pool.thread_pool.limit(2)
        assert (minitorch.get_num_threads(), blas_counts()) == (2, {1})


@controllable
def test_blas_has_one_thread_for_the_length_of_a_call_from_any_thread(set_threads):
    set_threads(2)
    with threadpoolctl.threadpool_limits(3), ThreadPoolExecutor(1) as other:
        assert other.submit(blas.on_one_thread, blas_counts).result() == blas.on_one_thread(blas_counts) == {1}
        assert blas_counts() == {3}
    with pytest.raises(np.linalg.LinAlgError):
        blas.on_one_thread(np.linalg.inv, np.zeros((2, 2)))
    assert blas_counts() == {2}


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((300, 200), (200, 500)),
        ((1, 1500), (1500, 2000)),
        ((9, 40_000), (40_000, 9)),
        ((5, 130, 120), (120, 140)),
        ((130, 120), (3, 120, 400)),
        ((7, 1, 60, 70), (1, 9, 70, 80)),
        ((700,), (700, 900)),
        ((0, 3, 10_000), (1, 10_000, 500)),
    ],
)
@pytest.mark.parametrize("dtype", ["f", "D", "i"])
def test_the_pieces_of_a_product_make_up_the_whole(many_cores, set_threads, left, right, dtype):
    set_threads(3)
    x, y = (np.random.default_rng(0).integers(-9, 9, shape).astype(dtype) for shape in (left, right))
    np.testing.assert_array_equal(matmul.matmul(x, y), x @ y, strict=True)


@controllable
def test_the_openblas_of_numpys_wheels_is_recognised():
    assert matmul.is_small(np.ones((32, 64)), np.ones((64, 64)))


def test_an_empty_product_is_not_cut(many_cores):
    assert len(matmul._plan((0, 3, 10_000), (1, 10_000, 500))[1]) == 1


def test_a_larger_product_has_more_pieces_up_to_one_for_each_core(many_cores):
    assert [len(matmul._plan((n, n), (n, n))[1]) for n in (64, 128, 256, 512, 4096)] == [1, 2, 4, 8, many_cores]


def test_no_result_depends_on_the_number_of_threads(many_cores, set_threads):
    def results(count):
        set_threads(count)
        minitorch.manual_seed(0)
        sizes, found = minitorch.randint(1, 500, (25, 3)).tolist(), []
        for (m, k, n), dtype in zip(sizes, itertools.cycle([minitorch.float32, minitorch.float64, minitorch.cfloat])):
            found.append(minitorch.randn(m, k, dtype=dtype) @ minitorch.randn(k, n, dtype=dtype))
        long, square = minitorch.randn(2, 100_000, dtype=minitorch.float64), minitorch.randn(300, 300)
        found += [long[0] @ long[1], minitorch.nn.functional.mse_loss(*long), minitorch.randn(500, 3000).sum(0)]
        found += [square.inverse(), *minitorch.linalg.qr(square), minitorch.linalg.svdvals(square), square.slogdet()[1]]
        return [each.numpy() for each in found]

    np.testing.assert_equal(results(1), results(3))


@forking
@pytest.mark.parametrize("work", ["torch.nn.Linear(512, 512)(x).sum().backward()", "x.inverse()"])
@pytest.mark.parametrize("fork", ["list(loader)", "os.waitpid(os.fork() or os._exit(work() or 0), 0)"])
def test_a_process_can_fork_while_another_thread_multiplies(tmp_path, work, fork):
    script = f"""
import os, threading, minitorch as torch
torch.set_num_threads(2)
x, worked = torch.randn(512, 512), threading.Event()

def work(*_):
    {work}

def keep_working():
    while True:
        work()
        worked.set()

loader = torch.utils.data.DataLoader([0], collate_fn=work, num_workers=1, multiprocessing_context="fork")
threading.Thread(target=keep_working, daemon=True).start()
for _ in range(10):
    {fork}
    worked.clear()
    worked.wait()
print("done", flush=True)
os._exit(0)
"""
    assert output_of(tmp_path, script, OMP_NUM_THREADS="2", MINITORCH_FAST="0") == "done"


@forking
def test_a_fork_takes_our_locks_before_loggings(tmp_path):
    script = """
import os, threading, time
from minitorch.backend import forks
import logging
loading, forking = threading.Event(), threading.Event()

def load():
    with forks.loading:
        loading.set()
        forking.wait()
        time.sleep(0.1)
        logging.getLogger("numba")

os.register_at_fork(before=forking.set)
threading.Thread(target=load).start()
loading.wait()
print(os.waitpid(os.fork() or os._exit(0), 0)[1])
"""
    assert output_of(tmp_path, script) == "0"


def test_lazy_names_can_be_first_used_from_several_threads(tmp_path):
    script = """
import operator, sys, threading, minitorch
from concurrent.futures import ThreadPoolExecutor
names = "nn.Linear conv2d optim.SGD save distributions.Normal utils.data.DataLoader nn.utils.rnn vmap tf.math".split()
start = threading.Barrier(len(names))

def use(name):
    start.wait()
    return operator.attrgetter(name)(minitorch)

sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(len(names)) as pool:
    print(len(list(pool.map(use, names))))
"""
    assert [output_of(tmp_path, script) for _ in range(4)] == ["9"] * 4
