"""The locks that a fork waits for.

A forked process has only the thread that forked it, so whatever another thread was doing stays half done there.
Each lock guards work that a child could not do without. A thread that needs two takes them in the order below.
"""

import logging  # noqa: F401  # Numba logs as it loads. A fork takes the lock of whoever registered last first.
import os
import threading

loading = threading.RLock()  # a module on first use, or a kernel that has to be compiled
blas = threading.RLock()  # while its thread count is changed
drawing = threading.RLock()  # since NumPy's generators have a lock of their own


def _acquire() -> None:
    for lock in (loading, blas, drawing):
        lock.acquire()


def _release() -> None:
    for lock in (loading, blas, drawing):
        lock.release()


def _renew() -> None:
    global loading, blas, drawing
    loading, blas, drawing = threading.RLock(), threading.RLock(), threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_acquire, after_in_parent=_release, after_in_child=_renew)
