"""Saying in which layer of a model an error happened."""

from __future__ import annotations

import traceback
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .module import Module


def name_the_layer(error: Exception, module: Module) -> None:
    """Add the failing layer's path within `module` to `error`, which is on its way out through that module.

    The first module that an error leaves is the one that failed. Each one further out knows a longer path.
    """
    layer, args, notes = vars(error).setdefault("_origin", (id(module), error.args, getattr(error, "__notes__", [])))
    if layer == id(module):
        return
    for path, candidate in module.named_modules():
        if id(candidate) == layer:
            kind = type(candidate).__name__
            hint = _tuple_hint(error, module, path)
            place = f"In layer '{path}' ({kind}).{hint}"
            if not (_is_ours(error) and len(args) == 1 and isinstance(args[0], str)):
                error.__notes__ = [*notes, place]  # someone else's message stays as it is
            elif args[0].startswith(f"{kind} "):
                error.args = (args[0].replace(kind, f"{kind} '{path}'", 1) + hint,)
            else:
                error.args = (f"{args[0]} {place}",)


def _tuple_hint(error: Exception, model: Module, path: str) -> str:
    """For a layer in a Sequential that could not take the tuple that the one before it returned."""
    parent_path, _, name = path.rpartition(".")
    parent = model.get_submodule(parent_path)
    names = list(parent._modules)
    in_sequence = any(kind.__name__ == "Sequential" for kind in type(parent).__mro__) and names.index(name) > 0
    if not (in_sequence and isinstance(error, TypeError | AttributeError) and "tuple" in str(error)):
        return ""
    before = type(parent._modules[names[names.index(name) - 1]]).__name__
    return (
        f" The {before} before it returns a tuple, which Sequential hands on whole. Call that layer in a forward() "
        "of your own, and unpack its result there: `output, _ = self.layer(x)`."
    )


def _is_ours(error: Exception) -> bool:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return str(frame.f_globals.get("__name__")).startswith("minitorch.")
