"""What the watchers share. Each one follows the program's events, on the lookout for one mistake."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from .._tensor import Tensor
from ..autograd.evidence import Line, users_line
from ..backend.arrays import Array
from ..core.graph import InputGradients, Node
from ..core.primitive import Primitive
from ..core.state import Version
from ..nn import Module
from ..optim import Optimizer
from ._calls import Call
from ._warnings import CheckWarning

Note = TypeVar("Note")


class Watcher:
    """Override the events that matter. A watcher reads arrays only: it calls no operation, and keeps no tensor."""

    category: ClassVar[type[CheckWarning]]

    def __init__(self, running: Sequence[Module]) -> None:
        self.running = running  # the modules whose `forward` is under way, outermost first
        self.has_warned = False
        self.said: set[str] = set()

    def warn(self, message: str, line: Line | None = None) -> None:
        """Warn at `line`, or else at the one that is running. After that, this watcher has nothing more to say."""
        if not self.has_warned:
            self.has_warned = True
            warnings.warn_explicit(message, self.category, *(line or users_line()))

    def warn_of(self, kind: str, message: str) -> None:
        """For a watcher that looks out for several kinds of mistake: warn once of each."""
        if kind not in self.said:
            self.said.add(kind)
            warnings.warn_explicit(message, self.category, *users_line())

    def called(self, primitive: Primitive, args: Sequence[object], results: Sequence[Tensor]) -> None:
        """Any primitive has run, also one that makes data or changes a tensor's state."""

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        """A primitive, such as `Mul`, gave at least one tensor."""

    def spelled(self, call: Call, result: object) -> None:
        """The user's code has called one of the public functions that `_calls` lists."""

    def written(self, version: Version) -> None:
        """A tensor's memory is being changed in place."""

    def differentiated(self, node: Node, gradients: InputGradients) -> None:
        """A node passed its gradient on."""

    def accumulating(self, tensor: Tensor) -> None:
        """A gradient is about to be added to `tensor.grad`."""

    def accumulated(self, tensor: Tensor) -> None:
        """A gradient was added to `tensor.grad`."""

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        """A module, now last in `running`, is about to compute."""

    def left(self, module: Module, outputs: Sequence[Tensor]) -> None:
        """A module, still last in `running`, has computed."""

    def stepping(self, optimizer: Optimizer) -> None:
        """An optimizer is about to update its parameters."""

    def stepped(self, optimizer: Optimizer) -> None:
        """An optimizer has updated its parameters."""

    def finished(self) -> None:
        """The block has ended, so what has not happened never will."""


class Marks(Generic[Note]):
    """Notes on tensors, which go when the tensors do. A tensor shares its note with its `detach()` and `.data`."""

    _all: ClassVar[weakref.WeakSet[Marks[Any]]] = weakref.WeakSet()

    def __init__(self) -> None:
        self._notes: dict[int, tuple[weakref.ref[Array], Note]] = {}
        self._all.add(self)

    @classmethod
    def share(cls, source: Tensor, alias: Tensor) -> None:
        """Give `alias` every note that `source` has."""
        for marks in cls._all:
            if (note := marks.get(source)) is not None:
                marks.put([alias], note)

    def put(self, tensors: Iterable[Tensor], note: Note) -> None:
        for tensor in tensors:
            self._put(tensor._array, note)

    def _put(self, array: Array, note: Note) -> None:
        notes, key = self._notes, id(array)
        notes[key] = weakref.ref(array, lambda _: notes.pop(key, None)), note

    def get(self, value: object) -> Note | None:
        entry = self._notes.get(id(value._array)) if isinstance(value, Tensor) else None
        return None if entry is None else entry[1]

    def drop(self, tensor: Tensor) -> None:
        self._notes.pop(id(tensor._array), None)

    def among(self, values: Iterable[object]) -> list[Note]:
        """The notes of those values that have one."""
        return [note for note in map(self.get, values) if note is not None]


def parameters_of(optimizer: Optimizer) -> list[Tensor]:
    """The parameters of all its groups."""
    return [parameter for group in getattr(optimizer, "param_groups", ()) for parameter in group["params"]]
