"""Cutting each string into a row of parts, which adds a ragged dimension."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable

import numpy as np

from .._tensor import Tensor
from ..ops.checks import integer
from ..ragged.partition import Partition
from ..ragged.state import UsuallyRagged, layers, ragged
from ..tape.state import wrap
from .elements import WHITESPACE, Text, as_text, require_choice, vector

_GAP = re.compile(f"[{WHITESPACE}]+")
_AS_SPACES = str.maketrans(WHITESPACE, " " * len(WHITESPACE))


def split(input: Text, sep: str | None = None, maxsplit: int = -1) -> UsuallyRagged:
    """Each string as a row of the parts between `sep`, or else between runs of ASCII white space.

    A positive `maxsplit` limits the number of cuts. A single string gives a dense vector.

    >>> split(["who is  there", ""])
    ragged([['who', 'is', 'there'], []])
    """
    limit = max(integer(maxsplit, "maxsplit"), 0)
    if sep is not None and not isinstance(sep, str):
        raise TypeError(f"sep must be a str or None, but got {type(sep).__name__}.")

    def cut(texts: list[str]) -> tuple[Tensor, Partition]:
        if not limit and len(sep or "") < 2:
            return _split_at(texts, sep) if sep else _words(texts)
        if sep:
            return _chained([text.split(sep, limit or -1) for text in texts])
        return _chained([list(filter(None, _GAP.split(text.lstrip(WHITESPACE), maxsplit=limit))) for text in texts])

    return _rows_of(input, "split", cut)


def unicode_split(input: Text, input_encoding: str = "UTF-8") -> UsuallyRagged:
    """Each string as a row of its characters. The strings are text already, so the encoding can only be UTF-8."""
    require_choice(input_encoding.upper(), "input_encoding", "UTF-8", "UTF8")
    return _rows_of(input, "unicode_split", _chained)


def _rows_of(input: Text, name: str, cut: Callable[[list[str]], tuple[Tensor, Partition]]) -> UsuallyRagged:
    text = as_text(input, name)
    partitions, flat = layers(text, text.ndim - 1)
    parts, rows = cut(flat._array.ravel().tolist())
    return ragged([*partitions, rows], parts) if text.ndim else parts


def _chained(rows: list[str] | list[list[str]]) -> tuple[Tensor, Partition]:
    partition = Partition.from_lengths(np.fromiter(map(len, rows), np.int64, len(rows)))
    return vector(itertools.chain.from_iterable(rows), partition.total), partition


def _split_at(texts: list[str], character: str) -> tuple[Tensor, Partition]:
    """Joining the strings and splitting once saves making a list for each."""
    counts = np.fromiter(map(str.count, texts, itertools.repeat(character)), np.int64, len(texts))
    partition = Partition.from_lengths(counts + 1)
    return vector(character.join(texts).split(character), partition.total), partition


def _words(texts: list[str]) -> tuple[Tensor, Partition]:
    whole = f" {' '.join(texts)} "
    has_others = any(character in whole for character in WHITESPACE[1:])
    parts, partition = _split_at([text.translate(_AS_SPACES) for text in texts] if has_others else texts, " ")
    if not has_others and "  " not in whole:
        return parts, partition
    is_word = parts._array.astype(bool)
    return wrap(parts._array[is_word]), partition.keeping(is_word)
