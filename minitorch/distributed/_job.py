"""This process's part in an MPI job, and the roll call that keeps the job from hanging.

MPI waits for ever for a rank that has gone another way. So before each exchange, and once more as it exits, every rank
says what it is about to do. If the answers differ, the job ends with all of them in the message.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import io
import os
import sys
import time
from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING, ClassVar, NoReturn

from ..backend.extras import require
from ..kernels.machine.thread_pool import thread_pool, usable_cores

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_INTERRUPTED = "It was interrupted, by Ctrl-C or by the launcher because another rank died."
_STANDARD_ERROR = 2
_ANSWER_BYTES = 192
_EAGER_SECONDS = 0.005  # a rank that has waited longer sleeps between looks, which frees its core


class DistError(RuntimeError):
    """The ranks are out of step, or one did not answer in time."""


class Job:
    """The ranks that were launched together. A process joins once, and stays until it exits."""

    _joined: ClassVar[Job | None] = None

    @classmethod
    def join(cls, timeout: float) -> Job:
        """The job. If another rank ended before joining, MPI waits where only a watchdog can stop it."""
        if cls._joined is None:
            faulthandler.dump_traceback_later(timeout, exit=True, file=_STANDARD_ERROR)
            try:
                cls._joined = cls()
            finally:
                faulthandler.cancel_dump_traceback_later()
        return cls._joined

    def __init__(self) -> None:
        self.mpi = require("mpi4py.MPI", "mpi", "minitorch.distributed")  # waits for every rank to get here
        self._require_mpi("join the job")
        self.world: Intracomm = self.mpi.COMM_WORLD.Dup()  # so that a program's own MPI calls never meet ours
        self.machine = self.world.Split_type(self.mpi.COMM_TYPE_SHARED)
        self.rank: int = self.world.rank
        self.size: int = self.world.size
        self.timeout = float("inf")
        self._broken = False
        self._show_exception, sys.excepthook = sys.excepthook, self._on_exception
        # MPI deletes this attribute as it begins to finalize, so a program's own `MPI.Finalize()` counts as its exit.
        self._farewell = self.mpi.Comm.Create_keyval(delete_fn=lambda *_: self._leave())
        self.mpi.COMM_SELF.Set_attr(self._farewell, True)
        atexit.register(self._on_exit)
        self._share_cores()
        _spare_gforker()

    @contextlib.contextmanager
    def exchange(self, purpose: str) -> Iterator[Intracomm]:
        """The ranks, once all of them have come for the same `purpose`."""
        self._require_mpi(purpose)
        if self._broken:
            raise DistError(f"Cannot {purpose}: an earlier exchange between the ranks failed. Start the job again.")
        self._broken = True  # stays so if anything interrupts, since the others may be left waiting
        self._call_roll(purpose, self.timeout)
        yield self.world
        self._broken = False

    def _require_mpi(self, purpose: str) -> None:
        if self.mpi.Is_finalized():
            raise DistError(f"Cannot {purpose} after MPI.Finalize(). Call that last, or leave it out.")

    def _call_roll(self, purpose: str, timeout: float) -> None:
        ours = purpose.encode()[:_ANSWER_BYTES].ljust(_ANSWER_BYTES)
        answers = bytearray(_ANSWER_BYTES * self.size)
        request, start = self.world.Iallgather(ours, answers), time.monotonic()
        self._pending = ours, answers  # MPI may use them after a timeout too
        while not request.Test():
            waited = time.monotonic() - start
            if waited > timeout:
                raise DistError(
                    f"Rank {self.rank} waited {timeout:g} s for the others to {purpose}. "
                    "If they need longer, raise init_process_group's timeout."
                )
            if waited > _EAGER_SECONDS:
                time.sleep(min(waited / 50, 0.01))
        if answers != ours * self.size:
            first_to_say: dict[str, int] = {}
            for rank in range(self.size):
                answer = answers[rank * _ANSWER_BYTES :][:_ANSWER_BYTES]
                first_to_say.setdefault(answer.decode(errors="replace").rstrip(), rank)
            found = "; ".join(f"rank {rank} is about to {answer}" for answer, rank in first_to_say.items())
            raise DistError(f"The ranks are out of step: {found}. All must make the same calls in the same order.")

    def _share_cores(self) -> None:
        """Without this, each rank's matrix products would start a thread for every core of the machine."""
        share = max(len(set().union(*self.machine.allgather(usable_cores()))) // self.machine.size, 1)
        thread_pool.limit(share)

    def _on_exception(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self._show_exception(kind, error, trace)
        if self.size > 1 and not self.mpi.Is_finalized():
            self._abort(_INTERRUPTED if kind is KeyboardInterrupt else f"It raised {kind.__name__}.")

    def _on_exit(self) -> None:
        if not self.mpi.Is_finalized():
            self.mpi.COMM_SELF.Delete_attr(self._farewell)

    def _leave(self) -> None:
        if self._broken:
            self._abort("It left in the middle of an exchange.")
        try:
            self._call_roll("exit", float("inf"))  # another rank may still be testing or saving
        except (DistError, KeyboardInterrupt) as error:
            self._abort(str(error) or _INTERRUPTED)

    def _abort(self, reason: str) -> NoReturn:
        with contextlib.suppress(OSError, ValueError):  # a closed stream must not keep the job alive
            print(f"Rank {self.rank} is ending the job. {reason}", file=sys.stderr, flush=True)
            sys.stdout.flush()
        time.sleep(0.1)  # the launcher drops whatever output it has not yet passed on
        self.mpi.COMM_WORLD.Abort(1)
        os._exit(1)


def _spare_gforker() -> None:
    """MPICH's gforker drops output, or the whole job, at a byte outside ASCII, such as a progress bar's."""
    if "PMI_DEBUG" in os.environ and "MPI_LOCALNRANKS" not in os.environ:  # the second is the usual launcher's
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="ascii", errors="backslashreplace")
