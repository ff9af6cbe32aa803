"""Putting strings together: across tensors, along a dimension, and in sliding windows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import overload

import numpy as np

from .._tensor import Tensor
from ..core.basics import constant
from ..ops.checks import Dims, axes_of, integer
from ..ops.indexing.segments import assemble
from ..ragged import RaggedTensor, cat
from ..ragged.broadcast import broadcasting
from ..ragged.partition import Partition
from ..ragged.reduce import reduce
from ..ragged.state import AnyTensor, UsuallyDense, UsuallyRagged, layers, levels, nest, ragged
from .elements import Text, array_of, as_text, once_each, require_str, vector


@overload
def join(inputs: Sequence[Tensor | str], separator: str = "") -> Tensor: ...
@overload
def join(inputs: Sequence[Text], separator: str = "") -> UsuallyRagged: ...
def join(inputs: Sequence[Text], separator: str = "") -> UsuallyRagged:
    """The corresponding strings of several tensors, which broadcast, joined with `separator` between them."""
    require_str(separator=separator)
    if not len(inputs):
        raise ValueError("join() needs at least one tensor, but the list is empty.")
    return broadcasting(lambda *parts: _joined(parts, separator), *(as_text(part, "join") for part in inputs))


def _joined(parts: Sequence[Tensor], separator: str) -> Tensor:
    try:
        arrays = np.broadcast_arrays(*(array_of(part) for part in parts))
    except ValueError:
        raise ValueError(f"join() cannot broadcast shapes {[tuple(part.shape) for part in parts]}.") from None
    return once_each(lambda *columns: vector(map(separator.join, zip(*columns)), len(columns[0])), *arrays)


def reduce_join(inputs: Text, axis: Dims = None, keepdims: bool = False, separator: str = "") -> UsuallyDense:
    """Join the strings along `axis`, or else all of them, with `separator` between. An empty row gives "".

    Several axes are joined one after another, in the order given, or in a ragged tensor from the last to the first.
    """
    require_str(separator=separator)
    text = as_text(inputs, "reduce_join")

    def each_run(values: Tensor, runs: Partition) -> Tensor:
        texts = values.tolist()
        return vector(separator.join(texts[start:stop]) for start, stop in itertools.pairwise(runs.splits.tolist()))

    axes = axes_of(axis, text.ndim)
    if not axes or axis in ((), []):
        return text
    if axis is None:
        whole = vector([separator.join(array_of(layers(text)[1]).flat)])
        return whole.reshape([1] * text.ndim if keepdims else [])
    is_ordered = isinstance(axis, Sequence) and isinstance(text, Tensor)
    for each in np.mod(axis, text.ndim).tolist() if is_ordered else axes[::-1]:
        partitions, flat = layers(text, text.ndim - 1)
        text = reduce(ragged(partitions, flat) if partitions else flat, each, True, each_run)
    return text if keepdims else text[tuple(0 if each in axes else slice(None) for each in range(text.ndim))]


@overload
def ngrams(
    data: Tensor,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: str | Sequence[str] | None = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
) -> Tensor: ...
@overload
def ngrams(
    data: RaggedTensor | Sequence[object],
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: str | Sequence[str] | None = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
) -> UsuallyRagged: ...
def ngrams(
    data: Text,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: str | Sequence[str] | None = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
) -> UsuallyRagged:
    """Every window of `ngram_width` neighbours along the last dimension, joined with `separator`.

    - `ngram_width`: one width, or several: then a row has all its n-grams of the first width, and so on.
    - `pad_values`: a string to put at both ends of each row, or a pair, for the left and the right.
    - `padding_width`: how many to put there. Never more than the width less one, which is the default.
    - `preserve_short_sequences`: give a row that is too short for any window, but not empty, whole.
    """
    require_str(separator=separator)
    text = as_text(data, "ngrams")
    given = ngram_width if isinstance(ngram_width, Sequence) else [ngram_width]
    widths = [integer(width, "ngram_width") for width in given]
    ends = (pad_values, pad_values) if isinstance(pad_values, str) else pad_values
    if not text.ndim or min(widths, default=0) < 1:
        raise ValueError(f"ngrams() needs rows and positive widths, but got shape {text.shape} and {ngram_width}.")
    if ends is not None and [isinstance(end, str) for end in ends] != [True, True]:
        raise TypeError(f"pad_values must be a string or a pair of strings, but got {pad_values!r}.")
    if padding_width is not None and (ends is None or integer(padding_width, "padding_width") < 1):
        raise ValueError(f"padding_width must be positive, and needs pad_values, but got {padding_width}.")
    (*outer, rows), flat = levels(text, text.ndim - 1)
    margin = 0 if ends is None else padding_width or max(widths) - 1
    words, padded = _padded(flat, rows, ends, margin)
    parts = []
    for width in widths:
        spare = margin - min(margin, width - 1)  # padding that this width does not reach
        windows = _resized(rows, 2 * (margin - spare) - width + 1)
        starts = windows.walk(padded.starts + spare)
        columns = [constant(array_of(words)[starts + offset]) for offset in range(width if len(starts) else 1)]
        parts.append(ragged([windows], _joined(columns, separator)))
    if preserve_short_sequences:
        is_short = (rows.lengths > 0) & (padded.lengths < min(widths))
        whole = reduce_join(ragged([padded], words)[constant(is_short)], 1, separator=separator)
        count = None if rows.width is None else int(0 < rows.width < min(widths) - 2 * margin)
        parts.append(ragged([Partition.from_lengths(is_short, count)], whole))
    joined: AnyTensor = parts[0] if len(parts) == 1 else cat(parts, 1)
    return nest(outer[1:], joined) if outer else joined[0]


def _resized(rows: Partition, change: int) -> Partition:
    width = None if rows.width is None else max(rows.width + change, 0)
    return Partition.from_lengths(np.maximum(rows.lengths + change, 0), width)


def _padded(flat: Tensor, rows: Partition, ends: Sequence[str] | None, margin: int) -> tuple[Tensor, Partition]:
    """The rows with `margin` copies of `ends[0]` before each, and of `ends[1]` after."""
    if ends is None:
        return flat, rows
    padded = _resized(rows, 2 * margin)
    words = assemble(padded.total, ends[1], (rows.walk(padded.starts + margin),), flat)
    words[padded.starts[:, None] + np.arange(margin)] = ends[0]
    return words, padded
