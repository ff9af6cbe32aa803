"""The classes and functions that the user has added to `load`'s allow-list."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

Entry: TypeAlias = Callable[..., object] | tuple[Callable[..., object], str]

_added: list[Entry] = []
_temporary: list[list[Entry]] = []  # one list for each `with safe_globals(...)` that is open


def add_safe_globals(safe_globals: Iterable[Entry]) -> None:
    """Let `load` use these classes and functions. A pair `(thing, "module.name")` gives the name in the file.

    A file can call them with any arguments and set any attributes on their instances.
    """
    _added.extend(_checked(safe_globals))


def get_safe_globals() -> list[Entry]:
    """What has been added to the allow-list."""
    return list(dict.fromkeys(entry for entries in (_added, *_temporary) for entry in entries))


def clear_safe_globals() -> None:
    """Take back everything that `add_safe_globals` added."""
    _added.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: Iterable[Entry]) -> Iterator[None]:
    """As `add_safe_globals`, for the length of a `with` block."""
    entries = _checked(safe_globals)
    _temporary.append(entries)
    try:
        yield
    finally:
        _temporary.remove(entries)


def by_name() -> dict[str, object]:
    """The additions, under the names that a file would use."""
    return {_name(entry): entry[0] if isinstance(entry, tuple) else entry for entry in get_safe_globals()}


def _name(entry: Entry) -> str:
    return entry[1] if isinstance(entry, tuple) else f"{entry.__module__}.{entry.__qualname__}"


def _checked(entries: Iterable[Entry]) -> list[Entry]:
    if not isinstance(entries, Iterable):
        raise TypeError(f"Safe globals are given as a list, but got {entries!r}. Put it in square brackets.")
    entries = list(entries)
    for entry in entries:
        if not (len(entry) == 2 if isinstance(entry, tuple) else hasattr(entry, "__qualname__")):
            raise TypeError(f"A safe global is a class, a function or a pair (thing, name), but got {entry!r}.")
    return entries
