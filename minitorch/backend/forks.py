"""The lock that a fork waits for.

A forked process has only the thread that forked it, so whatever another thread was doing stays half done there. The
lock is held for the work that a child could not do without: loading a module, compiling a kernel, drawing random
words, and a call that BLAS might share among its threads.
"""

import os
import threading

lock = threading.RLock()


def _renew() -> None:
    """In the child, whose one thread may never leave the block that it forked in."""
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lambda: lock.acquire(), after_in_parent=lambda: lock.release(), after_in_child=_renew)
