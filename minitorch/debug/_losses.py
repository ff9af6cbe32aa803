"""Losses that are given the wrong thing: probabilities for scores, scores for logs, or the wrong softmax."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._tensor import Tensor
from ..autograd.evidence import Line, called_by, called_through, targets_of, users_line
from ..core.graph import Leaf
from ..core.primitive import Primitive
from ..nn import Module
from ..nn import functional as F
from ..nn.functional import dropouts
from ._warnings import LossInputWarning, SoftmaxWarning
from ._watcher import Marks, Watcher

_REARRANGING = {"Cat", "Clone", "Identity", "Index", "IndexSelect", "Stack", "ToCopy", "UnsafeView", "View"}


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
        elif (lines := self.softmaxes.among(args)) and _rearranges(operation, results[0]):
            self.softmaxes.put(results, lines[0])


def _looks_like_a_softmax(scores: Tensor) -> bool:
    """Whether computed rows are positive, uneven and sum to 1, as those of a softmax written by hand are."""
    rows = scores._array
    if scores._node is None or isinstance(scores._node, Leaf) or rows.ndim != 2 or min(rows.shape) < 2:
        return False
    return bool(0 < rows.min() < rows.max() < 1 and (abs(rows.sum(1) - 1) < 1e-5).all())


def _loss_in(operation: str) -> str | None:
    """The loss that a primitive is, or is a step of, where that loss takes scores or logs."""
    if operation == "NllLoss":
        return "nll_loss" if called_by(F.nll_loss) else "cross_entropy"
    if operation == "BinaryCrossEntropyWithLogits":
        return "binary_cross_entropy_with_logits"
    if operation == "LogSoftmax" and called_by(F.cross_entropy):
        return "cross_entropy"
    return "kl_div" if operation in ("Mul", "Sub") and called_by(F.kl_div) else None


def _rearranges(operation: str, result: Tensor) -> bool:
    return result._view is not None or operation in _REARRANGING


_RAW = {"Addmm", "Bmm", "Convolution", "Mm", "NativeBatchNorm", "Relu", "Tanh"}
_STAYS_RAW = {"Add", "Div", "MaxPool", "Mean", "Resample"}


class LossInput(Watcher):
    """The mistakes are a sigmoid before a loss that takes scores, and no logarithm before one that takes logs.

    The last operation that was more than a rearrangement tells what a tensor holds.
    """

    category = LossInputWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.makers: Marks[str] = Marks()

    def called(self, primitive: Primitive, args: Sequence[object], results: Sequence[Tensor]) -> None:
        for target in targets_of(primitive, args):
            self.makers.drop(target)

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        makers = self.makers.among(args)
        if operation in _RAW or operation in ("Sigmoid", "Softmax"):
            self.makers.put(results, operation)
        elif not makers:
            return
        elif loss := _loss_in(operation) or (operation == "LogSoftmax" and "log_softmax"):
            given = args[1] if loss == "kl_div" else args[0]  # its terms are target * input, or target - input
            if isinstance(given, Tensor) and (maker := self.makers.get(given)):
                self.judge(loss, maker, given)
        elif (
            _rearranges(operation, results[0])
            or called_through(dropouts.__name__)
            or (makers[0] in _RAW and operation in _STAYS_RAW)
        ):
            self.makers.put(results, makers[0])

    def judge(self, loss: str, maker: str, given: Tensor) -> None:
        if loss in ("nll_loss", "kl_div"):
            if (loss, maker) != ("nll_loss", "Softmax") and bool((given._array > 0).any()):  # `Softmax` tells of that
                found = "raw scores" if maker in _RAW else "probabilities"
                other = ", or use cross_entropy, which does both" * (loss == "nll_loss")
                self.warn_of(
                    loss,
                    f"{loss} takes log-probabilities, but is given {found}, so its value means nothing. "
                    f"Pass it log_softmax(scores, dim=1){other}.",
                )
        elif maker == "Sigmoid" or (maker == "Softmax" and loss == "binary_cross_entropy_with_logits"):
            self.warn_of(
                "squashed",
                f"{loss} takes raw scores and squashes them itself, but these have been through a {maker.lower()} "
                f"already, so the loss can hardly fall. Drop the {maker.lower()} from the model, and apply it only "
                "where you need probabilities.",
            )


class _Fault(NamedTuple):
    message: str
    line: Line
    in_logs: bool  # it has been through a logarithm, as on the way to a loss that is written out
    only_binary: bool = False  # over a column of scores, which is right for ranking but not for yes or no


class SoftmaxDimension(Watcher):
    """The mistake is a softmax over the batch, or over a single unit, whose result reaches a loss in that shape.

    One that is transposed first, weighs other values as attention's does, or is of a square table, is intended.
    """

    category = SoftmaxWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.faults: Marks[_Fault] = Marks()

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        tensors = [arg for arg in args if isinstance(arg, Tensor)]
        if operation in ("Softmax", "LogSoftmax") and (fault := _fault_of(operation, tensors[0], args[1])):
            self.faults.put(results, fault)
        elif operation == "NllLoss" and tensors[0]._array.shape[1:] == (1,) and len(tensors[0]._array) > 1:
            self.warn(_ONE_UNIT)
        elif operation == "Mul" and [x._array.ndim for x in tensors] == [1, 1] and called_by(F.cross_entropy):
            if max(float(x._array.sum()) for x in tensors) > 1.5:  # these targets are no one example's probabilities
                self.warn(_ONE_SCORE_EACH)
        elif len(faults := self.faults.among(tensors)) == 1:  # a target that is made in the same way shows intent
            self.follow(faults[0], operation, tensors, results[0])

    def follow(self, fault: _Fault, operation: str, tensors: list[Tensor], result: Tensor) -> None:
        loss = _loss_in(operation)
        others = [tensor for tensor in tensors if self.faults.get(tensor) is None]
        if loss or operation.endswith(("Loss", "CrossEntropy")):
            is_input = self.faults.get(tensors[loss == "kl_div"]) is not None
            if is_input and (not fault.only_binary or operation == "BinaryCrossEntropy"):
                self.warn(fault.message, fault.line)
        elif fault.in_logs and not fault.only_binary and operation in _IN_A_LOSS:
            if not result._array.ndim:
                self.warn(fault.message, fault.line)
            elif all(tensor._node is None for tensor in others):
                self.faults.put([result], fault)
        elif operation in _ON_THE_WAY and (not others or operation in ("Gather", "Index")):
            self.faults.put([result], fault._replace(in_logs=fault.in_logs or operation == "Log"))


def _fault_of(operation: str, scores: Tensor, axes: object) -> _Fault | None:
    shape, in_logs = scores._array.shape, operation == "LogSoftmax"
    if len(shape) < 2 or shape[0] == shape[1] or not isinstance(axes, tuple):
        return None
    if axes != (0,):
        return _Fault(_ONE_UNIT, users_line(), in_logs) if shape[axes[0]] == 1 else None
    return _Fault(_OVER_THE_BATCH, users_line(), in_logs, shape[1] == 1) if len(shape) == 2 and shape[0] > 1 else None


_ON_THE_WAY = {
    "Add",
    "Clamp",
    "Clone",
    "Gather",
    "Identity",
    "Index",
    "Log",
    "Select",
    "Slice",
    "Squeeze",
    "ToCopy",
    "View",
}
_IN_A_LOSS = {"Div", "Gather", "Identity", "Index", "Mean", "Mul", "Neg", "Sum", "View"}
_ONE_SCORE_EACH = (
    "cross_entropy is given one score for each example, so its softmax runs over the batch. For two classes, use "
    "binary_cross_entropy_with_logits."
)
_OVER_THE_BATCH = (
    "This softmax runs over the batch (dim=0) and feeds a loss, so each example's answer depends on the others. "
    "Run it over the classes, with dim=1."
)
_ONE_UNIT = (
    "A softmax over a single unit always gives 1, so the model cannot learn. For two classes, give one score to "
    "binary_cross_entropy_with_logits, or two to cross_entropy."
)
