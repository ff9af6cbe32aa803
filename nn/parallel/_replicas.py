"""Keeping the ranks' copies of a model alike: averaging their gradients, and copying rank 0's tensors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend import pool
from minitorch.backend.arrays import Array
from minitorch.core.indexed import SparseRows
from minitorch.core.primitive import effect
from minitorch.core.state import wrap
from minitorch.distributed import _arrays
from minitorch.distributed._job import Job

_ABSENT, _SPARSE, _DENSE = range(3)


@effect
def average_gradients(job: Job, parameters: Sequence[Tensor], bucket_bytes: float) -> None:
    """Give each parameter the mean of the ranks' gradients. A missing one counts as zero, unless all are missing."""
    grads = [parameter._grad for parameter in parameters]
    ours = [_ABSENT if grad is None else _SPARSE if isinstance(grad, SparseRows) else _DENSE for grad in grads]
    kinds = _arrays.reduced(job, np.array(ours, np.int8), "MAX", "average gradients")
    for bucket in _buckets((p for p, kind in zip(parameters, kinds) if kind == _DENSE), bucket_bytes):
        _average_dense(job, bucket)
    for parameter in (p for p, kind in zip(parameters, kinds) if kind == _SPARSE):
        _average_rows(job, parameter)


@effect
def copy_from_rank_zero(job: Job, tensors: Sequence[Tensor], bucket_bytes: float) -> None:
    """Overwrite the tensors, unnoticed by a graph that is being kept for another backward pass."""
    for bucket in _buckets(tensors, bucket_bytes):
        flat = _arrays.copied(job, np.concatenate([tensor._array.ravel() for tensor in bucket]), 0, "copy the model's")
        if job.rank != 0:
            for tensor, part in _parts(flat, bucket):
                tensor.data.copy_(wrap(part))


@effect
def _average_dense(job: Job, bucket: Sequence[Tensor]) -> None:
    flat = pool.empty((sum(parameter.numel() for parameter in bucket),), bucket[0]._array)
    for parameter, part in _parts(flat, bucket):
        grad = parameter._grad
        if grad is None:
            part[...] = 0
        else:  # divided before the sum, which might overflow float16
            np.divide(grad.dense() if isinstance(grad, SparseRows) else grad._array, job.size, out=part)
    for parameter, part in _parts(_arrays.reduced(job, flat, "SUM", "average gradients"), bucket):
        parameter._grad = wrap(part)


@effect
def _average_rows(job: Job, parameter: Tensor) -> None:
    """Only the rows that some rank read travel, however large the table is."""
    grad, table = parameter._grad, parameter._array
    if isinstance(grad, SparseRows):
        rows, values = grad.coalesced()
    else:
        rows, values = np.zeros_like(table, np.int64, shape=(0,)), table[:0]
    rows = _arrays.joined(job, rows.astype(np.int64, copy=False), "average gradients in")
    values = _arrays.joined(job, values, "average gradients in")
    values /= job.size
    parameter._grad = SparseRows(values, rows, table.shape)


def _buckets(tensors: Iterable[Tensor], limit: float) -> Iterator[list[Tensor]]:
    """Groups of one dtype and device, each of about `limit` bytes. A message costs time however short it is."""
    filling: dict[object, tuple[list[Tensor], int]] = {}
    for tensor in tensors:
        kind = tensor.dtype, tensor.device
        bucket, size = filling.pop(kind, ([], 0))
        bucket.append(tensor)
        size += tensor._array.nbytes
        if size >= limit:
            yield bucket
        else:
            filling[kind] = bucket, size
    yield from (bucket for bucket, _ in filling.values())


def _parts(flat: Array, bucket: Sequence[Tensor]) -> Iterator[tuple[Tensor, Array]]:
    """Each tensor with its stretch of `flat`, in its shape."""
    start = 0
    for tensor in bucket:
        yield tensor, flat[start : start + tensor.numel()].reshape(tensor._array.shape)
        start += tensor.numel()
