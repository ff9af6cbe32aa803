"""Sparse tensors as text, laid out as PyTorch prints them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._tensor import Tensor, printing
from ..backend import devices, dtypes
from ..core.mode import read

if TYPE_CHECKING:
    from .tensor import SparseTensor

_INDENT = " " * len("tensor(")


def describe(tensor: SparseTensor) -> str:
    """The `repr`."""
    default = dtypes.get_default_dtype()
    notes = [f"device='{tensor.device}'"] if tensor.is_cuda else []
    notes += [f"size={tuple(tensor.shape)}", f"nnz={tensor._nnz()}"]
    if tensor.dtype not in (default, default.to_complex(), dtypes.int64, dtypes.bool_, dtypes.string):
        notes.append(f"dtype={tensor.dtype}")
    notes.append(f"layout={tensor.layout}")
    if tensor.grad_fn is not None:
        notes.append(f"grad_fn=<{type(tensor.grad_fn).__name__}>")
    elif tensor.requires_grad:
        notes.append("requires_grad=True")
    lines = [_part("tensor(indices=", tensor._indices()), _part(f"{_INDENT}values=", tensor._values())]
    lines.append(_INDENT + notes[0])
    for note in notes[1:]:
        if len(f"{lines[-1]}, {note}") <= printing._options.linewidth:
            lines[-1] += f", {note}"
        else:
            lines.append(_INDENT + note)
    return ",\n".join(lines) + ")"


def _part(prefix: str, part: Tensor) -> str:
    array = devices.move(read(part, "Printing"), devices.CPU)
    return printing.render(array, f"{prefix}tensor(", [] if array.size else [f"size={array.shape}"])
