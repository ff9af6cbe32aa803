"""How much GPU memory is in use. CuPy keeps the blocks of freed tensors in a pool, for the next ones."""

from __future__ import annotations

import collections

from ..backend import gpu_memory
from ..backend.devices import DeviceLike, gpu_count, gpus_in_use, resolve_gpu, working_on
from ..backend.gpu_memory import OutOfMemoryError

__all__ = [
    "OutOfMemoryError", "empty_cache", "max_memory_allocated", "max_memory_reserved", "mem_get_info",
    "memory_allocated", "memory_reserved", "memory_stats", "reset_peak_memory_stats",
]  # fmt: skip


def memory_stats(device: DeviceLike | None = None) -> dict[str, int]:
    """The current and peak bytes that are allocated and reserved. It is empty until a GPU has been used."""
    if not gpus_in_use():
        return collections.OrderedDict()
    with working_on(resolve_gpu(device)) as library:
        pool, index = library.get_default_memory_pool(), library.cuda.runtime.getDevice()
        counts = {
            "allocated_bytes.all.current": pool.used_bytes(),
            "allocated_bytes.all.peak": max(gpu_memory.peak_allocated[index], pool.used_bytes()),
            "reserved_bytes.all.current": pool.total_bytes(),
            "reserved_bytes.all.peak": max(gpu_memory.peak_reserved[index], pool.total_bytes()),
        }
    return collections.OrderedDict(counts)


def memory_allocated(device: DeviceLike | None = None) -> int:
    """The bytes that live tensors occupy."""
    return memory_stats(device).get("allocated_bytes.all.current", 0)


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    """The peak of `memory_allocated` since the start, or since `reset_peak_memory_stats`."""
    return memory_stats(device).get("allocated_bytes.all.peak", 0)


def memory_reserved(device: DeviceLike | None = None) -> int:
    """The bytes taken from the GPU: those of live tensors, and those kept in the pool."""
    return memory_stats(device).get("reserved_bytes.all.current", 0)


def max_memory_reserved(device: DeviceLike | None = None) -> int:
    """The peak of `memory_reserved` since the start, or since `reset_peak_memory_stats`."""
    return memory_stats(device).get("reserved_bytes.all.peak", 0)


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    """Start both peaks again from the present."""
    index = resolve_gpu(device).index or 0
    gpu_memory.peak_allocated[index] = memory_allocated(device)
    gpu_memory.peak_reserved[index] = memory_reserved(device)


def mem_get_info(device: DeviceLike | None = None) -> tuple[int, int]:
    """A GPU's free and total bytes, counting every program on it."""
    with working_on(resolve_gpu(device)) as library:
        free, total = library.cuda.runtime.memGetInfo()
    return free, total


def empty_cache() -> None:
    """Give the pool's unused blocks back to the GPUs, for other programs."""
    for index in range(gpu_count() if gpus_in_use() else 0):
        if gpu_memory.peak_reserved[index]:  # merely entering an unused GPU would take memory from it
            with working_on(resolve_gpu(index)) as library:
                library.get_default_memory_pool().free_all_blocks()
