"""Fingerprint64 of many byte strings at once.

The algorithm is Google's FarmHash (Geoff Pike, MIT licence). Its values are the same on every platform
and in every run, unlike those of Python's `hash`, so they can choose the rows of a saved embedding table.
It has one recipe for each range of lengths, and each recipe here runs on all the strings in its range
together. Arithmetic is modulo 2^64. Letters name intermediate words, which have no meaning of their own.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

__all__ = ["fingerprint64", "fingerprint_strings", "read_words"]

_Bytes = NDArray[np.uint8]
_Indices = NDArray[np.int64]
_Words = NDArray[np.integer]  # always uint64, but NumPy's annotations turn `uint64 + int` signed
_Word = TypeVar("_Word", int, _Words)

_PRIME_0 = 0xC3A5C85C97CB3127
_PRIME_1 = 0xB492B66FBE98F273
_PRIME_2 = 0x9AE16A3B2F90404F
_LOW_64_BITS = 2**64 - 1

_CHUNK = 16384  # strings hashed together, so that a recipe's temporary arrays stay in the cache
_FEW = 10  # below this many strings, Python integers beat the fixed cost of NumPy calls


def fingerprint64(data: _Bytes, starts: _Indices, lengths: _Indices) -> NDArray[np.uint64]:
    """out[i] = Fingerprint64(data[starts[i] : starts[i] + lengths[i]]).

    The spans must lie inside `data`. They may overlap and come in any order.
    """
    data = np.ascontiguousarray(data)
    hashes = np.full(len(starts), _PRIME_2, np.uint64)  # the fingerprint of the empty string
    for first in range(0, len(starts), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        for shortest, longest, recipe in _RECIPES:
            chosen = first + np.flatnonzero((lengths[chunk] >= shortest) & (lengths[chunk] <= longest))
            if len(chosen):
                hashes[chosen] = recipe(data, starts[chosen], lengths[chosen])
    return hashes


def fingerprint_strings(strings: list[str]) -> NDArray[np.uint64]:
    """The Fingerprint64 of each string's UTF-8 bytes.

    >>> (fingerprint_strings("Who is Dan Smith".split()) % 1024).tolist()
    [633, 768, 237, 309]
    """
    hashes = np.empty(len(strings), np.uint64)
    try:
        for first in range(0, len(strings), _CHUNK):
            hashes[first : first + _CHUNK] = fingerprint64(*_encode(strings[first : first + _CHUNK]))
    except UnicodeEncodeError as error:
        surrogate = error.object[error.start]
        culprit = next(string for string in strings if surrogate in string)
        raise ValueError(
            f"Cannot hash {culprit[:40]!r}: it holds the lone surrogate U+{ord(surrogate):04X}, which has no "
            "UTF-8 form. Decode the text with its true encoding, or with errors='replace'."
        ) from None
    return hashes


def _encode(strings: list[str]) -> tuple[_Bytes, _Indices, _Indices]:
    """One UTF-8 buffer, with the start and length of each string in it."""
    data = np.frombuffer("\0".join(strings).encode(), np.uint8)
    ends = np.append(np.flatnonzero(data == 0), len(data))
    if len(ends) == len(strings):
        lengths = np.diff(ends, prepend=-1) - 1
    else:  # the strings hold NULs of their own, so the separators cannot be told apart
        lengths = np.array([len(string.encode()) for string in strings], np.int64)
        ends = np.cumsum(lengths + 1) - 1
    return data, ends - lengths, lengths


def read_words(data: _Bytes, positions: _Indices, size: int = 8) -> _Words:
    """The little-endian integer of `size` bytes that begins at each position."""
    # Overlapping windows are unaligned as integers, which is slow to index, so gather them as raw bytes.
    windows = np.ndarray(len(data) - size + 1, f"V{size}", buffer=data.data, strides=(1,))
    return windows[positions].view(f"<u{size}").astype(np.uint64, copy=False)


def _rotate(word: _Word, bits: int) -> _Word:
    if isinstance(word, int):  # arrays wrap around by themselves
        word &= _LOW_64_BITS
    return (word >> bits) | (word << (64 - bits))


def _shift_mix(word: _Word) -> _Word:
    return word ^ (word >> 47)


def _combine(first: _Words, second: _Words, multiplier: _Words) -> _Words:
    """Hash two words into one."""
    mixed = _shift_mix((first ^ second) * multiplier)
    return _shift_mix((second ^ mixed) * multiplier) * multiplier


def _length_multiplier(lengths: _Indices) -> _Words:
    return lengths.astype(np.uint64) * 2 + _PRIME_2


def _hash_1_to_3(data: _Bytes, starts: _Indices, lengths: _Indices) -> _Words:
    a = read_words(data, starts, 1) + (read_words(data, starts + (lengths >> 1), 1) << 8)
    b = lengths.astype(np.uint64) + (read_words(data, starts + lengths - 1, 1) << 2)
    mixed: _Words = (a * _PRIME_2) ^ (b * _PRIME_0)
    return _shift_mix(mixed) * _PRIME_2


def _hash_4_to_7(data: _Bytes, starts: _Indices, lengths: _Indices) -> _Words:
    head = lengths.astype(np.uint64) + (read_words(data, starts, 4) << 3)
    return _combine(head, read_words(data, starts + lengths - 4, 4), _length_multiplier(lengths))


def _hash_8_to_16(data: _Bytes, starts: _Indices, lengths: _Indices) -> _Words:
    multiplier = _length_multiplier(lengths)
    a = read_words(data, starts) + _PRIME_2
    b = read_words(data, starts + lengths - 8)
    return _combine(_rotate(b, 37) * multiplier + a, (_rotate(a, 25) + b) * multiplier, multiplier)


def _fold(a: _Words, b: _Words, c: _Words, d: _Words, offset: _Words | int) -> tuple[_Words, _Words]:
    """Mix four words into two."""
    return _rotate(a + b, 43) + _rotate(c, 30) + d, a + _rotate(b + offset, 18) + c


def _hash_17_to_32(data: _Bytes, starts: _Indices, lengths: _Indices) -> _Words:
    multiplier, ends = _length_multiplier(lengths), starts + lengths
    a, b = read_words(data, starts) * _PRIME_1, read_words(data, starts + 8)
    c, d = read_words(data, ends - 8) * multiplier, read_words(data, ends - 16) * _PRIME_2
    return _combine(*_fold(a, b, c, d, _PRIME_2), multiplier)


def _hash_33_to_64(data: _Bytes, starts: _Indices, lengths: _Indices) -> _Words:
    multiplier, ends = _length_multiplier(lengths), starts + lengths
    a, b = read_words(data, starts) * _PRIME_2, read_words(data, starts + 8)
    c, d = read_words(data, ends - 8) * multiplier, read_words(data, ends - 16) * _PRIME_2
    first, second = _fold(a, b, c, d, _PRIME_2)
    e, f = read_words(data, starts + 16) * multiplier, read_words(data, starts + 24)
    g = (first + read_words(data, ends - 32)) * multiplier
    h = (_combine(first, second, multiplier) + read_words(data, ends - 24)) * multiplier
    return _combine(*_fold(e, f, g, h, a), multiplier)


def _hash_over_64(data: _Bytes, starts: _Indices, lengths: _Indices) -> _Words:
    """Absorb the 64-byte blocks in turn, then the last 64 bytes, and hash the state down to one word."""
    x, y, z, v0, v1, w0, w1 = _absorb_leading_blocks(data, starts, (lengths - 1) // 64)
    multiplier = ((z & 0xFF) << 1) + _PRIME_1
    w0 = w0 + ((lengths - 1) % 64).astype(np.uint64)
    v0 = v0 + w0
    state = [x, y, z, v0, v1, w0 + v0, w1]
    x, y, z, v0, v1, w0, w1 = _absorb(state, _read_block(data, starts + lengths - 64), multiplier, weight=9)
    first = _combine(v0, w0, multiplier) + _shift_mix(y) * _PRIME_0 + z
    return _combine(first, _combine(v1, w1, multiplier) + x, multiplier)


def _absorb_leading_blocks(data: _Bytes, starts: _Indices, block_counts: _Indices) -> list[_Words]:
    """The seven words of state after each string's first `block_counts` blocks."""
    seed = 81
    y = (seed * _PRIME_1 + 113) & _LOW_64_BITS
    z = (_shift_mix((y * _PRIME_2 + 113) & _LOW_64_BITS) * _PRIME_2) & _LOW_64_BITS
    state = np.zeros((7, len(starts)), np.uint64)
    state[0], state[1], state[2] = read_words(data, starts) + ((seed * _PRIME_2) & _LOW_64_BITS), y, z

    active, done = np.arange(len(starts)), 0
    while len(active) >= _FEW:
        block = _read_block(data, starts[active] + 64 * done)
        state[:, active] = _absorb(list(state.take(active, axis=1)), block, _PRIME_1)
        done += 1
        active = active[block_counts[active] > done]
    for string in active:
        words: list[int] = state[:, string].tolist()
        remaining = data[starts[string] + 64 * done : starts[string] + 64 * block_counts[string]]
        for row in remaining.view("<u8").reshape(-1, 8):
            block_words: list[int] = row.tolist()
            words = [word & _LOW_64_BITS for word in _absorb(words, block_words, _PRIME_1)]
        state[:, string] = words
    return list(state)


def _read_block(data: _Bytes, positions: _Indices) -> list[_Words]:
    return [read_words(data, positions + offset) for offset in range(0, 64, 8)]


def _absorb(state: list[_Word], block: list[_Word], multiplier: _Word | int, weight: int = 1) -> list[_Word]:
    """Mix a block of eight words into the seven words of state."""
    x, y, z, v0, v1, w0, w1 = state
    x = (_rotate(x + y + v0 + block[1], 37) * multiplier) ^ (w1 * weight)
    y = _rotate(y + v1 + block[6], 42) * multiplier + v0 * weight + block[5]
    z = _rotate(z + w0, 33) * multiplier
    v0, v1 = _mix_half_block(block[:4], v1 * multiplier, x + w0)
    w0, w1 = _mix_half_block(block[4:], z + w1, y + block[2])
    return [z, y, x, v0, v1, w0, w1]


def _mix_half_block(words: list[_Word], first: _Word, second: _Word) -> tuple[_Word, _Word]:
    a = first + words[0]
    b = a + words[1] + words[2]
    return b + words[3], _rotate(second + a + words[3], 21) + _rotate(b, 44) + a


_RECIPES = (
    (1, 3, _hash_1_to_3),
    (4, 7, _hash_4_to_7),
    (8, 16, _hash_8_to_16),
    (17, 32, _hash_17_to_32),
    (33, 64, _hash_33_to_64),
    (65, np.iinfo(np.int64).max, _hash_over_64),
)
