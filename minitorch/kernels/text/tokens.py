"""Cutting many strings into parts at once, working on their bytes.

Making a Python string costs far more than finding where it lies, and text repeats its words. So equal parts are
made once, and become one object.
"""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..segments.repeats import representatives
from ..segments.runs import rows_at, splits_of, walk
from .farmhash import read_words

__all__ = ["split_at"]

_LONGEST = 15  # bytes that fit in two words beside their count
_MASKS = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)  # for the first `count` bytes of a word


def split_at(texts: list[str], separators: str) -> tuple[Array, Array, Array]:
    """The parts between any of the ASCII `separators`: all in one vector, their sizes, and each text's splits.

    >>> [part.tolist() for part in split_at(["to be", "", "or"], " ")]
    [['to', 'be', '', 'or'], [2, 2, 0, 2], [0, 2, 3, 4]]
    """
    gap = separators[0]
    whole = gap.join([*texts, ""])
    for other in separators[1:]:
        whole = whole.replace(other, gap)
    data = np.frombuffer(whole.encode(errors="surrogatepass") + bytes(_LONGEST + 1), np.uint8)
    limits = splits_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    if not whole.isascii():  # from characters to bytes. In UTF-8, those after a character's first are 10xxxxxx.
        extra = np.flatnonzero(data.view(np.int8) < -64)
        limits += np.searchsorted(extra - np.arange(len(extra)), limits, "right")
    bounds = np.concatenate([[0], np.flatnonzero(data[: limits[-1]] == ord(gap)) + 1])
    starts, sizes = bounds[:-1], np.diff(bounds) - 1

    chosen, inverse = representatives(*_keys(data, starts, sizes))
    spans = splits_of(sizes[chosen] + 1)
    distinct = data[walk(spans, int(spans[-1]), starts[chosen])].tobytes().decode(errors="surrogatepass")
    parts = np.fromiter(distinct.split(gap), object, len(chosen))
    return rows_at(parts, inverse), sizes, np.searchsorted(bounds, limits)


def _keys(data: Array, starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Two words for each part, which only an equal part shares: its bytes and size, or if it is long, its place."""
    head = read_words(data, starts) & _MASKS.take(sizes, mode="clip")
    tail = sizes.astype(np.uint64) << np.uint64(56)
    longer = np.flatnonzero(sizes > 8)
    places, rest = starts[longer], sizes[longer] - 8
    packed = tail[longer] | (read_words(data, places + 8) & _MASKS.take(rest, mode="clip"))
    tail[longer] = np.where(rest + 8 > _LONGEST, ~places.astype(np.uint64), packed)
    return head, tail
