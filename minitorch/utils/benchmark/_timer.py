"""Python's `timeit`, with a warm-up, a fixed number of threads, and a clock that waits for the GPU."""

from __future__ import annotations

import contextlib
import statistics
import textwrap
import timeit
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import minitorch

from ... import cuda
from ...backend.devices import gpus_in_use
from ...kernels.machine.thread_pool import thread_pool
from ._measurement import Measurement, TaskSpec

__all__ = ["Timer", "timer"]

_Callback: TypeAlias = Callable[[int, float], object]


def timer() -> float:
    """The clock in seconds, read once the GPU has finished its work."""
    if gpus_in_use():
        cuda.synchronize()
    return timeit.default_timer()


class Timer:
    """Times the Python code `stmt` on `num_threads` threads. `setup` runs before each block of runs, and is not timed.

    Both see `globals`, and minitorch as `torch`. In a `Compare`, `label` names the table, `sub_label` and `env` the
    row, and `description` the column.

        Timer("torch.mm(x, x)", globals={"x": minitorch.randn(64, 64)}).blocked_autorange().median
    """

    def __init__(
        self,
        stmt: str = "pass",
        setup: str = "pass",
        global_setup: str = "",
        timer: Callable[[], float] = timer,
        globals: dict[str, Any] | None = None,
        label: str | None = None,
        sub_label: str | None = None,
        description: str | None = None,
        env: str | None = None,
        num_threads: int = 1,
        language: str = "python",
    ) -> None:
        if language not in ("py", "python") or global_setup:
            raise NotImplementedError("Timer runs only Python. Leave out language and global_setup, which are for C++.")
        if not (isinstance(stmt, str) and isinstance(setup, str)):
            raise ValueError('stmt and setup are code in strings. To time a function: Timer("f()", globals={"f": f}).')
        if num_threads < 1:
            raise ValueError(f"num_threads must be positive, but got {num_threads}.")
        stmt, setup = (textwrap.dedent(code).removeprefix("\n").rstrip() for code in (stmt, setup))
        self._task = TaskSpec(stmt, setup, global_setup, label, sub_label, description, env, num_threads)
        self._timer = timeit.Timer(stmt, setup, timer, {"torch": minitorch, **(globals or {})})

    def timeit(self, number: int = 1_000_000) -> Measurement:
        """Warm up, then time one block of `number` runs."""
        if number < 1:
            raise ValueError(f"number must be positive, but got {number}.")
        with _threads(self._task.num_threads):
            self._timer.timeit(max(number // 100, 2))
            return Measurement(number, [self._timer.timeit(number)], self._task)

    def blocked_autorange(self, callback: _Callback | None = None, min_run_time: float = 0.2) -> Measurement:
        """Time blocks of runs for `min_run_time` seconds in all. `callback(runs, seconds)` hears of each block."""
        return self._repeat(min_run_time, lambda so_far, seconds: seconds >= min_run_time, callback)

    def adaptive_autorange(
        self,
        threshold: float = 0.1,
        *,
        min_run_time: float = 0.01,
        max_run_time: float = 10.0,
        callback: _Callback | None = None,
    ) -> Measurement:
        """Like `blocked_autorange`, but go on until `iqr / median < threshold`, or for `max_run_time` seconds."""

        def is_enough(so_far: Measurement, seconds: float) -> bool:
            may_stop = seconds >= min_run_time and len(so_far.raw_times) >= 4
            return seconds > max_run_time or (may_stop and so_far.meets_confidence(threshold))

        return self._repeat(0.05, is_enough, callback)

    def _repeat(
        self, longest_block: float, is_enough: Callable[[Measurement, float], bool], callback: _Callback | None
    ) -> Measurement:
        with _threads(self._task.num_threads):
            result, total = Measurement(self._block_size(longest_block), [], self._task), 0.0
            while not (result.raw_times and is_enough(result, total)):
                result.raw_times.append(seconds := self._timer.timeit(result.number_per_run))
                total += seconds
                if callback:
                    callback(result.number_per_run, seconds)
            return result

    def _block_size(self, longest: float) -> int:
        """The first power of ten of runs that dwarfs the cost of reading the clock, or that takes `longest` seconds."""
        self._timer.timeit(1)  # the first run may have kernels to compile
        overhead = statistics.median(self._timer.repeat(5, 0))
        wanted, number = min(max(10_000 * overhead, longest / 1000), longest), 1
        while self._timer.timeit(number) < wanted:
            number *= 10
        return number


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    before = thread_pool.size
    thread_pool.resize(count)
    try:
        yield
    finally:
        thread_pool.resize(before)
