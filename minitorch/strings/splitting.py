"""Cutting each string into a row of parts, which adds a ragged dimension."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable

import numpy as np

from .._tensor import Tensor
from ..core.basics import constant
from ..kernels.text.tokens import split_at
from ..ops.checks import integer
from ..ragged.partition import Partition
from ..ragged.state import UsuallyRagged, layers, ragged
from .elements import WHITESPACE, Text, array_of, as_text, require_choice, require_str, vector

_GAP = re.compile(f"[{WHITESPACE}]+")


def split(input: Text, sep: str | None = None, maxsplit: int = -1) -> UsuallyRagged:
    """Each string as a row of the parts between `sep`, or else between runs of ASCII white space.

    `maxsplit` limits the number of cuts, unless it is negative. A single string gives a dense vector.

    >>> split(["who is  there", ""])
    ragged([['who', 'is', 'there'], []])
    """
    limit = integer(maxsplit, "maxsplit")
    if sep is not None:
        require_str(sep=sep)

    def cut(texts: list[str]) -> tuple[Tensor, Partition]:
        if not limit:
            return _chained([[text] for text in texts])
        if limit < 0 and (not sep or (len(sep) == 1 and sep.isascii())):
            return _at_character(texts, sep)
        if sep:
            return _chained([text.split(sep, limit) for text in texts])
        return _chained([list(filter(None, _GAP.split(text.lstrip(WHITESPACE), maxsplit=limit))) for text in texts])

    return _rows_of(input, "split", cut)


def unicode_split(input: Text, input_encoding: str = "UTF-8") -> UsuallyRagged:
    """Each string as a row of its characters. The strings are text already, so the encoding can only be UTF-8."""
    require_choice(input_encoding.upper(), "input_encoding", "UTF-8", "UTF8")
    return _rows_of(input, "unicode_split", _chained)


def _rows_of(input: Text, name: str, cut: Callable[[list[str]], tuple[Tensor, Partition]]) -> UsuallyRagged:
    text = as_text(input, name)
    partitions, flat = layers(text, text.ndim - 1)
    parts, rows = cut(array_of(flat).ravel().tolist())
    return ragged([*partitions, rows], parts) if text.ndim else parts


def _chained(rows: list[str] | list[list[str]]) -> tuple[Tensor, Partition]:
    partition = Partition.from_lengths(np.fromiter(map(len, rows), np.int64, len(rows)))
    return vector(itertools.chain.from_iterable(rows), partition.total), partition


def _at_character(texts: list[str], character: str | None) -> tuple[Tensor, Partition]:
    parts, sizes, splits = split_at(texts, character or WHITESPACE)
    rows = Partition(splits, len(parts))
    if character or sizes.all():
        return constant(parts), rows
    return constant(parts[sizes > 0]), rows.keeping(sizes > 0)
