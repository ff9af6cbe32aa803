"""Finding GPUs, choosing the current one, and waiting for its work."""

from __future__ import annotations

import dataclasses
import importlib.util
from typing import Any

from ..backend import devices
from ..backend.devices import DeviceLike, cupy, resolve_gpu, working_on

__all__ = [
    "Event", "current_device", "device", "device_count", "get_device_capability", "get_device_name",
    "get_device_properties", "init", "is_available", "is_bf16_supported", "is_initialized", "set_device",
    "synchronize",
]  # fmt: skip


def device_count() -> int:
    """The number of usable GPUs: 0 without CuPy or a driver."""
    return devices.gpu_count()


def is_available() -> bool:
    """Whether tensors can go to "cuda". If not, `init()` says why.

    Example:
        >>> device = "cuda" if torch.cuda.is_available() else "cpu"
        >>> torch.ones(3, device=device).sum().item()
        3.0
    """
    return device_count() > 0


def init() -> None:
    """Load CuPy now and not on first use, or raise an error that says what is missing."""
    cupy()


def is_initialized() -> bool:
    """Whether CuPy has been loaded and has found a GPU."""
    return devices.gpus_in_use()


def current_device() -> int:
    """The index of the GPU that "cuda" means in this thread."""
    return resolve_gpu(None).index or 0


def _keeps_current(device: DeviceLike | None) -> bool:
    return isinstance(device, int) and device < 0


def set_device(device: DeviceLike) -> None:
    """Make "cuda" mean `device` in this thread. A negative index changes nothing."""
    if not _keeps_current(device):
        devices.choose_gpu(resolve_gpu(device))


class device:
    """A block inside which "cuda" means `device`. A negative index, or None, changes nothing."""

    def __init__(self, device: DeviceLike | None) -> None:
        self.idx = -1 if device is None or _keeps_current(device) else resolve_gpu(device).index or 0
        self._former: list[int] = []

    def __enter__(self) -> None:
        self._former.append(-1 if self.idx < 0 else current_device())
        set_device(self.idx)

    def __exit__(self, *exception: object) -> None:
        set_device(self._former.pop())


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait until the GPU has done all that it was given. Calls return sooner, so do this before reading a clock."""
    cupy().cuda.Device(resolve_gpu(device).index).synchronize()


@dataclasses.dataclass(frozen=True)
class _CudaDeviceProperties:
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def get_device_properties(device: DeviceLike | None = None) -> _CudaDeviceProperties:
    """A GPU's `name`, compute capability (`major`, `minor`), `total_memory` in bytes and `multi_processor_count`."""
    found = cupy().cuda.runtime.getDeviceProperties(resolve_gpu(device).index)
    return _CudaDeviceProperties(
        found["name"].decode(), found["major"], found["minor"], found["totalGlobalMem"], found["multiProcessorCount"]
    )


def get_device_name(device: DeviceLike | None = None) -> str:
    """A GPU's product name."""
    return get_device_properties(device).name


def get_device_capability(device: DeviceLike | None = None) -> tuple[int, int]:
    """A GPU's compute capability, such as (9, 0)."""
    properties = get_device_properties(device)
    return properties.major, properties.minor


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Whether bfloat16 tensors work on the current GPU. They need the `bfloat16` extra."""
    usable = is_available() and importlib.util.find_spec("ml_dtypes") is not None
    return usable and (including_emulation or get_device_capability() >= (8, 0))


class Event:
    """A marker in a GPU's queue of work. Two made with `enable_timing` measure what lies between them."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._timed, self._blocking = enable_timing, blocking
        self._marker: Any = None
        self.device: devices.device | None = None

    def record(self) -> None:
        """Place the marker after the work that the current GPU has been given so far."""
        self.device = resolve_gpu(None)
        with working_on(self.device) as library:
            self._marker = library.cuda.Event(block=self._blocking, disable_timing=not self._timed)
            self._marker.record()

    def query(self) -> bool:
        """Whether the work before the marker is done."""
        return self._marker is None or bool(self._marker.done)

    def synchronize(self) -> None:
        """Wait for the work before the marker."""
        if self._marker is not None:
            self._marker.synchronize()

    def elapsed_time(self, end_event: Event) -> float:
        """The milliseconds from this marker to a later one, for which it waits."""
        if not (self._timed and end_event._timed):
            raise ValueError("elapsed_time() needs both events to be made with enable_timing=True.")
        if self.device is None or end_event.device is not self.device:
            raise ValueError("elapsed_time() needs both events to be recorded, on one device. Call record() on each.")
        end_event.synchronize()
        with working_on(self.device) as library:
            return float(library.cuda.get_elapsed_time(self._marker, end_event._marker))
