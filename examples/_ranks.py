"""What lets an example run alone or under `mpiexec` from the same code. Alone, it is rank 0 of 1."""

from __future__ import annotations

from collections.abc import Callable

from minitorch import Tensor, capture, distributed, nn


def join(device: str) -> str:
    """Join the other ranks, if there are any, and return this one's device: each takes a GPU of its own."""
    if not distributed.is_mpi_launched():
        return device
    if not distributed.is_initialized():
        distributed.init_process_group()
    return f"cuda:{distributed.get_node_local_rank()}" if device == "cuda" else device


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def share() -> slice:
    """This rank's part of a batch."""
    return slice(distributed.get_rank() if distributed.is_initialized() else 0, None, count())


def is_first() -> bool:
    """Whether this is the rank that writes files and shows progress."""
    return not distributed.is_initialized() or distributed.get_rank() == 0


def replicated(model: nn.Module) -> nn.Module:
    """The model, with its gradients averaged over the ranks. Its buffers must not change in training."""
    return nn.parallel.DistributedDataParallel(model, broadcast_buffers=False) if count() > 1 else model


def captured_if_alone(step: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """A step that exchanges gradients with other ranks cannot be replayed."""
    return step if count() > 1 else capture(step)


def mean_loss(total: Tensor, batch_size: int) -> Tensor:
    """From the summed loss of this rank's share, a loss whose mean over the ranks is that of the whole batch."""
    return total * (count() / batch_size)


def average(number: Tensor) -> float:
    """The mean of the ranks' numbers."""
    if count() > 1:
        number = number.detach().clone()
        distributed.all_reduce(number, distributed.ReduceOp.AVG)
    return float(number.item())
