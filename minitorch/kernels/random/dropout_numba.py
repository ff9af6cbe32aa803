"""Dropout, with coin flips from a Mersenne Twister (Matsumoto and Nishimura, 1998) that makes its words in bulk."""

from __future__ import annotations

import math

import numpy as np

from ...backend.arrays import Array
from ...backend.stream import Stream
from ..machine.compiling import compiled
from ..machine.lanewise import lanewise
from ..machine.simd import Floats

_WORDS, _LAG = 624, 397
_FEWEST = 4096  # flips that pay for taking the twister's state out and putting it back


@lanewise
def keep(x: Floats, kept: Floats, scale: Floats) -> Floats:
    return x * kept * scale


def flip_coins(flips: Array, stream: Stream, p: float) -> object:
    if len(flips) < _FEWEST or not flips.flags.c_contiguous or not 0 <= p <= 1:
        return NotImplemented
    key, position = stream.place()
    stream.go_to(key, _flip_coins(flips, key, position, math.ceil(p * 2**53)))
    return None


@compiled
def _flip_coins(flips: Array, key: Array, position: int, limit: int) -> int:
    """A flip is true if the low 53 bits of two words are below `limit`. Returns the new position in the key."""
    words = np.empty(_WORDS + 1, np.uint32)
    done = spare = 0
    while done < len(flips):
        if position >= _WORDS:
            _twist(key)
            position = 0
        taken = min(_WORDS - position, 2 * (len(flips) - done) - spare)
        _temper(key[position : position + taken], words[spare:])
        position += taken
        pairs, spare = divmod(spare + taken, 2)
        batch = flips[done : done + pairs]
        for i in range(pairs):
            batch[i] = (np.int64(words[2 * i] & 0x1FFFFF) << 32 | np.int64(words[2 * i + 1])) < limit
        if spare:  # its partner comes from the next key
            words[0] = words[2 * pairs]
        done += pairs
    return position


@compiled
def _twist(key: Array) -> None:
    """Replace the key with the next one. Each word is made from itself, its neighbour and the one `_LAG` ahead."""
    for i in range(_WORDS - _LAG):
        key[i] = _mixed(key[i], key[i + 1], key[i + _LAG])
    for i in range(_LAG - 1):
        key[i + _WORDS - _LAG] = _mixed(key[i + _WORDS - _LAG], key[i + _WORDS - _LAG + 1], key[i])
    key[_WORDS - 1] = _mixed(key[_WORDS - 1], key[0], key[_LAG - 1])


@compiled
def _mixed(word: int, neighbour: int, ahead: int) -> int:
    return ahead ^ ((word & 0x80000000 | neighbour & 0x7FFFFFFF) >> 1) ^ (neighbour & 1) * 0x9908B0DF


@compiled
def _temper(key: Array, words: Array) -> None:
    for i in range(len(key)):
        word = np.uint32(key[i] ^ key[i] >> 11)
        word = np.uint32(word ^ word << 7 & 0x9D2C5680)
        word = np.uint32(word ^ word << 15 & 0xEFC60000)
        words[i] = word ^ word >> 18
