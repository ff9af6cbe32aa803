"""The device-neutral names for `cuda`, which is minitorch's only accelerator."""

from __future__ import annotations

from ..backend.devices import device
from ..backend.namespaces import publish
from ..cuda import current_device as current_device_index
from ..cuda import device_count, empty_cache, is_available, synchronize
from ..cuda import set_device as set_device_index

__all__ = [
    "current_accelerator",
    "current_device_index",
    "device_count",
    "empty_cache",
    "is_available",
    "set_device_index",
    "synchronize",
]


def current_accelerator(check_available: bool = False) -> device | None:
    """`device("cuda")` if there is a GPU to use, and otherwise None."""
    return device("cuda") if is_available() else None


publish(__name__)
