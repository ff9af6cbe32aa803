"""Watching every primitive call, write and backward step, on all threads.

Calls and writes are too frequent to ask each time whether anyone is watching. Instead, their methods are
replaced while an observer is installed, and put back when the last one leaves.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from .graph import Gradient, Node, Pass
from .primitive import Primitive
from .state import TensorState, Version

if TYPE_CHECKING:
    from .._tensor import Tensor

R = TypeVar("R")

observers: list[Observer] = []
_installing = threading.Lock()


class Observer:
    """Override what you want to see, and install it with `with`. `run()` does the work being observed."""

    def call(self, name: str, args: Sequence[object], run: Callable[[], R]) -> R:
        """A primitive, or a custom Function, is called on tensors. `name` is that of its node."""
        return run()

    def write(self, version: Version) -> None:
        """The memory that `version` stands for is being written."""

    def backward(self, node: Node, run: Callable[[], list[tuple[Node, Gradient]]]) -> list[tuple[Node, Gradient]]:
        """A node shares its gradient among its parents."""
        return run()

    def deposit(self, tensor: Tensor, done: bool) -> None:
        """A gradient is about to be added to `tensor.grad`, or if `done`, has just been."""

    def __enter__(self) -> Self:
        with _installing:
            observers.append(self)
            _swap_methods()
        return self

    def __exit__(self, *exception: object) -> None:
        with _installing:
            observers.remove(self)
            _swap_methods()


def observed_call(name: str, args: Sequence[object], run: Callable[[], R]) -> R:
    """`run()`, inside each observer's `call`."""
    for observer in observers[::-1]:
        run = functools.partial(observer.call, name, args, run)
    return run()


def observed_backward(node: Node, grad: Gradient, terms: Pass) -> list[tuple[Node, Gradient]]:
    """`node.backward(grad, terms)`, inside each observer's `backward`."""
    run: Callable[[], list[tuple[Node, Gradient]]] = functools.partial(_shares, node, grad, terms)
    for observer in observers[::-1]:
        run = functools.partial(observer.backward, node, run)
    return run()


def _shares(node: Node, grad: Gradient, terms: Pass) -> list[tuple[Node, Gradient]]:
    return list(node.backward(grad, terms))


_plain_call, _plain_bump = Primitive.__call__, Version.bump


def _call(primitive: Primitive, *args: Any) -> object:
    for arg in args:
        if isinstance(arg, TensorState):
            return observed_call(primitive.name, args, functools.partial(_plain_call, primitive, *args))
    return _plain_call(primitive, *args)


def _bump(version: Version) -> None:
    _plain_bump(version)
    for observer in observers[:]:
        observer.write(version)


def _swap_methods() -> None:
    for owner, name, plain, observed in (
        (Primitive, "__call__", _plain_call, _call),
        (Version, "bump", _plain_bump, _bump),
    ):
        setattr(owner, name, observed if observers else plain)
