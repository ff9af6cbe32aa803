"""Calling BLAS and LAPACK without their threads.

BLAS's own threads spin long after each product, and would fight the thread pool for the cores. They round differently
for each number of threads, and a fork in the middle of a product hangs them. So BLAS is held to one thread for the
length of each call. Between calls it has its threads back, for the program's own NumPy code.
"""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

from ...backend import forks

P = ParamSpec("P")
R = TypeVar("R")


class Library(NamedTuple):
    """The functions that read and set a native library's number of threads."""

    get_count: Callable[[], int]
    set_count: Callable[[int], object]


def on_one_thread(routine: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a routine that uses BLAS or LAPACK. If their count has to be changed, other callers wait their turn."""
    with forks.blas:
        if counts := [(library, count) for library in _blas_libraries() if (count := library.get_count()) > 1]:
            try:
                for library, _ in counts:
                    library.set_count(1)
                result = routine(*args, **kwargs)
                _restore(counts)  # inside the `try`, since Ctrl-C could cut a `finally` short
                return result
            except BaseException:
                _restore(counts)
                raise
    return routine(*args, **kwargs)


def _restore(counts: list[tuple[Library, int]]) -> None:
    for library, count in counts:
        library.set_count(count)


def limit_this_thread() -> None:
    """For a new thread, while another is in `on_one_thread`. MKL and OpenMP keep a count for each thread."""
    for library in _blas_libraries():
        library.set_count(1)


def change_thread_counts(change: Callable[[int], int]) -> None:
    """Apply `change` to the count of every BLAS and OpenMP library that is loaded."""
    with forks.blas:
        for library in loaded_libraries("blas", "openmp"):
            if change(count := library.get_count()) != count:
                library.set_count(change(count))


def loaded_libraries(*interfaces: str) -> list[Library]:
    """Those of these interfaces whose threads can be set. Apple's Accelerate is not among them."""
    if sys.platform == "emscripten":  # a browser has no threads
        return []
    import threadpoolctl  # here, since a script with only small products never needs it

    controllers = threadpoolctl.ThreadpoolController().lib_controllers
    return [_library(controller) for controller in controllers if controller.user_api in interfaces]


def _library(controller: Any) -> Library:
    """OpenBLAS is called directly: that is quicker, and threadpoolctl 3.8 lets only one thread change its count."""
    if controller.internal_api == "openblas" and controller.threading_layer != "openmp":
        for prefix, suffix in itertools.product(("scipy_", ""), ("64_", "_64", "")):  # as its builds rename it
            names = [f"{prefix}openblas_{verb}_num_threads{suffix}" for verb in ("get", "set")]
            if hasattr(controller.dynlib, names[0]):
                return Library(*(getattr(controller.dynlib, name) for name in names))
    return Library(controller.get_num_threads, controller.set_num_threads)


@functools.cache
def _blas_libraries() -> list[Library]:
    return loaded_libraries("blas")
