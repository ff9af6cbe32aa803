"""Seeing which Python code a step runs, and whether it makes a call that a replay could not stand in for."""

from __future__ import annotations

import contextlib
import inspect
import sys
from types import FrameType
from typing import Any, NamedTuple, Self

from ...autograd.evidence import Line, is_ours, users_line
from .names import Names, is_standard, module_of

# The modules whose compiled functions only compute. What they change, such as a list, the guards see.
_PURE = {
    "builtins", "math", "cmath", "sys", "numpy", "itertools", "collections", "re", "unicodedata", "_abc", "_bisect",
    "_collections", "_functools", "_heapq", "_json", "_operator", "_sre", "_statistics", "_struct",
    "_typing", "_warnings", "_weakref",
}  # fmt: skip
_IMPURE = {"print", "input", "breakpoint", "globals", "warn", "warn_explicit"}
_MOST_IDLE_EVENTS = 2000  # a kernel that causes more is being compiled, and watching would slow that down


class Reason(NamedTuple):
    """Why a call was not replayed, where, and what the user can do about it."""

    what: str
    line: Line | None = None
    remedy: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.what, self.line and f"  at {self.line}", self.remedy)))


class Watcher:
    """Adds to `names` inside its `with` block, and notes the first call that reaches outside the program."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.effect: Reason | None = None
        self.is_paused = False
        self._idle_events = 0
        self._caller: FrameType | None = None
        self._importing: FrameType | None = None

    def __enter__(self) -> Self:
        self._caller = sys._getframe(1)
        sys.setprofile(self._see)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self._caller is not None:
            sys.setprofile(None)
        self._caller = None

    def is_in_a_try(self) -> bool:
        """Whether the step would catch an error raised now."""
        frame = inspect.currentframe() if self.names.attempts else None
        while frame is not None and frame is not self._caller:
            if any(frame.f_lineno in lines for lines in self.names.attempts.get(frame.f_code, ())):
                return True
            frame = frame.f_back
        return False

    def is_cleaning_up(self) -> bool:
        """Whether a `with` block is ending. After an error, a replay would not get this far."""
        frame = inspect.currentframe()
        while frame is not None and frame is not self._caller and frame.f_code.co_name != "__exit__":
            frame = frame.f_back
        return frame is not None and frame is not self._caller

    def unwatched(self, function: Any, *args: Any) -> Any:
        """`function(*args)`, for code that a replay will run again or has no need of."""
        was_paused, self.is_paused, self._idle_events = self.is_paused, True, 0
        try:
            return function(*args)
        finally:
            self.is_paused = was_paused
            if self._caller is not None and not was_paused and sys.getprofile() is None:
                sys.setprofile(self._see)

    def _see(self, frame: FrameType, event: str, called: Any) -> None:
        if self.is_paused:
            self._idle_events += 1
            if self._idle_events > _MOST_IDLE_EVENTS:
                sys.setprofile(None)
        elif self._importing:  # which happens only once
            if event == "return" and frame is self._importing:
                self._importing = None
        elif event == "call" and frame.f_code is contextlib.suppress.__enter__.__code__ and _users_frame(frame):
            self.effect = Reason("It suppresses errors.", users_line(), "Do so around the call.")
        elif event == "call" and frame.f_code not in self.names.codes:
            module = module_of(frame)
            if module.startswith(("importlib._bootstrap", "_frozen_importlib")):
                self._importing = frame
            elif not module.startswith(str(__package__)):
                if _users_frame(frame):
                    self.names.add_users(frame)
                elif not is_standard(module):
                    self.names.add_ours(frame)
        elif event == "c_call" and not self.effect and (user := _users_frame(frame)) and not _is_pure(called, frame):
            self.effect = Reason(
                f"It calls {called.__qualname__}(), which a replay would not do.",
                Line(user.f_code.co_filename, user.f_lineno, module_of(user)),
                "Do that outside the step, and pass in or return the tensors concerned.",
            )


def _users_frame(frame: FrameType | None) -> FrameType | None:
    """The user's frame that this one is, or works for. The standard library and NumPy work for their caller."""
    while frame is not None and is_standard(module_of(frame)):
        frame = frame.f_back
    return None if frame is None or is_ours(module_of(frame)) else frame


def _is_pure(function: Any, caller: FrameType) -> bool:
    if not (module := function.__module__):  # a method, which belongs to the first class that has it
        owner = function.__self__
        classes = (owner if isinstance(owner, type) else type(owner)).__mro__
        module = next((each.__module__ for each in reversed(classes) if function.__name__ in vars(each)), "builtins")
    if module == "_contextvars":  # in which NumPy keeps its own settings
        return is_standard(module_of(caller))
    return module.partition(".")[0] in _PURE and function.__qualname__ not in _IMPURE
