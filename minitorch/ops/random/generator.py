"""Generators: where random draws come from, and how to seed, save and restore them."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING

from ...backend import devices, dtypes, spelling
from ...backend.spelling import qualified
from ...backend.stream import Stream
from ...core.primitive import Primitive, Trait, effect
from ...core.state import is_tensor
from ...kernels.random.draws import GpuStream
from ..checks import integer

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "Generator", "default_generator", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state",
]  # fmt: skip

_FIRST_SEED = 67280421310721  # as in PyTorch


class Generator:
    """A stream of random numbers, which are drawn on `device`.

    One on the CPU gives PyTorch's numbers for the same seed. It can also fill a tensor on a GPU, with those same
    numbers, at the cost of a transfer.
    """

    def __init__(self, device: devices.DeviceLike = "cpu") -> None:
        self.device = devices.resolve(device)
        self._stream = Stream(_FIRST_SEED) if self.device is devices.CPU else GpuStream(_FIRST_SEED, self.device)
        self.manual_seed(_FIRST_SEED)  # so that a trace, which keeps this generator, starts it afresh each time

    def __repr__(self) -> str:
        return f"<{qualified('_C.Generator')} object at {id(self):#x}>"  # notebooks show it after manual_seed()

    def manual_seed(self, seed: int) -> Generator:
        """Start the stream that belongs to `seed`."""
        _reseed(self, integer(seed, "The seed"))
        return self

    def seed(self) -> int:
        """Start an unpredictable stream, and return its seed."""
        return self.manual_seed(int.from_bytes(os.urandom(8))).initial_seed()

    def initial_seed(self) -> int:
        """The seed that the current stream started from."""
        return self._stream.seed

    def get_state(self) -> Tensor:
        """The position in the stream, as a tensor of bytes."""
        return _get_state(self)

    def set_state(self, new_state: Tensor) -> Generator:
        """Return to a position that `get_state` gave."""
        if not is_tensor(new_state) or new_state.dtype is not dtypes.uint8 or new_state.is_cuda:
            raise TypeError("A generator's state is a uint8 tensor on the CPU. Pass the result of get_state().")
        _set_state(self, new_state)
        return self

    def clone_state(self) -> Generator:
        """A separate generator that will draw what this one would."""
        return Generator(self.device).set_state(self.get_state())


_STATE = Trait.RANDOM | Trait.FACTORY
_reseed = Primitive("reseed", lambda generator, seed: generator._stream.reseed(seed), _STATE)
_get_state = Primitive("get_rng_state", lambda generator: generator._stream.get_state(), _STATE)
_set_state = Primitive("set_rng_state", lambda generator, state: generator._stream.set_state(state), _STATE)

default_generator = Generator()
_gpu_seed = default_generator.seed()  # what a GPU's default generator starts from, when it is first needed
_defaults = {devices.CPU: default_generator}


def default_generator_of(place: devices.device) -> Generator:
    """The generator that serves an exact device, unless another is passed."""
    if place not in _defaults:
        _defaults[place] = Generator(place).manual_seed(_gpu_seed)
    return _defaults[place]


@effect
def seed_gpus(seed: int) -> None:
    """Seed the default generator of every GPU, without loading CuPy."""
    global _gpu_seed
    _gpu_seed = seed
    for place in _defaults.keys() - {devices.CPU}:
        del _defaults[place]


def bookmark() -> Callable[[], None]:
    """A function that returns the default generators of all devices to where they are now."""
    return functools.partial(_go_back, _mark_generators())


@effect
def _mark_generators() -> SimpleNamespace:
    return SimpleNamespace(seed=_gpu_seed, states={place: each.get_state() for place, each in _defaults.items()})


@effect
def _go_back(mark: SimpleNamespace) -> None:
    seed_gpus(mark.seed)
    for place, state in mark.states.items():
        default_generator_of(place).set_state(state)


def stream_of(generator: Generator | None, place: devices.device) -> Stream:
    """The stream that a `generator=` argument means, for a tensor on `place`."""
    if generator is None:
        return (default_generator if place is devices.CPU else default_generator_of(place))._stream
    if not isinstance(generator, Generator):
        raise TypeError(f"generator must be a {spelling.prefix}Generator, but got {type(generator).__name__}.")
    if generator.device is not devices.CPU and generator.device.type != place.type:
        raise RuntimeError(f"A generator on {generator.device} cannot draw for the CPU. Pass device='cuda' as well.")
    return generator._stream


def manual_seed(seed: int) -> Generator:
    """Seed the default generator of every device, so that a program draws the same numbers on every run.

    Args:
        seed: An integer. The generator for the CPU is returned.

    Example:
        >>> _ = torch.manual_seed(7)
        >>> first = torch.rand(3)
        >>> _ = torch.manual_seed(7)
        >>> torch.equal(torch.rand(3), first)
        True
    """
    default_generator.manual_seed(int(seed))
    seed_gpus(int(seed))
    return default_generator


def seed() -> int:
    """Seed the default generator of every device unpredictably, and return the seed."""
    return manual_seed(default_generator.seed()).initial_seed()


def initial_seed() -> int:
    """The default generator's seed."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The default generator's position in its stream."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Return the default generator to a position that `get_rng_state` gave."""
    default_generator.set_state(new_state)
