"""The handle through which a hook is taken off again."""

from __future__ import annotations

import itertools
from collections.abc import MutableMapping
from typing import Any, Self

_next_id = itertools.count().__next__


class RemovableHandle:
    """A key in a dict of hooks, which it removes on request or at the end of a `with` block.

        handle = RemovableHandle(hooks)
        hooks[handle.id] = hook

    The key also leaves `extra_dict`, one dict or a list of them, where a hook's options may be kept.
    """

    def __init__(
        self,
        hooks_dict: MutableMapping[int, Any],
        *,
        extra_dict: MutableMapping[int, Any] | list[MutableMapping[int, Any]] | None = None,
    ) -> None:
        self.id = _next_id()
        extras = [] if extra_dict is None else extra_dict if isinstance(extra_dict, list) else [extra_dict]
        self._dicts = [hooks_dict, *extras]

    def remove(self) -> None:
        """Take the hook off. Doing so again changes nothing."""
        for hooks in self._dicts:
            hooks.pop(self.id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def add_hook(hooks: MutableMapping[int, Any], hook: object) -> RemovableHandle:
    """Put `hook` last in `hooks`."""
    if not callable(hook):
        raise TypeError(f"A hook must be a function, but got {type(hook).__name__}.")
    handle = RemovableHandle(hooks)
    hooks[handle.id] = hook
    return handle
