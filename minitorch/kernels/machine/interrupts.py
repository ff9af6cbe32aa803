"""Keeping Ctrl-C and forks out of work that must not be left half done."""

from __future__ import annotations

import contextlib
import gc
import signal
import threading
from collections.abc import Iterator

from ...backend import forks


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block ends."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):  # nothing would be raised
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, frame: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(signal.SIGINT, None)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Put off the collection of cyclic garbage until the block ends."""
    collects = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if collects:
            gc.enable()


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """A block in which Numba loads or compiles. If that is stopped halfway, Numba stays broken until a restart."""
    with forks.loading, uninterrupted(), collector_paused():  # Numba makes very many objects
        yield
