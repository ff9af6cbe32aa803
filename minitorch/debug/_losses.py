"""Losses that are given the wrong thing: probabilities for scores, or a column against a row."""

from __future__ import annotations

from collections.abc import Sequence

from .._tensor import Tensor
from ..autograd.evidence import Line, called_through, users_line
from ..core.graph import Leaf
from ..nn import Module, Parameter
from ..nn.functional import regression
from ._warnings import BroadcastWarning, SoftmaxWarning
from ._watcher import Marks, Watcher

_REARRANGING = {"Cat", "Clone", "Index", "IndexSelect", "Stack", "ToCopy", "UnsafeView", "View"}


class Softmax(Watcher):
    """The mistake is a softmax whose numbers, at most rearranged, reach a loss that expects scores or logs."""

    category = SoftmaxWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.softmaxes: Marks[Line] = Marks()

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        if operation == "Softmax":
            self.softmaxes.put(results, users_line())
        elif operation in ("NllLoss", "LogSoftmax") and isinstance(scores := args[0], Tensor):
            line = self.softmaxes.get(scores)
            if (line is not None and bool((scores._array >= 0).all())) or _looks_like_a_softmax(scores):
                self.warn(
                    "This loss is given probabilities, so it can hardly fall and the model learns slowly. "
                    "cross_entropy and log_softmax take raw scores: drop the softmax. nll_loss takes "
                    "log-probabilities: use log_softmax in its place." + (f" The softmax is at {line}" if line else "")
                )
        elif (lines := self.softmaxes.among(args)) and (results[0]._view is not None or operation in _REARRANGING):
            self.softmaxes.put(results, lines[0])


def _looks_like_a_softmax(scores: Tensor) -> bool:
    """Whether computed rows are positive, uneven and sum to 1, as those of a softmax written by hand are."""
    rows = scores._array
    if scores._node is None or isinstance(scores._node, Leaf) or rows.ndim != 2 or min(rows.shape) < 2:
        return False
    return bool(0 < rows.min() < rows.max() < 1 and (abs(rows.sum(1) - 1) < 1e-5).all())


# What lies between a difference and a loss. Kernels (exp), hinges (relu) and minima are signs of intended pairs.
_ARITHMETIC = {"Abs", "Add", "Div", "Le", "Lt", "Mul", "Neg", "Pow", "Rsub", "Sqrt", "Sub", "View", "Where"}
_TOTALS = {"LinalgVectorNorm", "Mean", "Norm", "Sum"}


class Broadcast(Watcher):
    """The mistake is an (N, 1) and an (N,) that meet in an (N, N) table, which is only ever added up.

    Pairs are intended if both sides are one tensor, if the row is a layer's weights, if the column was made for the
    purpose, or if the table is weighted by another table or reduced in any other way.
    """

    category = BroadcastWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.made_columns: Marks[Line] = Marks()
        self.tables: Marks[tuple[int, Line]] = Marks()
        self.predictions: Marks[bool] = Marks()

    def left(self, module: Module, outputs: Sequence[Tensor]) -> None:
        self.predictions.put(outputs, True)

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        tensors, result = [arg for arg in args if isinstance(arg, Tensor)], results[0]
        shapes, shape = [tensor._array.shape for tensor in tensors], result._array.shape
        size = shape[0] if shape else 0
        if size > 1 and shapes == [(size,)] and shape == (size, 1):
            self.made_columns.put(results, users_line())
        elif size > 1 and shapes == [(size,)] and shape == (size, size) and called_through(regression.__name__):
            self.complain(size, users_line())
        elif size > 1 and operation in ("Sub", "Mul") and sorted(shapes) == [(size,), (size, 1)]:
            row, column = sorted(tensors, key=lambda tensor: tensor.ndim)
            if (result._node is not None or self.predictions.among(tensors)) and not self.is_intended(row, column):
                self.tables.put(results, (size, users_line()))
        elif tables := self.tables.among(tensors):
            size, line = tables[0]
            meets_a_table = any(tensor._array.size > size and not self.tables.get(tensor) for tensor in tensors)
            if operation in _TOTALS and not shape:
                self.complain(size, line)
            elif operation in _TOTALS | _ARITHMETIC and not meets_a_table:
                self.tables.put(results, (size, line))

    def is_intended(self, row: Tensor, column: Tensor) -> bool:
        if isinstance(row, Parameter) or row._writes is column._writes:
            return True
        made = self.made_columns.get(column)  # targets are often made columns far from the loss, predictions not
        return made is not None and (column.requires_grad or made == users_line())

    def complain(self, size: int, line: Line) -> None:
        self.warn(
            f"Shapes ({size}, 1) and ({size},) broadcast to ({size}, {size}) here, so the loss pairs every prediction "
            "with every target. Give both one shape, with .squeeze(1) on the first or .unsqueeze(1) on the second.",
            line,
        )
