"""Watching CuPy's allocator, which is the one place where GPU memory can run out or reach a peak."""

from __future__ import annotations

import collections
from types import ModuleType


class OutOfMemoryError(RuntimeError, MemoryError):
    """A GPU, or the CPU's memory, has no room for an array."""


# The most bytes that each device has had in use, and has had in CuPy's pool.
peak_allocated: collections.Counter[int] = collections.Counter()
peak_reserved: collections.Counter[int] = collections.Counter()


def watch(cupy: ModuleType) -> None:
    """Wrap the allocator that CuPy is using."""
    allocate, pool = cupy.cuda.get_allocator(), cupy.get_default_memory_pool()

    def watched(size: int) -> object:
        try:
            memory = allocate(size)
        except MemoryError:
            free, total = cupy.cuda.runtime.memGetInfo()
            raise OutOfMemoryError(
                f"CUDA out of memory: asked for {size / 2**20:,.0f} MiB on cuda:{cupy.cuda.runtime.getDevice()}, "
                f"which has {free / 2**20:,.0f} of {total / 2**20:,.0f} MiB free. Use a smaller batch, evaluate "
                "under no_grad(), and keep loss.item() rather than loss."
            ) from None
        index = memory.device_id
        peak_allocated[index] = max(peak_allocated[index], pool.used_bytes())
        peak_reserved[index] = max(peak_reserved[index], pool.total_bytes())
        return memory

    cupy.cuda.set_allocator(watched)
