"""Operations that all the ranks call together. They write their results in place, and no gradient flows through."""

from __future__ import annotations

import enum
import pickle
from collections.abc import Sequence
from typing import Any

from .._tensor import Tensor
from ..backend.arrays import Array
from ..core.basics import constant
from ..core.mode import read
from . import _arrays
from ._job import Job
from .process_group import current

__all__ = [
    "ReduceOp",
    "Work",
    "all_gather",
    "all_gather_into_tensor",
    "all_gather_object",
    "all_reduce",
    "barrier",
    "broadcast",
    "broadcast_object_list",
    "reduce",
]


class ReduceOp(enum.Enum):
    """How the ranks' elements are combined."""

    SUM = "SUM"
    AVG = "AVG"
    PRODUCT = "PROD"
    MIN = "MIN"
    MAX = "MAX"
    BAND = "BAND"
    BOR = "BOR"
    BXOR = "BXOR"


type.__setattr__(ReduceOp, "RedOpType", ReduceOp)  # PyTorch's name for the class of the members


class Work:
    """What `async_op=True` returns. The operation is already complete."""

    def wait(self, timeout: object = None) -> bool:
        """True, at once."""
        return True

    def is_completed(self) -> bool:
        """Always True."""
        return True


def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Job | None = None, async_op: bool = False
) -> Work | None:
    """Replace `tensor` on every rank with the sum, or another `op`, of all the ranks' tensors."""
    _write(tensor, _combined(current(group), tensor, op, "all_reduce"))
    return _finished(async_op)


def reduce(
    tensor: Tensor, dst: int, op: ReduceOp = ReduceOp.SUM, group: Job | None = None, async_op: bool = False
) -> Work | None:
    """`all_reduce`, of which only rank `dst` keeps the result."""
    job = current(group)
    result = _combined(job, tensor, op, f"reduce to rank {_checked_rank(job, dst)}")
    if job.rank == dst:
        _write(tensor, result)
    return _finished(async_op)


def broadcast(tensor: Tensor, src: int, group: Job | None = None, async_op: bool = False) -> Work | None:
    """Replace `tensor` on every rank with that of rank `src`."""
    job = current(group)
    result = _arrays.copied(job, _array_of(tensor), _checked_rank(job, src))
    if job.rank != src:
        _write(tensor, result)
    return _finished(async_op)


def all_gather(
    tensor_list: Sequence[Tensor], tensor: Tensor, group: Job | None = None, async_op: bool = False
) -> Work | None:
    """Fill `tensor_list[r]` on every rank with the `tensor` of rank r."""
    job, array = current(group), _array_of(tensor)
    found = [(_array_of(part).shape, str(part._array.dtype)) for part in tensor_list]
    if found != [(array.shape, str(array.dtype))] * job.size:
        raise ValueError(
            f"all_gather needs a {array.dtype} {array.shape} for each of {job.size} ranks, but got {found}."
        )
    rows = _arrays.joined(job, array[None])
    for rank, part in enumerate(tensor_list):
        _write(part, rows[rank, ...])
    return _finished(async_op)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Job | None = None, async_op: bool = False
) -> Work | None:
    """Fill `output_tensor` with the ranks' tensors, stacked or concatenated along dimension 0."""
    job, array, output = current(group), _array_of(input_tensor), _array_of(output_tensor)
    if output.size != job.size * array.size or output.dtype != array.dtype:
        raise ValueError(
            f"The output must hold {job.size} tensors of {array.dtype} {array.shape}, "
            f"but is {output.dtype} {output.shape}."
        )
    _write(output_tensor, _arrays.joined(job, array[None]).reshape(output.shape))
    return _finished(async_op)


def all_gather_object(object_list: list[Any], obj: object, group: Job | None = None) -> None:
    """Fill `object_list` with every rank's `obj`. They travel as pickles, so the ranks must trust each other."""
    job, ours = current(group), pickle.dumps(obj)
    if len(object_list) != job.size:
        raise ValueError(f"object_list needs a place for each of {job.size} ranks, but has {len(object_list)}.")
    with job.exchange("all_gather_object") as world:
        pickles = world.allgather(ours)
    object_list[:] = map(pickle.loads, pickles)


def broadcast_object_list(object_list: list[Any], src: int = 0, group: Job | None = None) -> None:
    """Replace the items of `object_list` with those that rank `src` has, which travel as a pickle."""
    job = current(group)
    ours = pickle.dumps(object_list) if job.rank == _checked_rank(job, src) else b""
    with job.exchange(f"broadcast {len(object_list)} objects from rank {src}") as world:
        theirs = world.bcast(ours, src)
    if job.rank != src:
        object_list[:] = pickle.loads(theirs)


def barrier(group: Job | None = None, async_op: bool = False, device_ids: object = None) -> Work | None:
    """Wait until every rank has got here, whichever devices they use."""
    with current(group).exchange("wait at a barrier"):
        return _finished(async_op)


def _combined(job: Job, tensor: Tensor, op: ReduceOp, purpose: str) -> Array:
    array = _array_of(tensor)
    if not isinstance(op, ReduceOp):
        raise TypeError(f"op must be a ReduceOp, such as ReduceOp.SUM, but got {op!r}.")
    if array.dtype.kind in {ReduceOp.AVG: "biu", ReduceOp.MIN: "c", ReduceOp.MAX: "c"}.get(op, ""):
        raise ValueError(f"{op} is not defined for {tensor.dtype}. Convert the tensor to floats.")
    if op in (ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR) and array.dtype.kind not in "iu":
        raise ValueError(f"{op} combines the bits of integers, but got {tensor.dtype}.")
    if op is ReduceOp.AVG:
        return _arrays.reduced(job, read(constant(array) / job.size, "AVG"), "SUM", f"{purpose} an average")
    return _arrays.reduced(job, array, op.value, purpose)


def _array_of(tensor: Tensor) -> Array:
    if not isinstance(tensor, Tensor) or tensor._array.dtype.kind == "O":
        found = "strings" if isinstance(tensor, Tensor) else type(tensor).__name__
        raise TypeError(
            f"Expected a dense tensor of numbers, but got {found}. For anything else, use all_gather_object."
        )
    return read(tensor, "Sending a tensor")


def _checked_rank(job: Job, rank: int) -> int:
    if rank not in range(job.size):
        raise ValueError(f"Expected a rank from 0 to {job.size - 1}, but got {rank!r}.")
    return rank


def _write(tensor: Tensor, array: Array) -> None:
    tensor.detach().copy_(constant(array))


def _finished(async_op: bool) -> Work | None:
    return Work() if async_op else None
