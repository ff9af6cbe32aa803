"""`compile` and the controls of PyTorch's compiler. Models and functions run as they are written."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import TypeVar, overload

from ..backend.namespaces import publish

__all__ = [
    "allow_in_graph", "assume_constant_result", "compile", "config", "disable", "graph_break", "is_compiling",
    "is_dynamo_compiling", "is_exporting", "reset",
]  # fmt: skip

Model = TypeVar("Model", bound=Callable[..., object])

config = SimpleNamespace(suppress_errors=False)
"""Keeps whatever is set on it."""


@overload
def compile(model: Model, **options: object) -> Model: ...
@overload
def compile(model: None = None, **options: object) -> Callable[[Model], Model]: ...
def compile(model: Model | None = None, **options: object) -> Model | Callable[[Model], Model]:
    """The model or function itself. The options only steer PyTorch's compiler."""
    if model is None:
        return compile
    if not callable(model):
        raise TypeError(f"Expected a module or a function, but got {type(model).__name__}.")
    return model


disable = allow_in_graph = assume_constant_result = compile


def is_compiling() -> bool:
    """False."""
    return False


is_dynamo_compiling = is_exporting = is_compiling


def reset() -> None:
    """Nothing, since nothing was compiled."""


graph_break = reset


publish(__name__)
