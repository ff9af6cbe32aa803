"""TorchScript, which minitorch does without. Code that is only marked up for it runs as ordinary Python."""

from collections.abc import Callable
from typing import Final, TypeVar

from ..backend.namespaces import publish
from ._unsupported import unsupported

__all__ = [
    "Final", "annotate", "export", "ignore", "is_scripting", "is_tracing", "load", "save", "script", "trace", "unused",
]  # fmt: skip

T = TypeVar("T")

script = unsupported("jit.script", "Call the model or function itself.")
trace = unsupported("jit.trace", "Call the model or function itself.")
save = unsupported("jit.save", "Use save(model.state_dict(), path).")
load = unsupported("jit.load", "Save the model's state_dict() in PyTorch, and load that.")


def is_scripting() -> bool:
    """False."""
    return False


is_tracing = is_scripting


def annotate(the_type: object, the_value: T) -> T:
    """`the_value`."""
    return the_value


def export(fn: T) -> T:
    """`fn`, unmarked."""
    return fn


unused = export


def ignore(drop: T | bool = False) -> T | Callable[[T], T]:
    """A decorator, with or without parentheses, that leaves a function as it is."""
    return export if isinstance(drop, bool) else drop


publish(__name__)
