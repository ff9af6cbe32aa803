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
            place = f"In layer '{path}' ({kind})."
            if not (_is_ours(error) and len(args) == 1 and isinstance(args[0], str)):
                error.__notes__ = [*notes, place]  # someone else's message stays as it is
            elif args[0].startswith(f"{kind} "):
                error.args = (args[0].replace(kind, f"{kind} '{path}'", 1),)
            else:
                error.args = (f"{args[0]} {place}",)


def _is_ours(error: Exception) -> bool:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return str(frame.f_globals.get("__name__")).startswith("minitorch.")
