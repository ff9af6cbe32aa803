"""Starting and ending a distributed run, and a process's place in it."""

from __future__ import annotations

import datetime
import importlib.util
import os

from ._job import DistError, Job

__all__ = [
    "Backend",
    "DistError",
    "destroy_process_group",
    "get_backend",
    "get_node_local_rank",
    "get_rank",
    "get_world_size",
    "group",
    "init_process_group",
    "is_available",
    "is_gloo_available",
    "is_initialized",
    "is_mpi_available",
    "is_mpi_launched",
    "is_nccl_available",
]

_LAUNCHER_VARIABLES = ("PMI_RANK", "PMI_PORT", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
_HOW_TO_LAUNCH = "Start the program with: mpiexec -n 2 python train.py (`pip install mpich` supplies mpiexec)."


class group:
    """`group.WORLD` is the one group there is: all the ranks. It is None outside a distributed run."""

    WORLD: Job | None = None


class Backend:
    """The names that `init_process_group` takes. MPI serves for all of them."""

    GLOO, MPI, NCCL = "gloo", "mpi", "nccl"


def is_available() -> bool:
    """True: this package is always there. `is_mpi_available` tells whether it can connect processes."""
    return True


def is_mpi_available() -> bool:
    """Whether mpi4py is installed."""
    return importlib.util.find_spec("mpi4py") is not None


def is_nccl_available() -> bool:
    """False: minitorch does not use that library, though `init_process_group` accepts its name."""
    return False


is_gloo_available = is_nccl_available


def is_mpi_launched() -> bool:
    """Whether `mpiexec` or the like started this process."""
    return any(name in os.environ for name in _LAUNCHER_VARIABLES)


def is_initialized() -> bool:
    """Whether `init_process_group` has been called, and not yet undone."""
    return group.WORLD is not None


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: datetime.timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    *,
    device_id: object = None,
) -> None:
    """Join the other processes that `mpiexec` started, and take a fair share of this machine's cores.

    MPI serves every `backend` and device, and its launcher has already done the work of `init_method`. `world_size`
    and `rank` must agree with the launcher. A rank gives up after waiting `timeout`, by default 2 minutes for the
    others to join and 30 at each exchange.
    """
    if is_initialized():
        raise ValueError("init_process_group() was called twice. Call destroy_process_group() in between.")
    if timeout is not None and not isinstance(timeout, datetime.timedelta):
        raise TypeError(f"timeout must be a datetime.timedelta, but got {type(timeout).__name__}.")
    if timeout is not None and timeout <= datetime.timedelta(0):
        raise ValueError(f"timeout must be positive, but got {timeout}.")
    if not is_mpi_launched() and world_size != 1:
        raise ValueError(f"init_process_group() found no MPI launcher. {_HOW_TO_LAUNCH}")
    job = Job.join(120 if timeout is None else timeout.total_seconds())
    if int(os.environ.get("PMI_SIZE") or os.environ.get("OMPI_COMM_WORLD_SIZE") or job.size) != job.size:
        raise DistError("mpiexec and mpi4py belong to different MPI libraries, so the ranks cannot meet. Use one.")
    if world_size not in (-1, job.size) or rank not in (-1, job.rank):
        raise ValueError(
            f"init_process_group() got rank={rank} and world_size={world_size}, but the launcher made this process "
            f"rank {job.rank} of {job.size}. Leave both out."
        )
    job.timeout = 1800 if timeout is None else timeout.total_seconds()
    # Programs written for PyTorch's launcher read these.
    places = {"RANK": job.rank, "WORLD_SIZE": job.size, "LOCAL_RANK": job.machine.rank}
    os.environ.update({name: str(number) for name, number in places.items()})
    group.WORLD = job


def destroy_process_group(group: Job | None = None) -> None:
    """Undo `init_process_group`. MPI itself shuts down when the process exits."""
    current(group)
    _groups.WORLD = None


_groups = group  # for the functions in which PyTorch's parameter of the same name hides the class


def current(group: Job | None = None) -> Job:
    """The running job, which is what `group` must be if it is given."""
    if _groups.WORLD is None:
        raise ValueError(f"This needs a distributed run: call init_process_group() first. {_HOW_TO_LAUNCH}")
    if group is not None and group is not _groups.WORLD:
        raise NotImplementedError(f"The only group is that of all the ranks, but got {group!r}. Leave it out.")
    return _groups.WORLD


def get_rank(group: Job | None = None) -> int:
    """This process's number, from 0."""
    return current(group).rank


def get_world_size(group: Job | None = None) -> int:
    """The number of processes."""
    return current(group).size


def get_node_local_rank(fallback_rank: int | None = None) -> int:
    """This process's number among those on its machine, or outside a run `fallback_rank`. Choose a GPU by it."""
    return fallback_rank if fallback_rank is not None and not is_initialized() else current().machine.rank


def get_backend(group: Job | None = None) -> str:
    """What connects the ranks, whichever name `init_process_group` was given."""
    current(group)
    return "mpi"
