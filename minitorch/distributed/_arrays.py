"""Moving arrays between ranks. MPI sees only contiguous host memory, so a GPU's arrays pass through the host."""

from __future__ import annotations

import numpy as np

from ..backend import pool
from ..backend.arrays import Array
from ..backend.devices import device_of, move, resolve
from ._job import Job

_HOST = resolve("cpu")


def reduced(job: Job, array: Array, operation: str, purpose: str = "all_reduce") -> Array:
    """The ranks' arrays combined element by element with MPI's `operation`, such as SUM."""
    ours = _staged(array)
    if array.dtype.kind not in "iu" and array.dtype.itemsize < 4:  # not every MPI can add bools or 16-bit floats
        ours = ours.astype(np.float32)
    result = pool.empty(ours.shape, ours)
    with job.exchange(f"{purpose} ({operation}) {_described(array)}") as world:
        world.Allreduce(ours, result, getattr(job.mpi, operation))
    return move(result.astype(array.dtype, copy=False), device_of(array))


def copied(job: Job, array: Array, source: int, purpose: str = "broadcast") -> Array:
    """The array that rank `source` holds."""
    result = _staged(array) if job.rank == source else np.empty(array.shape, array.dtype)
    with job.exchange(f"{purpose} {_described(array)} from rank {source}") as world:
        world.Bcast(_bytes(result), source)
    return move(result, device_of(array))


def joined(job: Job, array: Array, purpose: str = "all_gather") -> Array:
    """The rows of all the ranks' arrays, in order of rank. Their numbers may differ."""
    ours, counts = _staged(array), np.empty(job.size, np.int64)
    with job.exchange(f"{purpose} rows of {array.dtype}{list(array.shape[1:])}") as world:
        world.Allgather(np.array([len(ours)], np.int64), counts)
        result = pool.empty((int(counts.sum()), *ours.shape[1:]), ours)
        world.Allgatherv(_bytes(ours), (_bytes(result), (counts * result[:1].nbytes).tolist()))
    return move(result, device_of(array))


def _staged(array: Array) -> Array:
    return np.asarray(move(array, _HOST), order="C")


def _bytes(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


def _described(array: Array) -> str:
    return f"{array.dtype}{list(array.shape)}"
