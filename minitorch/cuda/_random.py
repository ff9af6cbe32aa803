"""Seeding the default generators of the GPUs, and saving and restoring their states."""

from __future__ import annotations

from collections.abc import Iterable

from .._tensor import Tensor
from ..backend.devices import DeviceLike, gpu_count, resolve_gpu
from ..ops.random.generator import Generator, default_generator_of, seed_gpus

__all__ = [
    "get_rng_state", "get_rng_state_all", "initial_seed", "manual_seed", "manual_seed_all", "seed", "seed_all",
    "set_rng_state", "set_rng_state_all",
]  # fmt: skip


def _generator(device: DeviceLike | None = None) -> Generator:
    return default_generator_of(resolve_gpu(device))


def manual_seed(seed: int) -> None:
    """Seed the current GPU, if there is one. `minitorch.manual_seed` seeds the CPU and every GPU."""
    if gpu_count():
        _generator().manual_seed(int(seed))


def manual_seed_all(seed: int) -> None:
    """Seed every GPU."""
    seed_gpus(int(seed))


def seed() -> None:
    """Seed the current GPU, if there is one, unpredictably."""
    manual_seed(Generator().seed())


def seed_all() -> None:
    """Seed every GPU with the same unpredictable number."""
    manual_seed_all(Generator().seed())


def initial_seed() -> int:
    """The current GPU's seed."""
    return _generator().initial_seed()


def get_rng_state(device: DeviceLike = "cuda") -> Tensor:
    """A GPU's position in its stream, as bytes on the CPU."""
    return _generator(device).get_state()


def set_rng_state(new_state: Tensor, device: DeviceLike = "cuda") -> None:
    """Return a GPU to a position that `get_rng_state` gave."""
    _generator(device).set_state(new_state)


def get_rng_state_all() -> list[Tensor]:
    """`get_rng_state` for each GPU."""
    return [get_rng_state(index) for index in range(gpu_count())]


def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    """`set_rng_state` for each GPU in turn."""
    for index, state in enumerate(new_states):
        set_rng_state(state, index)
