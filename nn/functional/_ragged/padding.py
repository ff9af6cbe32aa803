"""Adding margins to every row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from minitorch import cat
from minitorch._tensor import Tensor
from minitorch.core.indexed import Rows
from minitorch.ops.indexing.segments import take_rows
from minitorch.ragged import RaggedTensor
from minitorch.ragged.partition import Partition
from minitorch.ragged.state import layers, ragged
from minitorch.ragged.tensor import implements

from .. import padding as dense
from .rows import Windows


@implements(dense.pad)
def _pad(input: RaggedTensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> RaggedTensor:
    """The margins go with the last dimensions, as in a dense tensor. They reach as far as the last ragged one."""
    (*outer, rows), values = layers(input)
    margins = dense.margins_of(pad, input.shape)
    dense.check_mode(mode, value)
    if any(map(any, margins[: -values.ndim])):
        raise ValueError(
            f"pad() reaches only as far as the last ragged dimension of shape {input.shape}, but got {tuple(pad)}. "
            "Add rows with cat(), or pad the .values."
        )
    before, after = margins[-values.ndim] if len(margins) >= values.ndim else (0, 0)
    if before or after:
        rows, values = _along_rows(rows, values, before, after, mode, value)
    inner = tuple(pad)[: 2 * (values.ndim - 1)]
    return ragged([*outer, rows], dense.pad(values, inner, mode, value) if any(inner) else values)


def _along_rows(
    rows: Partition, values: Tensor, before: int, after: int, mode: str, value: float | None
) -> tuple[Partition, Tensor]:
    """A row that is shorter than its cuts ends up empty. An empty row has nothing to copy, and so stays empty."""
    counts = rows.lengths + before + after
    if mode == "constant":
        places = Windows.over(rows, np.maximum(counts, 0))
        offsets = places.numbers - before
        sources = np.where(places.inside(offsets), places.starts + offsets, len(values))
        values = cat([values, values.new_full((1, *values.shape[1:]), value or 0)])
    else:
        if (short := (rows.lengths > 0) & (dense.reach(mode, rows.lengths) < max(before, after))).any():
            row = int(short.argmax())
            raise RuntimeError(
                f"Row {row} has length {int(rows.lengths[row])}, which is too short for margins of ({before}, {after}) "
                f"in {mode} mode. The modes 'constant' and 'replicate' take rows of any length."
            )
        places = Windows.fitting(rows, counts)
        sources = places.starts + dense.copied_from(mode, places.numbers - before, places.lengths, before, after)
    return places.rows, take_rows(values, sources[:, 0], Rows)
