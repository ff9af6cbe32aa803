"""From strings to numbers and back: as they are written, or as the code points of their characters."""

from __future__ import annotations

import contextlib
import itertools
import sys
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.devices import CPU
from ..ops.checks import outside
from ..ops.creation import factories
from ..ragged.nested_lists import convert
from ..ragged.state import AnyTensor, UsuallyDense, UsuallyRagged, layers, nest
from .elements import Text, array_of, each, require_choice, vector
from .splitting import unicode_split


def to_number(input: Text, out_type: dtypes.dtype = dtypes.float32) -> UsuallyDense:
    """The number that each string spells."""
    read = float if out_type.is_floating_point else int

    def number(text: str) -> float:
        if text.isascii() and "_" not in text:  # Python would read 1_0, and the digits of any alphabet
            with contextlib.suppress(ValueError):
                return read(text)
        raise ValueError(f"strings.to_number() cannot read {text!r} as {out_type}.")

    return each(input, "to_number", lambda texts: factories.tensor(list(map(number, texts)), dtype=out_type))


def as_string(input: Any, precision: int = -1, scientific: bool = False) -> UsuallyDense:
    """Each number written out. Floats get `precision` digits after the point, or else 6."""
    partitions, flat = layers(convert(input))
    notation = f".{precision if precision >= 0 else 6}{'e' if scientific else 'f'}" if flat.is_floating_point() else ""
    texts = (format(item, notation) for item in flat.flatten().tolist())
    written = vector(map(str.lower, texts) if flat.dtype is dtypes.bool_ else texts)
    return nest(partitions, written.reshape(flat.shape))


def unicode_decode(input: Text, input_encoding: str = "UTF-8") -> UsuallyRagged:
    """The code points of each string, as int32, along a new last dimension."""
    characters = unicode_split(input, input_encoding)
    return each(characters, "unicode_decode", lambda texts: vector(map(ord, texts), dtype=np.int32))


def unicode_encode(input: Any, output_encoding: str = "UTF-8") -> UsuallyDense:
    """The strings whose code points lie along the last dimension."""
    require_choice(output_encoding, "output_encoding", "UTF-8")
    points: AnyTensor = convert(input).to(CPU)
    if not points.ndim or (points.numel() and points.dtype._category is not dtypes.Category.INTEGER):
        raise TypeError(
            f"strings.unicode_encode() needs rows of integers, but got {points.dtype} {tuple(points.shape)}."
        )
    if isinstance(points, Tensor) and points.ndim == 1:
        return unicode_encode(points[None])[0]
    partitions, flat = layers(points, points.ndim - 1)
    if (stray := outside(array_of(flat), 0, sys.maxunicode + 1)) is not None:
        raise ValueError(f"strings.unicode_encode() needs code points from 0 to {sys.maxunicode}, but got {stray}.")
    text = "".join(map(chr, flat.tolist()))
    rows = vector(text[start:stop] for start, stop in itertools.pairwise(partitions[-1].splits.tolist()))
    return nest(partitions[:-1], rows)
