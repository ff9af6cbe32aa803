"""A module's parameters, buffers or submodules, seen as a dict."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import Any, TypeVar

Member = TypeVar("Member")


class Members(MutableMapping[str, Member]):
    """The attributes of a module that are of one kind, in the order in which they were added.

    Members are stored as ordinary attributes, so that `self.weight` is as quick as any other. The module only
    notes their names, and this class puts the two together.
    """

    def __init__(self, attributes: dict[str, Any], names: dict[str, None]) -> None:
        self._attributes = attributes
        self._names = names

    def __getitem__(self, name: str) -> Member:
        if name not in self._names:
            raise KeyError(name)
        member: Member = self._attributes[name]
        return member

    def __setitem__(self, name: str, member: Member) -> None:
        self._names[name] = None
        self._attributes[name] = member

    def __delitem__(self, name: str) -> None:
        del self._names[name], self._attributes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))
