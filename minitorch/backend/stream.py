"""The random stream: for the same seed, the numbers that PyTorch draws on the CPU.

Every draw is a recipe that turns the 32-bit words of a Mersenne Twister into samples. A 64-bit
word is two of them, high half first.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import forks
from .arrays import filled
from .devices import CPU, Array

if TYPE_CHECKING:
    from numpy.random import MT19937
    from numpy.typing import DTypeLike, NDArray

__all__ = ["Stream"]

_Floats: TypeAlias = "NDArray[np.floating]"

# Samples made at a time, so that the temporaries of a large draw stay in the processor's cache.
_CHUNK = 8192
_NORMAL_BLOCK = 16
_KEY_LENGTH = 624

# The bytes of `torch.get_rng_state()`. The gaps hold fields that its CPU draws leave at zero.
_STATE = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "key", "spare_normal", "has_spare_normal"],
        "formats": ["u8", "i4", "i4", "u8", f"({_KEY_LENGTH},)u8", "f8", "i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)


class Stream:
    """A seeded source of random numbers. Every draw returns a new flat array.

    >>> Stream(0).permutation(5)
    array([4, 0, 1, 3, 2])
    """

    device = CPU  # where the draws are made
    seed: int
    _started_twister: MT19937 | None
    _spare_normal: float | None
    _destination: tuple[NDArray[np.uint32], int] | None = None  # moving the twister is slow, so it waits for a draw

    def __init__(self, seed: int) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Start again from `seed`, which is kept modulo 2^64. Only its low 32 bits affect the draws."""
        seed = operator.index(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"Overflow: a seed must lie in [-2**63, 2**64), but got {seed}.")
        self.seed = seed % 2**64
        self._started_twister = self._destination = None
        self._spare_normal = None

    def place(self) -> tuple[NDArray[np.uint32], int]:
        """A copy of the twister's key, and how many of its words have been used."""
        if destination := self._destination:
            return destination[0].copy(), destination[1]
        twister = self._twister().state["state"]
        return twister["key"], twister["pos"]

    def go_to(self, key: NDArray[np.uint32], position: int) -> None:
        """The reverse of `place`."""
        self._destination = key.astype(np.uint32), position

    def get_state(self) -> NDArray[np.uint8]:
        """The place in the stream, as bytes that `set_state` and `torch.set_rng_state` accept."""
        key, position = self.place()
        untouched = position == _KEY_LENGTH and np.array_equal(key, _seeded_twister(self.seed).state["state"]["key"])
        state = np.zeros(1, _STATE)
        state["seed"] = self.seed
        state["left"] = _KEY_LENGTH + 1 - position
        state["seeded"] = 1
        state["next"] = 0 if untouched else position
        state["key"] = key
        if self._spare_normal is not None:
            state["spare_normal"] = self._spare_normal
            state["has_spare_normal"] = 1
        return state.view(np.uint8)

    def set_state(self, array: NDArray[np.uint8]) -> None:
        """Go to a place saved by `get_state` or `torch.get_rng_state`."""
        if array.dtype != np.uint8 or array.size != _STATE.itemsize:
            raise RuntimeError(
                f"An RNG state is {_STATE.itemsize} values of uint8, but got {array.size} of {array.dtype}. "
                "Pass the result of get_rng_state() or Generator.get_state()."
            )
        state = np.frombuffer(array.tobytes(), _STATE)[0]
        if not (state["seeded"] and 0 < state["left"] <= _KEY_LENGTH and state["next"] <= _KEY_LENGTH):
            raise RuntimeError(
                "Invalid mt19937 state: it is unseeded, or its position is out of range. "
                "Pass the result of get_rng_state() or Generator.get_state()."
            )
        self.go_to(state["key"], _KEY_LENGTH + 1 - int(state["left"]))
        self.seed = int(state["seed"])
        self._spare_normal = float(state["spare_normal"]) if state["has_spare_normal"] else None

    def uniform(self, count: int, dtype: DTypeLike, low: float = 0.0, high: float = 1.0) -> _Floats:
        """Samples from [low, high): `u * (high - low) + low`, for `u` uniform on [0, 1)."""
        dtype = np.dtype(dtype)
        working = _working_type(dtype)
        largest = float(np.finfo(dtype.char if dtype.kind == "f" else working).max)
        if not (-largest <= low <= high <= largest and high - low <= largest):
            raise RuntimeError(
                f"uniform_ expects from <= to, with both and their distance finite in {dtype}, "
                f"but found from={low} and to={high}."
            )
        if low == 0 and high == 1 and dtype == working:
            return self._samples(count, dtype, lambda size: self._fractions(size, working))

        start, width = float(working(low)), float(working(high) - working(low))
        first, last = np.array([low, high], working).astype(dtype)

        def draw(size: int) -> _Floats:
            values = _multiply_add(self._fractions(size, working), width, start)
            values = values.astype(dtype, copy=False)
            # Rounding can land on `high`, which the interval leaves out.
            np.copyto(values, first, where=values == last)
            return values

        return self._samples(count, dtype, draw)

    def normal(
        self, count: int, dtype: DTypeLike, mean: float = 0.0, std: float = 1.0, contiguous: bool = True
    ) -> _Floats:
        """Gaussian samples, by the Box-Muller transform of uniforms `u` and `v`.

        With `r = sqrt(-2 log(1 - u))`, both `r cos(2 pi v)` and `r sin(2 pi v)` are standard normal.
        Which uniforms are paired depends on the size of the tensor being filled and on whether it
        is `contiguous`.
        """
        if not std >= 0:
            raise RuntimeError(f"normal expects std >= 0.0, but found std {std}.")
        return self._gaussians(count, np.dtype(dtype), float(mean), float(std), contiguous)

    def _gaussians(self, count: int, dtype: np.dtype[Any], mean: float, std: float, contiguous: bool) -> _Floats:
        samples: _Floats = np.empty(count, dtype)
        working = _working_type(dtype)
        in_blocks = contiguous and count >= _NORMAL_BLOCK

        def draw(size: int) -> _Floats:
            values = self._normal_blocks(size, working) if in_blocks else self._normal_pairs(size)
            return values if mean == 0 and std == 1 else values * std + mean

        leftover = count % _NORMAL_BLOCK if in_blocks else 0
        with np.errstate(over="ignore", invalid="ignore"):
            _fill(samples[: count - leftover], draw)
            if leftover:
                if samples.dtype == working:
                    # PyTorch first fills such a tensor with uniforms, and those of the tail go unused.
                    self._fractions(leftover, working)
                samples[-_NORMAL_BLOCK:] = draw(_NORMAL_BLOCK)
        return samples

    def integers(self, count: int, low: int, high: int, short_words: bool = False) -> NDArray[np.int64]:
        """Samples from [low, high): `low + word % (high - low)`."""
        low, high = operator.index(low), operator.index(high)
        if not -(2**63) <= low < high <= 2**63:
            raise RuntimeError(
                "random_ expects 'from' to be less than 'to', and the values between them to fit int64, "
                f"but got from={low} and to={high}."
            )
        width = high - low
        # The remainder favours small values unless the word is much wider than the range.
        words = self._words if short_words or width < 2**28 else self._long_words
        # Unsigned sums wrap around, which leaves the bits of the signed result.
        samples = self._samples(
            count, np.uint64, words if width == 2**64 else lambda size: words(size) % width + low % 2**64
        )
        return samples.view(np.int64)

    def permutation(self, count: int) -> NDArray[np.int64]:
        """`0 .. count - 1` shuffled: each place `i` in turn swaps with place `i + word % (count - i)`.

        PyTorch shuffles differently from 2^32 / 20 items (214 million) on; this keeps to one recipe.
        """
        if count < 0:
            raise RuntimeError(f"randperm expects a non-negative length, but got {count}.")
        order = np.arange(count, dtype=np.int64)
        items = order.data  # a memoryview reaches single items several times faster than an array
        for start in range(0, count - 1, _CHUNK):
            places = np.arange(start, min(start + _CHUNK, count - 1), dtype=np.uint64)
            partners = places + self._words(len(places)) % (count - places)
            for place, partner in enumerate(partners.tolist(), start):
                items[place], items[partner] = items[partner], items[place]
        return order

    def exponential(self, count: int, dtype: DTypeLike, rate: float = 1.0) -> _Floats:
        """Waiting times with mean `1 / rate`: `-log(1 - u) / rate`."""
        if not rate > 0:
            raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={rate}.")
        with np.errstate(over="ignore"):
            return self._samples(count, dtype, lambda size: np.log1p(-self._fractions(size, np.float64)) * (-1 / rate))

    def bernoulli(self, count: int, p: float) -> NDArray[np.bool_]:
        """Coin flips, each true with probability `p`: `u < p`."""
        if not 0 <= p <= 1:
            raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p}.")
        return self._samples(count, np.bool_, lambda size: self._fractions(size, np.float64) < p)

    def fraction(self) -> float:
        """One float64 sample from [0, 1)."""
        word = self._twister().random_raw
        return ((word() << 32 | word()) & (2**53 - 1)) * 2.0**-53

    def _samples(self, count: int, dtype: DTypeLike, draw: Callable[[int], Array]) -> Array:
        samples = np.empty(count, dtype)
        _fill(samples, draw)
        return samples

    def _twister(self) -> MT19937:
        # Started on first use, because importing `numpy.random` is slow.
        if self._started_twister is None:
            with forks.loading:
                self._started_twister = _seeded_twister(self.seed)
        if destination := self._destination:
            key, position = destination  # the words are read one by one, which is quicker from a list
            self._started_twister.state = {"bit_generator": "MT19937", "state": {"key": key.tolist(), "pos": position}}
            self._destination = None
        return self._started_twister

    def _words(self, count: int) -> NDArray[np.uint64]:
        twister = self._twister()
        with forks.drawing:
            return twister.random_raw(count)

    def _long_words(self, count: int) -> NDArray[np.uint64]:
        halves = self._words(2 * count)
        return (halves[0::2] << np.uint64(32)) | halves[1::2]

    def _fractions(self, count: int, working: type[np.floating]) -> _Floats:
        """Uniforms on [0, 1): as many of a word's low bits as the type has digits, over 2^digits."""
        # Signed integers convert to floats much faster than unsigned ones.
        if working is np.float32:
            return (self._words(count).astype(np.int32) & (2**24 - 1)).astype(np.float32) * 2.0**-24
        return (self._long_words(count).view(np.int64) & (2**53 - 1)).astype(np.float64) * 2.0**-53

    def _normal_blocks(self, count: int, working: type[np.floating]) -> _Floats:
        """In each block of 16, eight radii and eight angles become eight cosines and eight sines."""
        blocks = self._fractions(count, working).reshape(-1, 2, _NORMAL_BLOCK // 2)
        radius = np.sqrt(-2 * np.log(1 - blocks[:, 0]))
        angle = math.tau * blocks[:, 1]
        blocks[:, 0] = radius * np.cos(angle)
        blocks[:, 1] = radius * np.sin(angle)
        return blocks.ravel()

    def _normal_pairs(self, count: int) -> _Floats:
        """An angle and a radius become a cosine and a sine. A sine left over opens the next draw."""
        values = [] if self._spare_normal is None else [self._spare_normal]
        pairs = (count - len(values) + 1) // 2
        fractions = self._fractions(2 * pairs, np.float64).tolist()
        for turn, fraction in zip(fractions[0::2], fractions[1::2]):
            radius = math.sqrt(-2 * math.log1p(-fraction))
            values += radius * math.cos(math.tau * turn), radius * math.sin(math.tau * turn)
        self._spare_normal = values.pop() if len(values) > count else None
        return np.array(values)


def _seeded_twister(seed: int) -> MT19937:
    twister = np.random.MT19937(0)
    # `MT19937(seed)` hashes its seed first; `RandomState` seeds as the original algorithm does.
    np.random.RandomState(twister).seed(seed % 2**32)
    return twister


def _fill(samples: NDArray[np.generic], draw: Callable[[int], NDArray[np.generic]]) -> None:
    count = len(samples)
    for start in range(0, count, _CHUNK):
        samples[start : start + _CHUNK] = draw(min(_CHUNK, count - start))


def _working_type(dtype: np.dtype[Any]) -> type[np.floating]:
    """Half-precision samples are computed in float32 and rounded at the end."""
    return np.float64 if dtype.itemsize == 8 else np.float32


def _multiply_add(values: _Floats, factor: float, offset: float) -> _Floats:
    """`values * factor + offset` with the product left unrounded, as in a fused multiply-add.

    PyTorch uses that instruction and NumPy has none. Without it, half of all uniform samples (and
    so of a model's initial weights) would differ in the last bit.
    """
    if values.dtype == np.float32:
        return (values.astype(np.float64) * factor + offset).astype(np.float32)

    # With no wider type to turn to, recover what each rounding lost (Dekker's product, Knuth's sum).
    # Setting the factor's exponent aside keeps `_split` from overflowing.
    mantissa, exponent = math.frexp(factor)
    values_high, values_low = _split(values)
    factor_high, factor_low = _split(filled((), mantissa, values))
    product_error = (
        (values_high * factor_high - values * mantissa) + values_high * factor_low + values_low * factor_high
    ) + values_low * factor_low
    product = values * factor
    total = product + offset
    offset_kept = total - product
    sum_error = (product - (total - offset_kept)) + (offset - offset_kept)
    result: _Floats = total + (sum_error + np.ldexp(product_error, exponent))
    return result


def _split(values: _Floats) -> tuple[_Floats, _Floats]:
    """Float64 values as `high + low`, each of 26 bits, so that products of the parts are exact."""
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high
