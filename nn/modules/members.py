"""A module's members, which are its parameters, buffers and submodules: seen as a dict, and found in its tree."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, KeysView, Mapping, MutableMapping, ValuesView
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

if TYPE_CHECKING:
    from .module import Module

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

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(self.copy())

    def keys(self) -> KeysView[str]:
        return self._names.keys()

    def values(self) -> ValuesView[Member]:
        return _Values(self)

    def items(self) -> ItemsView[str, Member]:
        return _Items(self)

    def copy(self) -> dict[str, Member]:
        """A plain dict, which is also what `copy.copy` and `pickle` make of this."""
        return dict(self.items())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def __or__(self, other: Mapping[str, Member]) -> dict[str, Member]:
        return {**self, **other}

    def __ror__(self, other: Mapping[str, Member]) -> dict[str, Member]:
        return {**other, **self}

    def __ior__(self, other: Mapping[str, Member]) -> Self:
        self.update(other)
        return self

    def popitem(self) -> tuple[str, Member]:
        for name in reversed(self):
            return name, self.pop(name)
        raise KeyError("popitem() of an empty dict of members.")


class _Values(ValuesView[Member]):
    _mapping: Members[Member]

    def __reversed__(self) -> Iterator[Member]:
        return reversed(self._mapping.copy().values())


class _Items(ItemsView[str, Member]):
    _mapping: Members[Member]

    def __reversed__(self) -> Iterator[tuple[str, Member]]:
        return reversed(self._mapping.copy().items())


class MembersOfKind(Generic[Member]):
    """A module's `_parameters`, `_buffers` or `_modules`. Assigning a dict to one replaces all those members."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __get__(self, module: Module | None, owner: type | None = None) -> Members[Member]:
        if module is None:
            return cast("Members[Member]", self)
        return Members(vars(module), module._member_names[self._kind])

    def __set__(self, module: Module, members: Mapping[str, Member]) -> None:
        attributes, members = vars(module), dict(members)
        names = attributes.get("_member_names", {"parameter": {}, "buffer": {}, "module": {}})
        for name in names[self._kind]:
            del attributes[name]
        # In a new dict, because a shallow copy of the module's `__dict__` shares the old one.
        attributes.update(members, _member_names=names | {self._kind: dict.fromkeys(members)})


def of_kind(root: Module, kind: str, prefix: str, recurse: bool, once: bool) -> Iterator[tuple[str, Any]]:
    """The members of one kind, with their dotted paths. With `once`, a tied one has only its first path."""
    seen = set()
    for path, module in root.named_modules(None, prefix, once) if recurse else [(prefix, root)]:
        for name in module._member_names[kind]:
            member = vars(module)[name]
            if member is not None and not (once and id(member) in seen):
                seen.add(id(member))
                yield joined(path, name), member


def find(root: Module, kind: str, target: str) -> Any:
    """The member at a dotted path."""
    path, _, name = target.rpartition(".")
    owner = root.get_submodule(path)
    if name not in owner._member_names[kind]:
        raise AttributeError(f"{type(owner).__name__} has no {kind} '{name}', only {list(owner._member_names[kind])}.")
    return vars(owner)[name]


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
