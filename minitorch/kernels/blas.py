"""Calling BLAS and LAPACK without their threads.

BLAS's own threads spin long after each product, and would fight the thread pool for the cores. They round differently
for each number of threads, and a fork in the middle of a product hangs them. So BLAS is held to one thread for the
length of each call. Between calls it has its threads back, for the program's own NumPy code.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from ..backend import forks

P = ParamSpec("P")
R = TypeVar("R")


def on_one_thread(routine: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a routine that uses BLAS or LAPACK. If their count has to be changed, other callers wait their turn."""
    with forks.blas:
        if counts := _threaded_libraries():
            try:
                _set_counts(dict.fromkeys(counts, 1))
                result = routine(*args, **kwargs)
                _set_counts(counts)  # inside the `try`, since Ctrl-C could cut a `finally` short
                return result
            except BaseException:
                _set_counts(counts)
                raise
    return routine(*args, **kwargs)


def limit_this_thread() -> None:
    """For a new thread, while another is in `on_one_thread`. MKL and OpenMP keep a count for each thread."""
    _set_counts(dict.fromkeys(_threaded_libraries(), 1))


def change_thread_counts(change: Callable[[int], int]) -> None:
    """Apply `change` to the count of every BLAS and OpenMP library that is loaded."""
    with forks.blas:
        counts = {library: library.get_num_threads() for library in loaded_libraries()}
        _set_counts({library: change(count) for library, count in counts.items() if change(count) != count})


def _set_counts(counts: dict[Any, int]) -> None:
    for library, count in counts.items():
        # From 3.8 on, threadpoolctl lets only the first thread that asks set OpenBLAS's count.
        if has_owner := hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread(force=True)
        library.set_num_threads(count)
        if has_owner:
            library.clear_controlling_thread(force=True)


def loaded_libraries() -> list[Any]:
    """A controller for each library whose threads can be set. Apple's Accelerate has none."""
    if sys.platform == "emscripten":  # a browser has no threads
        return []
    import threadpoolctl  # here, since a script with only small products never needs it

    return list(threadpoolctl.ThreadpoolController().lib_controllers)


@functools.cache
def _blas_libraries() -> list[Any]:
    return [library for library in loaded_libraries() if library.user_api == "blas"]


def _threaded_libraries() -> dict[Any, int]:
    """Each BLAS that has more than one thread, with its count."""
    return {library: count for library in _blas_libraries() if (count := library.get_num_threads()) > 1}
