"""Ragged tensors as text. Numbers are spelled as in a dense tensor, and the print options apply."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from .._tensor import printing
from ..backend import dtypes
from ..backend.devices import CPU
from ..core.mode import read
from .state import levels

if TYPE_CHECKING:
    from .tensor import RaggedTensor

_Outline: TypeAlias = "int | list[_Outline] | None"
"""The brackets to print, around the positions of flat values. None stands for those that are left out."""

_PREFIX = "ragged("


def describe(tensor: RaggedTensor) -> str:
    """The `repr`: on one line if it fits, and otherwise with a line for each row."""
    options = printing._options
    partitions, flat = levels(tensor.detach().to(CPU), tensor.ndim - 1)
    is_long = max(partition.total for partition in partitions) > options.threshold
    edge, shown = options.edgeitems, list[int]()

    def outline(axis: int, row: int) -> _Outline:
        if axis == len(partitions):
            shown.append(row)
            return row
        items = range(*partitions[axis].splits[row : row + 2].tolist())
        kept = [*items[:edge], None, *items[len(items) - edge :]] if is_long and len(items) > 2 * edge else items
        return [None if item is None else outline(axis + 1, item) for item in kept]

    brackets = outline(0, 0)
    words = dict(zip(shown, (word.strip() for word in printing._spell(read(flat, "Printing")[shown]).words)))
    text = _PREFIX + _laid_out(brackets, words, len(_PREFIX), options.linewidth)
    return ", ".join([text, *_notes(tensor, is_long)]) + ")"


def _laid_out(outline: _Outline, words: dict[int, str], indent: int, width: float) -> str:
    if not isinstance(outline, list):
        return "..." if outline is None else words[outline]
    items = [_laid_out(item, words, indent + 1, width) for item in outline]
    line = f"[{', '.join(items)}]"
    if indent + len(line) < width and "\n" not in line:
        return line
    lines = items[:1]
    has_rows = any(isinstance(item, list) for item in outline)
    for item in items[1:]:
        if has_rows or indent + len(lines[-1]) + len(item) + 4 > width:
            lines.append(item)
        else:
            lines[-1] += f", {item}"
    return "[" + f",\n{' ' * (indent + 1)}".join(lines) + "]"


def _notes(tensor: RaggedTensor, is_long: bool) -> Iterator[str]:
    flat = tensor._flat
    unsaid = (dtypes.get_default_dtype(), dtypes.int64, dtypes.bool_, dtypes.complex64, dtypes.string)
    if flat.device is not CPU:
        yield f"device='{flat.device}'"
    if is_long:
        yield f"size={tensor.shape}"
    if flat.dtype not in (unsaid if flat.numel() else unsaid[:1]):
        yield f"dtype={flat.dtype}"
    if flat.grad_fn is not None:
        yield f"grad_fn=<{flat.grad_fn.name()}>"
    elif flat.requires_grad:
        yield "requires_grad=True"
