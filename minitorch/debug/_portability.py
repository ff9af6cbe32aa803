"""Code that runs here but would fail in PyTorch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..autograd.evidence import called_by, targets_of, tensors_in
from ..backend.arrays import Array
from ..backend.formats import in_memory_order
from ..core.mode import mode
from ..core.primitive import Primitive
from ..nn import Module
from ..nn import functional as F
from ._calls import OPERATORS, ORDERINGS, REDUCTIONS, REFLECTED, SPLITS, TUPLES, Call
from ._warnings import PortabilityWarning
from ._watcher import Marks, Watcher

# The primitives whose result is contiguous here, and in PyTorch...
_KEEP_ANY_ORDER = {"flip", "gelu", "silu"}
_KEEP_CHANNELS_LAST = {"cat", "constant_pad", "convolve", "max_pool", "resample", "resample_copy", "standardize"}
_GIVE_COLUMNS = {"argwhere", "cholesky", "inv"}


class Portability(Watcher):
    """The mistakes are spellings that PyTorch refuses, writes to pieces, and views that its layouts do not allow."""

    category = PortabilityWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.pieces: Marks[str] = Marks()  # the function that cut each
        self.layouts: Marks[Array] = (
            Marks()
        )  # an empty array with the strides that PyTorch would have, where they differ

    def complain(self, kind: str, fault: str) -> None:
        self.warn_of(kind, f"This runs here, but would fail in PyTorch, which {fault}")

    def spelled(self, call: Call, result: object) -> None:
        name, args = call.name, call.args
        if name in SPLITS or name == "__iter__":
            self.pieces.put(tensors_in(result), "a loop over a tensor" if name == "__iter__" else f"{name}()")
        elif name == "contiguous":
            self.layouts.drop(args[0])
        elif name == "view":
            self.viewed(args[0], result)
        elif name == "new_full":
            self.require_tuple(call, 1, "size")
        elif name in TUPLES and not call.is_method:
            self.require_tuple(call, *TUPLES[name])
        elif name in REDUCTIONS and call.caller.startswith("numpy."):
            self.complain("numpy", f"NumPy's {name}() cannot call. Write tensor.{name}(), or convert it with .numpy().")
        elif any(type(arg) is np.ndarray for arg in args) and (name not in OPERATORS or args[0].requires_grad):
            where = "on the left of" if name in REFLECTED else "compared with" if name in ORDERINGS else "beside"
            self.complain("array", f"takes no NumPy array {where} this tensor. Convert it with torch.from_numpy().")

    def require_tuple(self, call: Call, place: int, key: str) -> None:
        given = call.kwargs.get(key, call.args[place] if place < len(call.args) else None)
        if isinstance(given, int | np.integer):
            self.complain(
                call.name, f"needs a tuple for the {key} of {call.name}(). Write ({given}, ...) or [{given}]."
            )

    def viewed(self, tensor: Tensor, result: Any) -> None:
        layout = self.layouts.get(tensor)
        if layout is not None and result.dtype is tensor.dtype and self.layouts.get(result) is None:
            self.complain("view", "lays this tensor out in an order that view() cannot take. Use .reshape().")

    def called(self, primitive: Primitive, args: Sequence[Any], results: Sequence[Tensor]) -> None:
        for target in targets_of(primitive, args) if mode.recording else ():
            if (source := self.pieces.get(target)) and target.requires_grad:
                self.complain(
                    "piece",
                    f"refuses a recorded write to a piece from {source}. Compute a new tensor, as in `a = a * 2`.",
                )
        operands = [arg for arg in args if isinstance(arg, Tensor)]
        if not (operands and results) or not results[0]._array.size:
            return
        if primitive.is_view and results[0]._view is not None and (source := self.pieces.get(operands[0])):
            self.pieces.put(results, source)
        if (layout := self.layout_after(primitive, args, operands[0], results[0]._array.shape)) is not None:
            self.layouts.put(results[:1], layout)

    def layout_after(self, primitive: Primitive, args: Sequence[Any], first: Tensor, shape: Any) -> Array | None:
        marked = self.layouts.get(first)
        if marked is not None and primitive.is_view:
            view: Array = primitive.implementation(marked, *args[1:])
            return view if np.may_share_memory(view, marked) else None
        given = first._array if marked is None else marked
        if given.flags.c_contiguous and primitive.name not in _GIVE_COLUMNS:
            return None
        order = list(in_memory_order(given.strides))
        if primitive.name in _GIVE_COLUMNS and len(shape) > 1:
            order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        elif len(shape) != given.ndim or 0 in given.strides:
            return None
        elif primitive.name in _KEEP_CHANNELS_LAST:
            in_layer = primitive.name != "standardize" or called_by(F.batch_norm, F.group_norm)
            if order != [0, 2, 3, 1] or not in_layer or (primitive.name == "cat" and not self.all_alike(args, order)):
                return None
        elif not (primitive.name in _KEEP_ANY_ORDER or (marked is not None and primitive.keeps_layout)):
            return None
        return np.empty([shape[axis] for axis in order], np.uint8).transpose(np.argsort(order))

    def all_alike(self, args: Sequence[Any], order: list[int]) -> bool:
        layouts = [found if (found := self.layouts.get(x)) is not None else x._array for x in tensors_in(args)]
        return all(list(in_memory_order(layout.strides)) == order for layout in layouts)
