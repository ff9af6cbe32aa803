"""Python's `multiprocessing`, with `spawn` added. A tensor that is sent to another process is copied, unless
`share_memory_()` was called on it."""

from __future__ import annotations

import multiprocessing
import multiprocessing.connection
import sys
import traceback
from collections.abc import Callable, Sequence
from multiprocessing import *  # noqa: F403  # this module is a drop-in replacement
from typing import Any

from ..backend.namespaces import publish

__all__ = ["ProcessContext", "ProcessExitedException", "ProcessRaisedException", "set_sharing_strategy", "spawn"]
__all__ += multiprocessing.__all__


class ProcessRaisedException(Exception):
    """A process of `spawn` raised an error. The message holds its traceback."""


class ProcessExitedException(Exception):
    """A process of `spawn` ended with a status other than 0."""


class ProcessContext:
    """The processes that `spawn` started."""

    def __init__(self) -> None:
        self.processes: list[Any] = []
        self._reports: dict[int, Any] = {}  # for each process still running, the pipe for its traceback

    def pids(self) -> list[int]:
        """Their process ids."""
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None) -> bool:
        """Wait for a process to end, and say whether all have. If one failed, stop the others and raise."""
        ranks = {pipe: rank for rank, pipe in self._reports.items()}
        ranks |= {self.processes[rank].sentinel: rank for rank in self._reports}
        ready = multiprocessing.connection.wait(ranks, timeout) if ranks else []
        for rank in sorted({ranks[handle] for handle in ready}):
            with self._reports.pop(rank) as pipe:
                trace = _received(pipe)
            self.processes[rank].join()
            if status := self.processes[rank].exitcode:
                for process in self.processes:
                    process.terminate()
                    process.join()
                if trace:
                    raise ProcessRaisedException(f"Process {rank} failed:\n\n{trace}")
                raise ProcessExitedException(f"Process {rank} ended with status {status}.")
        return not self._reports


def _received(pipe: Any) -> str:
    try:
        return str(pipe.recv()) if pipe.poll() else ""
    except (EOFError, OSError):
        return ""


def _run(fn: Callable[..., object], rank: int, args: Sequence[object], report: Any) -> None:
    try:
        fn(rank, *args)
    except Exception:
        report.send(traceback.format_exc())
        sys.exit(1)


def spawn(
    fn: Callable[..., object],
    args: Sequence[object] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Call `fn(rank, *args)` in each of `nprocs` new processes, and wait for them unless `join` is off."""
    context: Any = multiprocessing.get_context(start_method)
    team = ProcessContext()
    for rank in range(nprocs):
        team._reports[rank], theirs = context.Pipe(duplex=False)
        team.processes.append(context.Process(target=_run, args=(fn, rank, args, theirs), daemon=daemon))
        team.processes[rank].start()
        theirs.close()
    while join and not team.join():
        pass
    return None if join else team


def set_sharing_strategy(new_strategy: str) -> None:
    """Nothing, since only the tensors that `share_memory_()` moved hold a file descriptor."""


publish(__name__)
