"""The main process's side of loading in parallel: starting workers, keeping them busy, and stopping them."""

from __future__ import annotations

import contextlib
import itertools
import os
import pickle
import signal
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.reduction import ForkingPickler
from typing import Any, Self

from ...kernels.machine.blas import loaded_libraries
from ...kernels.machine.interrupts import uninterrupted
from ._worker import Job, Order, Reply, work

_GRACE_SECONDS = 0.5  # for workers to finish what they are doing, before they are killed
_MAIN_GUARD = (
    "Where workers are not forked, as on macOS, on Windows and from Python 3.14 on, the script needs "
    "`if __name__ == '__main__':`, and the dataset's class must be importable."
)

_our_ends: weakref.WeakSet[Connection] = weakref.WeakSet()


def _close_our_ends() -> None:
    """A worker ends when our end of its pipe closes, even if we lost track of it. So no child may keep a copy."""
    for pipe in _our_ends:
        pipe.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_our_ends)


class WorkerPool:
    """Processes that make batches. Each has `prefetch` orders open, and gets a new one for each batch it hands in.

    Replies are read in the order of the orders, so the batches come as they would without workers.
    """

    def __init__(self, job: Job, context: Any, prefetch: int, timeout: float, in_order: bool, persistent: bool) -> None:
        self.prefetch = prefetch
        self.timeout = timeout
        self.in_order = in_order
        self.persistent = persistent
        self.processes: list[BaseProcess] = []
        self.pipes: list[Connection] = []
        self.waiting: deque[int] = deque()  # the worker of each open order, oldest first
        self.keys: Iterator[Any] = iter(())
        self.close = weakref.finalize(self, _stop, self.processes, self.pipes, os.getpid())
        loaded_libraries()  # which is slow only the first time, and every forked worker needs it
        with self._closing_on_failure():
            parcels = [self._start(number, job, context) for number in range(job.num_workers)]
            for number, parcel in enumerate(parcels):
                if parcel.contents is not None:
                    self._send(number, parcel.contents)

    def is_running(self) -> bool:
        """Whether this process can give orders. A forked copy of the pool cannot."""
        return self.close.alive and not any(pipe.closed for pipe in self.pipes)

    @uninterrupted()
    def _start(self, number: int, job: Job, context: Any) -> _Parcel:
        ours, theirs = context.Pipe()
        _our_ends.add(ours)
        self.pipes.append(ours)
        parcel = _Parcel(job)
        process = context.Process(
            target=work, args=(number, theirs, job if context.get_start_method() == "fork" else parcel), daemon=True
        )
        with theirs:  # once only the worker holds that end, its death shows as the end of the pipe
            try:
                process.start()
            except (ConnectionError, EOFError) as error:  # the fork server died, as it ran the script
                raise RuntimeError(f"DataLoader worker {number} could not start. {_MAIN_GUARD}") from error
        self.processes.append(process)
        return parcel

    def begin(self, keys: Iterable[Any]) -> Self:
        """Start an epoch, dropping what is left of the one before."""
        with self._closing_on_failure():
            while self.waiting:
                self._receive()
            self.keys = iter(keys)
            for number in range(len(self.pipes)):
                self._send(number, pickle.dumps((Order.REWIND, None)))
            for number in [*range(len(self.pipes))] * self.prefetch:
                self._order(number)
        return self

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        while self.waiting:
            with self._closing_on_failure():
                number, message = self._receive()
                reply, content = pickle.loads(message)
                if reply is Reply.EXHAUSTED:
                    continue
                self._order(number)
            if reply is Reply.BATCH:
                return content
            try:
                raise content
            finally:
                del content  # or the error and this frame would keep each other, and so the workers, alive
        if not self.persistent:
            self.close()
        raise StopIteration

    def _order(self, number: int) -> None:
        for key in itertools.islice(self.keys, 1):
            self._send(number, pickle.dumps((Order.FETCH, key)))
            self.waiting.append(number)

    def _send(self, number: int, message: bytes) -> None:
        # If the worker is dead, waiting for its reply reports that.
        with contextlib.suppress(OSError):
            self.pipes[number].send_bytes(message)

    def _receive(self) -> tuple[int, bytes]:
        """The next reply, and which worker it is from."""
        wanted = [self.waiting[0]] if self.in_order else list(dict.fromkeys(self.waiting))
        deaths = [process.sentinel for process in self.processes]
        ready = wait([*(self.pipes[number] for number in wanted), *deaths], self.timeout or None)
        if not ready:
            raise RuntimeError(
                f"DataLoader timed out after {self.timeout} seconds, waiting for worker {wanted[0]}. "
                "Raise timeout, or find the slow sample with num_workers=0."
            )
        for number in wanted:
            if self.pipes[number] in ready:
                self.waiting.remove(number)
                with contextlib.suppress(EOFError, OSError):
                    return number, self.pipes[number].recv_bytes()
                raise self._death_of(number)
        raise self._death_of(next(number for number, death in enumerate(deaths) if death in ready))

    def _death_of(self, number: int) -> RuntimeError:
        process = self.processes[number]
        process.join(_GRACE_SECONDS)
        code = process.exitcode
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code and code < 0 else f"exit code {code}"
        return RuntimeError(
            f"DataLoader worker {number} (pid {process.pid}) exited unexpectedly, with {cause}. It may have run out "
            f"of memory; num_workers=0 shows errors directly. {_MAIN_GUARD}"
        )

    @contextlib.contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.waiting.clear()
            self.close()
            raise


class _Parcel:
    """A job that is pickled while its worker is spawned, but travels afterwards. The worker gets None for it.

    Locks and shared values can be pickled only at that time. But if a process dies before it has read large
    arguments, as it does in a script with no main guard, `multiprocessing` waits for it for ever.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.contents: bytes | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        self.contents = bytes(ForkingPickler.dumps(self.job))
        return type(None), ()


def _stop(processes: list[BaseProcess], pipes: list[Connection], owner: int) -> None:
    if os.getpid() != owner:  # a forked process has copies of these, which are not its to stop
        return
    try:
        for pipe in pipes:
            with contextlib.suppress(OSError):
                pipe.send_bytes(b"")
        deadline = time.monotonic() + _GRACE_SECONDS
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
    finally:
        with uninterrupted():
            for pipe in pipes:
                pipe.close()
            for process in processes:
                process.kill()
                process.join()
