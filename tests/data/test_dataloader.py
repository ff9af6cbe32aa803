"""The loader's worker processes."""

import multiprocessing
import os
import random
import signal
import sys
import time

import numpy as np
import pytest
import threadpoolctl

import minitorch
from minitorch.utils import data

from ..oracle import assert_agrees
from ..scripts import forking, output_of, run_script

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*use of fork")


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


class Calls:
    """Sample `i` is `function(i)`."""

    def __init__(self, function, length=8):
        self.function, self.length = function, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.function(index)


def forked(function, length=8, **options):
    return data.DataLoader(Calls(function, length), None, num_workers=2, multiprocessing_context="fork", **options)


@forking
@pytest.mark.parametrize("persistent", [False, True])
def test_order_and_seeds(torch, persistent):
    def program(m):
        def sample(index):
            info = m.utils.data.get_worker_info()
            return index, info.id, info.seed, m.rand(1, device="cpu"), random.random(), np.random.rand()

        options = {"num_workers": 2, "persistent_workers": persistent, "multiprocessing_context": "fork"}
        loader = m.utils.data.DataLoader(Calls(sample, 9), 2, shuffle=True, **options)
        return list(loader), list(loader), m.rand(1)

    assert_agrees(torch, program)


@forking
@pytest.mark.parametrize("drop_last", [False, True])
def test_streams_of_unequal_length(torch, drop_last):
    def program(m):
        class Stream(m.utils.data.IterableDataset):
            def __iter__(self):
                number = m.utils.data.get_worker_info().id
                return iter(range(100 * number, 100 * number + (9, 1, 4)[number]))

        options = {"num_workers": 3, "persistent_workers": True, "multiprocessing_context": "fork"}
        loader = m.utils.data.DataLoader(Stream(), 2, drop_last=drop_last, **options)
        return next(iter(loader)), list(loader), list(loader)

    assert_agrees(torch, program)


def test_spawned_workers():
    dataset = data.TensorDataset(minitorch.arange(100_000))
    dataset.shared = multiprocessing.get_context("spawn").Value("i")
    loader = data.DataLoader(dataset, 40_000, num_workers=2, multiprocessing_context="spawn")
    assert minitorch.equal(minitorch.cat([batch for (batch,) in loader]), dataset.tensors[0])


@forking
def test_prefetching_is_bounded_and_a_break_stops_the_workers():
    asked = []
    sampler = (asked.append(index) or index for index in range(1000))
    for _ in forked(lambda index: np.zeros(100_000), sampler=sampler, prefetch_factor=3):
        break
    assert len(asked) == 2 * 3 + 1


@forking
def test_out_of_order_batches_do_not_wait():
    release = multiprocessing.get_context("fork").Event()
    batches = iter(forked(lambda index: index if index or not release.wait(30) else 0, in_order=False))
    first = next(batches)
    release.set()
    assert (first, sorted(batches)) == (1, [0, 2, 3, 4, 5, 6, 7])


@forking
def test_an_error_keeps_its_class_and_the_epoch_can_go_on():
    batches = iter(forked({0: 0, 2: 2}.__getitem__, 3))
    assert next(batches) == 0
    with pytest.raises(KeyError, match=r"(?s)worker 1.*\nTraceback"):
        next(batches)
    assert list(batches) == [2]


@forking
@pytest.mark.parametrize(
    ("function", "options", "error", "words"),
    [
        (lambda index: os._exit(3), {}, RuntimeError, "exit code 3"),
        (lambda index: os.kill(os.getpid(), signal.SIGKILL), {}, RuntimeError, "signal 9"),
        (lambda index: time.sleep(60), {"timeout": 0.1}, RuntimeError, "timed out"),
        (lambda index: next(iter(())), {}, RuntimeError, "StopIteration"),
        (lambda index: b"\xff".decode(), {}, RuntimeError, "UnicodeDecodeError"),
        (lambda index: (i for i in ()), {}, TypeError, "pickle"),
        (int, {"worker_init_fn": lambda number: 1 / 0}, ZeroDivisionError, "worker 0"),
    ],
)
def test_failing_workers(function, options, error, words):
    with pytest.raises(error, match=words):
        list(forked(function, **options))


@forking
def test_an_interrupt_stops_the_workers(monkeypatch):
    def interrupted(*args):
        raise KeyboardInterrupt

    loader = forked(int, persistent_workers=True)
    with monkeypatch.context() as patch:
        patch.setattr("minitorch.utils.data._worker_pool.wait", interrupted)
        with pytest.raises(KeyboardInterrupt):
            list(loader)
    assert not any(process.is_alive() for process in loader._pool.processes)
    assert list(loader) == list(range(8))


@forking
def test_workers_end_with_a_killed_main_process(tmp_path):
    # The workers hold the script's output open, so the run returns only once they are gone too.
    script = """import os, time
from minitorch.utils.data import DataLoader
batches = iter(DataLoader([0, 100, 100], None, collate_fn=time.sleep, num_workers=2, multiprocessing_context="fork"))
next(batches)
os.kill(os.getpid(), 9)"""
    assert run_script(tmp_path, script).returncode == -9


@forking
@pytest.mark.parametrize("sign", ["SIGINT", "SIGALRM"])
def test_an_interrupt_at_any_moment_leaves_no_worker(tmp_path, sign):
    # Each worker holds `alive` open, so reading the other end returns only once they are all gone.
    script = f"""
import gc, os, random, signal, minitorch
loader = minitorch.utils.data.DataLoader(minitorch.ones(16, 50_000), 4, num_workers=2, multiprocessing_context="fork")
list(loader)
end, alive = os.pipe()
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, lambda *_: signal.getsignal(signal.SIGINT)(signal.SIGINT, None))
if {sign == "SIGALRM"}:  # a handler of the program's own, which nothing puts off
    signal.signal(signal.SIGALRM, signal.default_int_handler)
random.seed(0)
for _ in range(40):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-3, 0.05))
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            list(loader)
    except (KeyboardInterrupt, Exception):
        pass
gc.collect()
os.close(alive)
print(os.read(end, 1), flush=True)
os._exit(0)
"""
    assert output_of(tmp_path, script) == "b''"


def thread_counts(index):
    return {minitorch.get_num_threads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())}


@pytest.mark.parametrize("method", [pytest.param("fork", marks=forking), "spawn"])
def test_each_worker_computes_on_one_thread(set_threads, method):
    set_threads(2)
    loader = data.DataLoader(Calls(thread_counts, 1), None, num_workers=1, multiprocessing_context=method)
    assert list(loader) == [{1}]
    assert thread_counts(0) == {2}


@forking
def test_a_forked_process_gets_persistent_workers_of_its_own():
    loader = forked(int, persistent_workers=True)
    list(loader)
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(len(list(loader))))
    child.start()
    child.join()
    assert child.exitcode == len(list(loader)) == 8


@pytest.mark.parametrize("method", sorted({"spawn", "forkserver"} & set(multiprocessing.get_all_start_methods())))
def test_a_missing_main_guard_is_reported(tmp_path, method):
    script = f"""from minitorch.utils.data import DataLoader
list(DataLoader(list(range(500_000)), num_workers=1, multiprocessing_context={method!r}))"""
    message = run_script(tmp_path, script).stderr.splitlines()[-1]
    assert "DataLoader worker 0" in message and "if __name__ == '__main__':" in message
