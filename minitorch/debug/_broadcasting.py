"""A column that meets a row, in a loss or in an accuracy."""

from __future__ import annotations

from collections.abc import Sequence

from .._tensor import Tensor
from ..autograd.evidence import Line, called_through, users_line
from ..nn import Module, Parameter
from ..nn.functional import regression
from ._warnings import BroadcastWarning
from ._watcher import Marks, Watcher

# What lies between a difference and a loss. Kernels (exp), hinges (relu) and minima are signs of intended pairs.
_ARITHMETIC = {"Abs", "Add", "Div", "Le", "Lt", "Mul", "Neg", "Pow", "Rsub", "Sqrt", "Sub", "ToCopy", "View", "Where"}
_COMPARISONS = ("Eq", "Ne")
_TOTALS = {"CountNonzero", "LinalgVectorNorm", "Mean", "Norm", "Sum"}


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
        self.from_models: Marks[bool] = Marks()  # predictions, and all that is computed from them

    def left(self, module: Module, outputs: Sequence[Tensor]) -> None:
        self.predictions.put(outputs, True)
        self.from_models.put(outputs, True)

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        tensors, result = [arg for arg in args if isinstance(arg, Tensor)], results[0]
        shapes, shape = [tensor._array.shape for tensor in tensors], result._array.shape
        size = shape[0] if shape else 0
        if self.from_models.among(tensors) or any(tensor._node is not None for tensor in tensors):
            self.from_models.put(results, True)
        if size > 1 and shapes == [(size,)] and shape == (size, 1):
            self.made_columns.put(results, users_line())
        elif size > 1 and shapes == [(size,)] and shape == (size, size) and called_through(regression.__name__):
            self.complain(size, users_line())
        elif size > 1 and operation in ("Sub", "Mul", *_COMPARISONS) and sorted(shapes) == [(size,), (size, 1)]:
            row, column = sorted(tensors, key=lambda tensor: tensor.ndim)
            if self.is_accuracy(row, column) if operation in _COMPARISONS else self.is_loss(row, column, result):
                self.tables.put(results, (size, users_line()))
        elif tables := self.tables.among(tensors):
            size, line = tables[0]
            meets_a_table = any(tensor._array.size > size and not self.tables.get(tensor) for tensor in tensors)
            if operation in _TOTALS and not shape:
                self.complain(size, line)
            elif operation in _TOTALS | _ARITHMETIC and not meets_a_table:
                self.tables.put(results, (size, line))

    def is_accuracy(self, row: Tensor, column: Tensor) -> bool:
        """Predictions against something else, or else a column that nobody made one on purpose."""
        predictions = len(self.from_models.among([row, column]))
        made = self.made_columns.get(column)
        if predictions == 1:  # `predicted[:, None] == classes` makes a table on purpose
            return not (self.from_models.get(column) and made == users_line())
        return not predictions and made is None and row._writes is not column._writes

    def is_loss(self, row: Tensor, column: Tensor, result: Tensor) -> bool:
        is_scoring = result._node is not None or bool(self.predictions.among([row, column]))
        return is_scoring and not self.is_intended(row, column)

    def is_intended(self, row: Tensor, column: Tensor) -> bool:
        if isinstance(row, Parameter) or row._writes is column._writes:
            return True
        made = self.made_columns.get(column)  # targets are often made columns far from the loss, predictions not
        return made is not None and (column.requires_grad or made == users_line())

    def complain(self, size: int, line: Line) -> None:
        self.warn(
            f"Shapes ({size}, 1) and ({size},) broadcast to ({size}, {size}) here, so every prediction is paired with "
            "every target. Give both one shape, with .squeeze(1) on the first or .unsqueeze(1) on the second.",
            line,
        )
