"""Two pretend GPUs: the current device, their memory, and a log of whatever would stall a real one."""

import collections
import contextlib
import sys
import threading
import time

DEVICES = 2
CAPACITY = 2**30

_thread = threading.local()
_logs = []


@contextlib.contextmanager
def logged():
    """A counter of `(what, function)`: each "upload", "download" or "wait", and the function that caused it."""
    _logs.append(collections.Counter())
    try:
        yield _logs[-1]
    finally:
        _logs.pop()


def note(what):
    for log in _logs:
        frame = sys._getframe(1)
        while frame.f_globals.get("__name__", "").startswith((__package__, "numpy", "minitorch.backend.devices")):
            frame = frame.f_back
        log[what, frame.f_code.co_name] += 1


def getDevice():
    return getattr(_thread, "device", 0)


def getDeviceCount():
    return DEVICES


def getDeviceProperties(device):
    return {"name": b"Stand-in", "major": 9, "minor": 0, "totalGlobalMem": CAPACITY, "multiProcessorCount": 1}


def memGetInfo():
    return CAPACITY - _pool.total_bytes(), CAPACITY


class Device:
    def __init__(self, device=None):
        self.id = getDevice() if device is None else device
        self._former = []

    def use(self):
        _thread.device = self.id

    def synchronize(self):
        note("wait")

    def __enter__(self):
        self._former.append(getDevice())
        self.use()
        return self

    def __exit__(self, *exception):
        _thread.device = self._former.pop()


class Event:
    done = True

    def __init__(self, block=False, disable_timing=False):
        self._time = None

    def record(self):
        self._time = time.perf_counter()

    def synchronize(self):
        note("wait")


def get_elapsed_time(start_event, end_event):
    return 1000 * (end_event._time - start_event._time)


class _Block:
    def __init__(self, size):
        self.device_id, self.size, self.used = getDevice(), size, _pool.used
        self.used[self.device_id] += size

    def __del__(self):
        self.used[self.device_id] -= self.size


class _Pool:
    def __init__(self):
        self.used, self.total = [0] * DEVICES, [0] * DEVICES

    def malloc(self, size):
        if self.used_bytes() + size > CAPACITY:
            raise MemoryError(f"Out of memory allocating {size:,} bytes")
        block = _Block(size)
        self.total[block.device_id] = max(self.total_bytes(), self.used_bytes())
        return block

    def used_bytes(self):
        return self.used[getDevice()]

    def total_bytes(self):
        return self.total[getDevice()]

    def free_all_blocks(self):
        self.total[getDevice()] = self.used_bytes()


_pool = _Pool()
_allocator = _pool.malloc


def get_default_memory_pool():
    return _pool


def get_allocator():
    return _allocator


def set_allocator(allocator=None):
    global _allocator
    _allocator = allocator


def linalg_raises():
    return getattr(_thread, "linalg", None) == "raise"


@contextlib.contextmanager
def errstate(*, linalg=None):
    former, _thread.linalg = getattr(_thread, "linalg", None), linalg
    try:
        yield
    finally:
        _thread.linalg = former
