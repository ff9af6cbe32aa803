"""Anomaly detection: tracing a NaN, or a changed saved tensor, back to the user's line."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from ..core.graph import Gradient, InputGradients, Node, OutputNode
from ..core.mode import Interpreter, mode
from ..core.primitive import Primitive
from ..core.state import Version, is_tensor
from .evidence import computes, has_nan, tensors_in, users_line, written_by


class _Detector(Interpreter):
    """Notes where each node was made and each write done, and follows each NaN from the line that made it."""

    passive = check_nan = True

    def __init__(self) -> None:
        self.lines: WeakKeyDictionary[Node, str] = WeakKeyDictionary()
        self.nan_stories: WeakKeyDictionary[Node | Version, str] = WeakKeyDictionary()

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        results, line = primitive(*args), str(users_line())
        for version in written_by(primitive, args):
            version.writer = version.count, line
        for result in tensors_in(results) if computes(primitive) else ():
            node = result._node.source if isinstance(result._node, OutputNode) else result._node
            if node is not None:
                self.lines[node] = line
            if self.check_nan and has_nan(result):
                self.nan_stories[result._writes] = story = self.story_of_nan(primitive.title, args, line)
                if node is not None:
                    self.nan_stories[node] = story
        return results

    def story_of_nan(self, operation: str, args: Sequence[object], line: str) -> str:
        carriers = [arg for arg in args if is_tensor(arg) and has_nan(arg)]
        for carrier in carriers:
            for key in (carrier._writes, carrier._node):
                if key is not None and key in self.nan_stories:
                    return self.nan_stories[key]
        return f"The first NaN was {'already in the input of' if carriers else 'made by'} {operation} at {line}"

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        origin = f"\nIts forward ran at {self.lines[node]}" if node in self.lines else ""
        try:
            gradients = run()
        except Exception as error:
            error.add_note(f"Raised in {node.name}.{origin}")
            raise
        story = self.nan_stories.get(node, "")
        if self.check_nan and any(has_nan(gradient) for _, gradient in gradients):
            raise RuntimeError(f"Function '{node.name}' returned nan values as a gradient.{origin}\n{story}".strip())
        if story and node.shape == ():  # a loss can be NaN while its gradient is not, as that of log(-1) is
            warnings.warn(f"Differentiating a NaN. {story}", stacklevel=1)
        return gradients


def _detector() -> _Detector | None:
    return next((each for each in mode.entered if isinstance(each, _Detector)), None)


def is_anomaly_enabled() -> bool:
    """Whether anomaly detection is on in this thread."""
    return _detector() is not None


def is_anomaly_check_nan_enabled() -> bool:
    """Whether anomaly detection, when on, looks for NaN."""
    return _Detector.check_nan


def _switch(enabled: bool, check_nan: bool) -> tuple[bool, bool]:
    detector = _detector()
    before = detector is not None, _Detector.check_nan
    _Detector.check_nan = check_nan
    if enabled and detector is None:
        _Detector().__enter__()
    elif detector is not None and not enabled:
        detector.__exit__()
    return before


class detect_anomaly:
    """A slow `with` block, for debugging, in which errors in `backward` name the line that caused them.

    A NaN gradient raises an error, unless `check_nan` is off. It tells which line made the first NaN. The error
    for a saved tensor that was changed tells which line changed it. Put the forward pass inside the block too.
    """

    def __init__(self, check_nan: bool = True) -> None:
        self.check_nan = check_nan

    def __enter__(self) -> None:
        self._before = _switch(True, self.check_nan)

    def __exit__(self, *exception: object) -> None:
        _switch(*self._before)


class set_detect_anomaly(detect_anomaly):
    """Switch `detect_anomaly` on or off: from now on when called, or for the length of a `with` block."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        super().__init__(check_nan)
        self._before = _switch(mode, check_nan)

    def __enter__(self) -> None:
        """The call has already switched."""
