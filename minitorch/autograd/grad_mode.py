"""Whether operations are being recorded. Each thread has its own answer."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar, cast, overload

from ..core.mode import GradMode, mode

__all__ = [
    "enable_grad",
    "inference_mode",
    "is_grad_enabled",
    "is_inference_mode_enabled",
    "no_grad",
    "set_grad_enabled",
]

P = ParamSpec("P")
R = TypeVar("R")


_outer_inference: ContextVar[tuple[bool, ...]] = ContextVar("outer_inference", default=())


def is_grad_enabled() -> bool:
    """Whether operations on tensors that require gradients are being recorded."""
    return mode.recording


def is_inference_mode_enabled() -> bool:
    """Whether this thread is inside `inference_mode`."""
    return mode.inference


class _Block(GradMode):
    """A `with` block, or a decorator, inside which recording is on or off."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        """A subclass settles `recording`."""

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            with self:
                result = function(*args, **kwargs)
            return cast(R, self._resuming(result)) if inspect.isgenerator(result) else result

        return call

    def _resuming(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Run a generator in this mode, and its consumer in the consumer's own."""
        resume: Callable[[Any], Any] = generator.send
        message = None
        while True:
            try:
                with self:
                    item = resume(message)
            except StopIteration as stop:
                return stop.value
            try:
                resume, message = generator.send, (yield item)
            except BaseException as error:
                resume, message = generator.throw, error


class _FixedMode(_Block):
    """A mode without arguments, which may decorate with or without its parentheses."""

    @overload
    def __new__(cls) -> _FixedMode: ...
    @overload
    def __new__(cls, function: Callable[P, R]) -> Callable[P, R]: ...  # type: ignore[misc]
    def __new__(cls, function: Callable[P, R] | None = None) -> _FixedMode | Callable[P, R]:  # type: ignore[misc]
        block = super().__new__(cls)
        return block if function is None else block(function)


class no_grad(_FixedMode):
    """Record nothing inside this block: for evaluation, and for updating parameters by hand.

    Args:
        function: As the decorator `@no_grad` or `@no_grad()`, the function to run in this way.

    Example:
        >>> weight = torch.tensor(5.0, requires_grad=True)
        >>> (weight**2).backward()
        >>> with torch.no_grad():
        ...     weight -= 0.1 * weight.grad
        >>> weight
        tensor(4., requires_grad=True)
    """

    recording = False


class enable_grad(_FixedMode):
    """Record inside this block, even within `no_grad`."""

    recording = True


class inference_mode(_Block):
    """Like `no_grad`, but `enable_grad` cannot undo it. `inference_mode(False)` does, and records again."""

    @overload
    def __new__(cls, mode: bool = True) -> inference_mode: ...
    @overload
    def __new__(cls, mode: Callable[P, R]) -> Callable[P, R]: ...  # type: ignore[misc]
    def __new__(cls, mode: bool | Callable[P, R] = True) -> inference_mode | Callable[P, R]:  # type: ignore[misc]
        block = super().__new__(cls)
        block.recording = not mode
        return block(mode) if callable(mode) else block

    def __enter__(self) -> None:
        _outer_inference.set((*_outer_inference.get(), mode.inference))
        mode.inference = not self.recording
        super().__enter__()

    def __exit__(self, *exception: object) -> None:
        *earlier, mode.inference = _outer_inference.get()
        _outer_inference.set(tuple(earlier))
        super().__exit__()


class set_grad_enabled(_Block):
    """Switch recording on or off: from now on when called, or for the length of a `with` block."""

    def __init__(self, mode: bool) -> None:
        self.recording = bool(mode)
        self._before = _switch(self.recording)

    def __enter__(self) -> None:
        self._undo_call()
        super().__enter__()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        self._undo_call()
        return super().__call__(function)

    def _undo_call(self) -> None:
        if self._before is not None:
            _switch(self._before)
        self._before = None


def _switch(recording: bool) -> bool | None:
    before, mode.recording = mode.recording, recording and not mode.inference
    return before
