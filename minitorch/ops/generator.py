"""Generators: where random draws come from, and how to seed, save and restore them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..backend import devices, dtypes
from ..backend.stream import Stream
from ..tape.state import is_tensor, wrap
from .checks import integer

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = [
    "Generator",
    "default_generator",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]


class Generator:
    """A stream of random numbers. With the same seed it gives the numbers of PyTorch's CPU generator."""

    def __init__(self, device: devices.DeviceLike = "cpu") -> None:
        self.device = devices.device(device)
        self._stream = Stream(67280421310721)  # the seed that PyTorch's generators start from

    def manual_seed(self, seed: int) -> Generator:
        """Start the stream that belongs to `seed`."""
        self._stream.reseed(integer(seed, "The seed"))
        return self

    def seed(self) -> int:
        """Start an unpredictable stream, and return its seed."""
        return self.manual_seed(int.from_bytes(os.urandom(8))).initial_seed()

    def initial_seed(self) -> int:
        """The seed that the current stream started from."""
        return self._stream.seed

    def get_state(self) -> Tensor:
        """The position in the stream, as a tensor of bytes."""
        return wrap(self._stream.get_state())

    def set_state(self, new_state: Tensor) -> Generator:
        """Return to a position that `get_state` gave."""
        if not is_tensor(new_state) or new_state.dtype is not dtypes.uint8 or new_state.is_cuda:
            raise TypeError("A generator's state is a uint8 tensor on the CPU. Pass the result of get_state().")
        self._stream.set_state(new_state._array)
        return self

    def clone_state(self) -> Generator:
        """A separate generator that will draw what this one would."""
        return Generator(self.device).set_state(self.get_state())


default_generator = Generator()
default_generator.seed()


def stream_of(generator: Generator | None) -> Stream:
    """The stream that a `generator=` argument means."""
    if generator is None:
        return default_generator._stream
    if not isinstance(generator, Generator):
        raise TypeError(f"generator must be a minitorch.Generator, but got {type(generator).__name__}.")
    return generator._stream


def manual_seed(seed: int) -> Generator:
    """Seed the default generator, so that a program draws the same numbers on every run."""
    return default_generator.manual_seed(int(seed))


def seed() -> int:
    """Seed the default generator unpredictably, and return the seed."""
    return default_generator.seed()


def initial_seed() -> int:
    """The default generator's seed."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The default generator's position in its stream."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Return the default generator to a position that `get_rng_state` gave."""
    default_generator.set_state(new_state)
