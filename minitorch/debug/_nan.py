"""The first NaN."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from .._tensor import Tensor
from ..autograd.evidence import Line, has_nan, users_line
from ..core.graph import InputGradients, Node, OutputNode, is_differentiable
from ..core.state import Version
from ..nn import Module
from ._warnings import NaNWarning
from ._watcher import Marks, Watcher

_CAUSES = {
    "Div": "0 / 0 and inf / inf have no value: add a small number to the divisor.",
    "Log": "A negative number has no logarithm: clamp the input, or use log_softmax or logsigmoid.",
    "Mean": "No elements have no mean: check that the selection is not empty.",
    "Mul": "0 * inf has no value: look for log(0) or sqrt(0), or mask with masked_fill instead of multiplying.",
    "Pow": "A negative number has no fractional power, and 0 has no slope there: clamp the base above 0.",
    "Softmax": "A row that is all -inf, or holds inf, has no softmax: leave a position of each row unmasked.",
    "Sqrt": "A negative number has no square root, and 0 has no slope there: clamp the input above 0.",
}
_OTHER_CAUSES = "Check the range of its inputs. If they grew to infinity, lower the learning rate or scale the data."
_SUPPLIED = "A NaN that was already in the data has reached a gradient here. Drop or replace the missing values."
_MASKING = "Masking afterwards, with where() or nanmean(), hides a NaN's value but not its gradient."


def _story(operation: str) -> str:
    return f"{operation} made the first NaN. {_CAUSES.get(operation, _OTHER_CAUSES)}"


@dataclass(eq=False)
class _Birth:
    """Where a NaN was made, and the memory that it has spread to."""

    operation: str
    line: Line
    carriers: WeakSet[Version]


def _holds_nan(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return isinstance(value, Tensor | np.ndarray | np.generic) and has_nan(value)


class FirstNaN(Watcher):
    """The mistake is a NaN made from numbers, and not dealt with.

    It is reported once it reaches a single number, such as a loss, or a `.grad`, or else at the end. One that is
    replaced first, by `where`, `nan_to_num` or an assignment, was expected. So was one that the user supplied.
    """

    category = NaNWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.births: Marks[_Birth] = Marks()
        self.untreated: list[_Birth] = []
        self.lines: WeakKeyDictionary[Node, Line] = WeakKeyDictionary()
        self.supplied: WeakSet[Node] = WeakSet()  # those computed from a NaN of the user's
        self.first_gradient: tuple[str, Line] | None = None  # the complaint about this backward pass

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        result = results[0]
        if (node := result._node) is not None:
            self.lines[node.source if isinstance(node, OutputNode) else node] = users_line()
            self.first_gradient = None
        births = [birth for arg in args if (birth := self.births.get(arg)) and _holds_nan(arg)]
        if not has_nan(result):
            if births and is_differentiable(result._array) and result._view is None:
                self.untreated = [birth for birth in self.untreated if birth not in births]
            return
        if not births and not any(map(_holds_nan, args)):
            births = [_Birth(operation, users_line(), WeakSet())]
            self.untreated += births
        if not births and node is not None:
            self.supplied.add(node)
        if births:
            self.births.put([result], births[0])
            births[0].carriers.add(result._writes)
            if not result.ndim:
                self.warn(_story(births[0].operation), births[0].line)

    def written(self, version: Version) -> None:
        self.untreated = [birth for birth in self.untreated if version not in birth.carriers]

    def differentiated(self, node: Node, gradients: InputGradients) -> None:
        if self.first_gradient is None and any(has_nan(gradient) for _, gradient in gradients):
            story = _SUPPLIED if node in self.supplied else f"The gradient of {_story(node.title)}"
            self.first_gradient = f"{story} {_MASKING}", self.lines.get(node) or users_line()

    def accumulated(self, tensor: Tensor) -> None:
        if self.first_gradient is not None and tensor._grad is not None and has_nan(tensor._grad):
            self.finished()
            self.warn(*self.first_gradient)

    def finished(self) -> None:
        if self.untreated:
            self.warn(_story(self.untreated[0].operation), self.untreated[0].line)
