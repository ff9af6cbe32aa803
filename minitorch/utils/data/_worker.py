"""What runs inside a worker process.

The main process sends orders down a pipe, and gets one reply to each `FETCH`, in order. Two threads read and write
the pipe, so that neither process ever blocks on a full one, and the worker goes on to its next batch meanwhile.
"""

from __future__ import annotations

import contextlib
import enum
import multiprocessing
import os
import pickle
import queue
import random
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

import numpy as np

from ...kernels.machine.thread_pool import thread_pool
from ...ops.random.generator import manual_seed
from ._fetching import Fetcher


class Order(enum.Enum):
    FETCH = enum.auto()
    REWIND = enum.auto()


class Reply(enum.Enum):
    BATCH = enum.auto()
    ERROR = enum.auto()
    EXHAUSTED = enum.auto()


@dataclass(frozen=True)
class WorkerInfo:
    """Which worker this is, its seed, and its own copy of the dataset."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


@dataclass
class Job:
    fetcher: Fetcher
    prepare: Callable[[int], None] | None
    num_workers: int
    seed: int


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Inside a loader's worker, its `id`, `num_workers`, `seed` and `dataset`. In the main process, None."""
    return _info


def work(number: int, pipe: Connection, inherited: Job | None) -> None:
    """The life of worker `number`. Unless it was forked, its job is the first thing in the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process, which then stops its workers
    job: Job = inherited or pipe.recv()
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    stopped = threading.Event()
    threading.Thread(target=_read, args=(pipe, orders, stopped), daemon=True).start()
    threading.Thread(target=_write, args=(pipe, replies), daemon=True).start()
    failure = None
    try:
        _set_up(number, job)
    except Exception as error:
        failure = _report(error, number)
    stream: Iterator[Any] | None = None
    while (message := orders.get()) and not stopped.is_set():
        try:
            order, key = pickle.loads(message)
            if order is Order.REWIND:
                stream = None
                continue
            if stream is None and job.fetcher.stream is not None and not failure:
                stream = job.fetcher.batches(())
            replies.put(failure or pickle.dumps(_answer(job.fetcher, stream, key), pickle.HIGHEST_PROTOCOL))
        except Exception as error:
            replies.put(_report(error, number))


def _answer(fetcher: Fetcher, stream: Iterator[Any] | None, key: Any) -> tuple[Reply, Any]:
    if stream is None:
        return Reply.BATCH, fetcher.fetch(key)
    return next(((Reply.BATCH, batch) for batch in stream), (Reply.EXHAUSTED, None))


def _set_up(number: int, job: Job) -> None:
    """Give each random generator a seed of this worker's own, or all workers would draw the same numbers."""
    global _info
    _info = WorkerInfo(number, job.num_workers, job.seed + number, job.fetcher.dataset)
    random.seed(_info.seed)
    manual_seed(_info.seed)
    np.random.seed(np.random.SeedSequence([number, job.seed % 2**32, job.seed >> 32, 0]).generate_state(4))
    thread_pool.limit(1)  # the workers themselves fill the cores
    if job.prepare is not None:
        job.prepare(number)


def _read(pipe: Connection, orders: queue.SimpleQueue[bytes], stopped: threading.Event) -> None:
    """Pass orders on until the empty one, which says to stop. If the main process is gone, end this one."""
    parent = multiprocessing.parent_process()
    with contextlib.suppress(EOFError, OSError):
        while parent is not None and parent.sentinel not in wait([pipe, parent.sentinel]):
            if not (message := pipe.recv_bytes()):
                stopped.set()
            orders.put(message)
    os._exit(0)


def _write(pipe: Connection, replies: queue.SimpleQueue[bytes]) -> None:
    with contextlib.suppress(OSError):
        while True:
            pipe.send_bytes(replies.get())


class _Verbatim(str):
    """A message that keeps its line breaks in a KeyError, which shows the `repr` of its argument."""

    def __repr__(self) -> str:
        return str(self)


def _report(error: Exception, number: int) -> bytes:
    """The reply for an error: one of its class if that can travel, with the worker's traceback for a message."""
    trace = "".join(traceback.format_exception(error))
    message = _Verbatim(f"{type(error).__name__} in DataLoader worker {number}: {error}\n\n{trace}")
    if not isinstance(error, StopIteration):  # which would end the epoch in silence
        with contextlib.suppress(Exception):
            reply = pickle.dumps((Reply.ERROR, type(error)(message)))
            pickle.loads(reply)
            return reply
    return pickle.dumps((Reply.ERROR, RuntimeError(message)))
