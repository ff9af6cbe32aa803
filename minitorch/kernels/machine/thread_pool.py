"""The thread pool, which runs the pieces of large matrix products and the parts of Numba's loops.

The caller always works too, and takes back whatever no worker has started. So it never waits for a thread that is
asleep, or that has lost its core to another program. At worst it does everything itself.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import contextvars
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue

import numpy as np

from ...backend import forks
from ...backend.arrays import Array
from .blas import change_thread_counts, limit_this_thread, on_one_thread
from .interrupts import uninterrupted

Job = Callable[[], object]

MOST_THREADS = 256


def usable_cores() -> set[int]:
    """The processors that this process may run on."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def _default_size() -> int:
    """A thread for each core, unless the environment asks numerical libraries for fewer."""
    settings = (os.environ.get(f"{library}_NUM_THREADS", "") for library in ("OPENBLAS", "MKL", "OMP"))
    firsts = (setting.partition(",")[0].strip() for setting in settings)  # OpenMP takes a count for each nesting level
    asked = next((int(first) for first in firsts if first.isdecimal() and int(first)), MOST_THREADS)
    return min(asked, len(usable_cores()), MOST_THREADS)


class Worker:
    """A thread that sleeps until it is sent a job."""

    def __init__(self, pool: ThreadPool, number: int) -> None:
        self.jobs: SimpleQueue[Job | None] = SimpleQueue()
        self.bell = np.zeros(1, np.intp)  # tells compiled code that `jobs` has something
        self.asleep = True
        self._ready, self.ended = threading.Event(), threading.Event()
        _thread.start_new_thread(self._live, (pool, number))  # unlisted, for programs that join every thread
        self._ready.wait()

    def send(self, job: Job | None) -> None:
        """Have it run `job`. None ends the thread."""
        self.jobs.put(job)
        self.bell[0] = 1

    def _live(self, pool: ThreadPool, number: int) -> None:
        try:
            limit_this_thread()
            self._ready.set()
            while job := self.jobs.get():
                self.asleep = False
                job()
                self.bell[0] = 0
                if pool.stand_by and self.jobs.empty():
                    pool.stand_by(number, self.bell)
                self.asleep = True
        finally:
            self._ready.set()
            self.ended.set()


class ThreadPool:
    """`size` threads: whichever one calls, and workers numbered from 1, which start when they are first needed."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.stand_by: Callable[[int, Array], None] | None = None  # what a worker does between a job and sleep
        self._workers: list[Worker] = []
        atexit.register(self.close)  # a worker must not be in compiled code when Python frees that
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._workers.clear)

    def resize(self, size: int) -> None:
        """Use this many threads, and have the libraries that other code in this process calls do the same."""
        self.size = min(size, MOST_THREADS)
        change_thread_counts(lambda count: self.size)

    def limit(self, most: int) -> None:
        """Like `resize`, but it raises no count."""
        self.size = min(self.size, most)
        change_thread_counts(lambda count: min(count, most))

    def close(self) -> None:
        """End the workers. Later work falls to the caller."""
        self.size = 1
        for worker in self._workers:
            worker.send(None)
        for worker in self._workers:
            worker.ended.wait()

    def _first_workers(self, count: int) -> list[Worker]:
        if len(self._workers) < count:
            with forks.blas, uninterrupted(), contextlib.suppress(RuntimeError):  # the system allows no more threads
                while len(self._workers) < count:
                    self._workers.append(on_one_thread(Worker, self, len(self._workers) + 1))
        return self._workers[:count]

    def wake(self, count: int) -> None:
        """Have the first `count` workers stand by. This does not wait for them."""
        for worker in self._workers if len(self._workers) == count else self._first_workers(count):
            if worker.asleep and worker.jobs.empty():
                worker.jobs.put(lambda: None)

    def run(self, jobs: Sequence[Job], threads: int) -> None:
        """Run all the jobs, on up to this many threads. Only those that release the GIL run side by side."""
        waiting: deque[Job] = deque(jobs)
        outcomes: SimpleQueue[Exception | None] = SimpleQueue()

        def work(take: Callable[[], Job]) -> None:
            for job in _until_empty(take):
                try:
                    job()
                    outcomes.put(None)
                except Exception as error:
                    outcomes.put(error)

        try:
            for worker in self._first_workers(max(min(self.size, threads, len(jobs)) - 1, 0)):
                context = contextvars.copy_context()  # which holds `np.errstate`
                worker.send(functools.partial(context.run, work, waiting.pop))
            work(waiting.popleft)
            errors = [error for _ in jobs if (error := outcomes.get())]
        finally:
            waiting.clear()  # after Ctrl-C, the workers start nothing more
        if errors:
            raise errors[0]


def _until_empty(take: Callable[[], Job]) -> Iterator[Job]:
    try:
        while True:
            yield take()
    except IndexError:
        return


thread_pool = ThreadPool(_default_size())
