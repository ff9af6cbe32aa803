"""The random stream of a GPU.

A twister makes each word from those before it, which leaves a GPU's cores idle. Here word `n` is a hash of the seed
and `n`, so that all can be made at once, and the whole state is two numbers on the host.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import device, working_on
from ...backend.stream import Stream
from ..dispatch import kernel

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_STEP = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio


def _scrambled(word: Array) -> Array:
    """The hash of SplitMix64 (Steele, Lea and Flood, 2014). Each bit in flips about half of the 64 bits out."""
    word = (word ^ word >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> 27) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = word ^ word >> 31
    return scrambled


def _hash(word: int) -> int:
    return int(_scrambled(np.array([word], np.uint64))[0])


@kernel(cuda=".draws_cuda")
def hashed_words(out: Array, start: int) -> None:
    """Fill a uint64 vector with the hashes of `start`, `start + _STEP`, `start + 2 _STEP` and so on."""
    out[...] = _scrambled(np.arange(len(out), dtype=np.uint64, like=out) * np.uint64(_STEP) + np.uint64(start))


class GpuStream(Stream):
    """A stream whose draws are made on a CUDA device. Its numbers are neither the CPU's nor those of PyTorch."""

    def __init__(self, seed: int, place: device) -> None:
        super().__init__(seed)
        self.device = place

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self._used = 0

    def get_state(self) -> Array:
        return np.array([self.seed, self._used], "<u8").view(np.uint8)

    def set_state(self, array: Array) -> None:
        if array.size != 16:
            raise RuntimeError(
                f"The RNG state of a GPU is 16 values of uint8, but got {array.size}. "
                "Pass the result of cuda.get_rng_state() or Generator.get_state()."
            )
        self.seed, self._used = np.frombuffer(array.tobytes(), "<u8").tolist()

    def permutation(self, count: int) -> Array:
        """The order that sorts `count` random words."""
        return self._samples(count, np.int64, lambda size: self._long_words(size).argsort())

    def fraction(self) -> float:
        return (_hash(self._take(1)) & (2**53 - 1)) * 2.0**-53

    def _take(self, count: int) -> int:
        """Use up `count` words, and return what the first is the hash of."""
        self._used += count
        return (_hash(self.seed) + (self._used - count + 1) * _STEP) % 2**64

    def _long_words(self, count: int) -> Array:
        with working_on(self.device) as library:
            words: Array = library.empty(count, np.uint64)
            hashed_words(words, self._take(count))
        return words

    def _words(self, count: int) -> Array:
        return self._long_words(count) >> 32

    def _samples(self, count: int, dtype: DTypeLike, draw: Callable[[int], Array]) -> Array:
        with working_on(self.device), np.errstate(over="ignore", invalid="ignore"):
            return draw(count).astype(dtype, copy=False)

    def _gaussians(self, count: int, dtype: np.dtype[Any], mean: float, std: float, contiguous: bool) -> Array:
        def draw(size: int) -> Array:
            radii, turns = self._fractions(2 * size, np.float64).reshape(2, size)
            values: Array = np.sqrt(-2 * np.log1p(-radii)) * np.cos(math.tau * turns) * std + mean
            return values

        return self._samples(count, dtype, draw)
