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
    """Call a routine that uses BLAS or LAPACK."""
    with forks.lock:
        if counts := {library: count for library in _blas_libraries() if (count := library.get_num_threads()) > 1}:
            try:
                for library in counts:
                    library.set_num_threads(1)
                result = routine(*args, **kwargs)
                _set_counts(counts)
                return result
            except BaseException:  # unlike `finally`, this covers a Ctrl-C while the counts are put back
                _set_counts(counts)
                raise
    return routine(*args, **kwargs)  # BLAS has one thread as it is, so other callers need not wait


def limit_this_thread() -> None:
    """For a new thread, while another is in `on_one_thread`. MKL and OpenMP keep a count for each thread."""
    _set_counts({library: 1 for library in _blas_libraries() if library.get_num_threads() > 1})


def set_library_threads(count: int) -> None:
    """Set the count of every BLAS and OpenMP library that is loaded."""
    with forks.lock:
        _set_counts({library: count for library in _libraries() if library.get_num_threads() != count})


def _set_counts(counts: dict[Any, int]) -> None:
    for library, count in counts.items():
        library.set_num_threads(count)
        if hasattr(library, "clear_controlling_thread"):  # or threadpoolctl would ignore every other thread from now on
            library.clear_controlling_thread()


def _libraries() -> list[Any]:
    """A controller for each loaded library whose threads can be set. Apple's Accelerate has none."""
    if sys.platform == "emscripten":  # a browser has no threads
        return []
    import threadpoolctl  # here, since a script with only small products never needs it

    return list(threadpoolctl.ThreadpoolController().lib_controllers)


@functools.cache
def _blas_libraries() -> list[Any]:
    return [library for library in _libraries() if library.user_api == "blas"]
