"""How a thread runs primitives: whether it records them for a backward pass, and which interpreters see them first."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from ..backend.placeholders import Placeholder

if TYPE_CHECKING:
    from .._tensor import Tensor
    from ..backend.arrays import Array
    from .graph import Gradient, InputGradients, Node
    from .primitive import Primitive


class _Mode(threading.local):
    def __init__(self) -> None:
        self.recording = True
        self.inference = False  # while set, nothing can switch recording on
        self.outer: list[bool] = []  # `recording` outside each open GradMode
        self.entered: tuple[Interpreter, ...] = ()  # the interpreters whose blocks are open, outermost first
        self.interpreters: tuple[Interpreter, ...] = ()  # those of them that the next call has yet to pass


mode = _Mode()


class GradMode:
    """A `with` block inside which recording is on or off."""

    def __init__(self, recording: bool) -> None:
        self.recording = recording

    def __enter__(self) -> None:
        mode.outer.append(mode.recording)
        mode.recording = self.recording and not mode.inference

    def __exit__(self, *exception: object) -> None:
        mode.recording = mode.outer.pop()


class Interpreter:
    """Sees all that its thread does to tensors inside its `with` block. Override what you want to see or change.

    One that is `passive` only looks on. Backward may then keep to bare arrays, which is quicker, and shows it each
    node but not the primitives inside. It sees into a custom Function, and so does one that `inlines`. One that
    `transforms` gives each primitive a new meaning, so backward keeps to those that it would use under `create_graph`.
    """

    passive = inlines = transforms = False

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        """A primitive is called. Calling it from here passes it on to the next interpreter, and at last runs it."""
        return primitive(*args)

    def read(self, tensor: Tensor, how: str) -> None:
        """A tensor's values are about to leave for Python."""

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        """`run()` takes a node's gradient, `grad`, back to its inputs."""
        return run()

    def inline(self, function: Callable[..., Any], *args: Any) -> Any:
        """From within `call`: `function(*args)`, whose primitives come to this interpreter in their turn."""
        outside = mode.interpreters
        mode.interpreters = (*outside, self)
        try:
            return function(*args)
        finally:
            mode.interpreters = outside

    def __enter__(self) -> Self:
        mode.entered += (self,)
        mode.interpreters += (self,)
        return self

    def __exit__(self, *exception: object) -> None:
        mode.entered = tuple([each for each in mode.entered if each is not self])
        mode.interpreters = tuple([each for each in mode.interpreters if each is not self])


def is_composing() -> bool:
    """Whether what runs now may be differentiated or batched in its turn, and so must avoid backward's short cuts."""
    return mode.recording or (bool(mode.interpreters) and any(each.transforms for each in mode.interpreters))


def read(tensor: Tensor, how: str) -> Array:
    """A tensor's array, for use outside any primitive. `how` names the use in errors, such as "item()"."""
    for interpreter in mode.interpreters:
        interpreter.read(tensor, how)
    if isinstance(tensor._array, Placeholder):
        raise tensor._array.no_values(how)
    return tensor._array
