"""Anomaly detection: tracing a NaN, or a changed saved tensor, back to the user's line."""

from __future__ import annotations

import inspect
import linecache
import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ..tape.compact import Compact
from ..tape.node import Gradient, Node, Port, is_differentiable
from ..tape.observers import Observer, observers
from ..tape.state import TensorState, Version, is_tensor

R = TypeVar("R")


def _users_line() -> str:
    """The innermost line being run that is not minitorch's own."""
    frame = inspect.currentframe()
    while frame is not None:
        package, _, inside = frame.f_globals.get("__name__", "").partition(".")
        if package != "minitorch" or inside.startswith("examples"):
            file = frame.f_code.co_filename
            return f'"{file}", line {frame.f_lineno}: {linecache.getline(file, frame.f_lineno).strip()}'
        frame = frame.f_back
    return "an unknown line"


def _has_nan(value: Gradient) -> bool:
    if isinstance(value, dict):  # on its way to a node with several outputs, and checked when it was made
        return False
    array = value._array if isinstance(value, TensorState) else value.values if isinstance(value, Compact) else value
    return is_differentiable(array) and bool(np.isnan(array).any())


class _Detector(Observer):
    """Notes where each node was made and each write done, and follows each NaN from the line that made it."""

    check_nan = True

    def __init__(self) -> None:
        self.lines: WeakKeyDictionary[Node, str] = WeakKeyDictionary()
        self.nan_stories: WeakKeyDictionary[Node | Version, str] = WeakKeyDictionary()

    def call(self, name: str, args: Sequence[object], run: Callable[[], R]) -> R:
        results, line = run(), _users_line()
        for result in filter(is_tensor, results if isinstance(results, tuple) else (results,)):
            node = result._node.source if isinstance(result._node, Port) else result._node
            if node is not None:
                self.lines[node] = line
            if self.check_nan and _has_nan(result):
                self.nan_stories[result._writes] = story = self.story_of_nan(name, args, line)
                if node is not None:
                    self.nan_stories[node] = story
        return results

    def story_of_nan(self, name: str, args: Sequence[object], line: str) -> str:
        operation = name.partition("Backward")[0]
        carriers = [arg for arg in args if is_tensor(arg) and _has_nan(arg)]
        for carrier in carriers:
            for key in (carrier._writes, carrier._node):
                if key is not None and key in self.nan_stories:
                    return self.nan_stories[key]
        return f"The first NaN was {'already in the input of' if carriers else 'made by'} {operation} at {line}"

    def write(self, version: Version) -> None:
        version.writer = version.count, _users_line()

    def backward(self, node: Node, run: Callable[[], list[tuple[Node, Gradient]]]) -> list[tuple[Node, Gradient]]:
        origin = f"\nIts forward ran at {self.lines[node]}" if node in self.lines else ""
        try:
            shares = run()
        except Exception as error:
            error.add_note(f"Raised in {node.name}.{origin}")
            raise
        story = self.nan_stories.get(node, "")
        if self.check_nan and any(_has_nan(share) for _, share in shares):
            raise RuntimeError(f"Function '{node.name}' returned nan values as a gradient.{origin}\n{story}".strip())
        if story and node.shape == ():  # a loss can be NaN while its gradient is not, as that of log(-1) is
            warnings.warn(f"Differentiating a NaN. {story}", stacklevel=1)
        return shares


_detector = _Detector()


def is_anomaly_enabled() -> bool:
    """Whether anomaly detection is on."""
    return _detector in observers


def is_anomaly_check_nan_enabled() -> bool:
    """Whether anomaly detection, when on, looks for NaN."""
    return _detector.check_nan


def _switch(enabled: bool, check_nan: bool) -> tuple[bool, bool]:
    before = is_anomaly_enabled(), _detector.check_nan
    _detector.check_nan = check_nan
    if enabled and not before[0]:
        _detector.__enter__()
    elif before[0] and not enabled:
        _detector.__exit__()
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
