"""Modules that hold others, as lists and dicts do. What a plain list or dict holds, a module does not see."""

from __future__ import annotations

import itertools
import operator
from collections import OrderedDict
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self

from minitorch._tensor import Tensor

from ..parameter import Parameter
from .members import Members
from .module import Module

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]


class _Container(Module):
    """What differs between a container of modules and one of parameters."""

    _member_kind = "module"

    @property
    def _members(self) -> Members[Any]:
        return Members(vars(self), self._member_names[self._member_kind])

    def _put_member(self, name: str, item: object) -> None:
        if self._member_kind == "parameter" and isinstance(item, Tensor):
            self.register_parameter(name, item if isinstance(item, Parameter) else Parameter(item))
        else:
            self._add_member(self._member_kind, name, item)

    def __len__(self) -> int:
        return len(self._member_names[self._member_kind])


class _List(_Container):
    def __init__(self, items: Iterable[Any] | None = None) -> None:
        super().__init__()
        if items is not None:
            self.extend(items)

    def _member_name_at(self, index: int) -> str:
        names = list(self._member_names[self._member_kind])
        if not -len(names) <= operator.index(index) < len(names):
            raise IndexError(f"Index {index} is out of range for a {type(self).__name__} of length {len(names)}.")
        return names[index]

    def _renumber_members(self, items: list[Any]) -> None:
        self._members.clear()
        self.extend(items)

    def _with_members(self, named: Iterable[tuple[str, Any]]) -> Self:
        return type(self)([item for _, item in named])

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self._with_members(list(self._members.items())[index])
        return vars(self)[self._member_name_at(index)]

    def __setitem__(self, index: int, item: object) -> None:
        self._put_member(self._member_name_at(index), item)

    def __delitem__(self, index: int | slice) -> None:
        items = list(self)
        del items[index]
        self._renumber_members(items)

    def __iter__(self) -> Iterator[Any]:
        return map(vars(self).__getitem__, self._member_names[self._member_kind])

    def append(self, module: object) -> Self:
        """Add an item at the end."""
        free = (
            name for name in map(str, itertools.count(len(self))) if name not in self._member_names[self._member_kind]
        )
        self._put_member(next(free), module)
        return self

    def extend(self, modules: Iterable[Any]) -> Self:
        """Add items at the end."""
        if isinstance(modules, Tensor) or not isinstance(modules, Iterable):
            raise TypeError(f"{type(self).__name__} expects a list here, but got one {type(modules).__name__}.")
        for item in list(modules):
            self.append(item)
        return self

    def insert(self, index: int, module: object) -> Self:
        """Add an item before position `index`."""
        items = list(self.append(module))
        last = items.pop()
        items.insert(index, last)
        self._renumber_members(items)
        return self

    def pop(self, key: int | slice = -1) -> Any:
        """Remove an item and return it."""
        item = self[key]
        del self[key]
        return item

    def __iadd__(self, other: Iterable[Any]) -> Self:
        return self.extend(other)

    def __add__(self, other: Iterable[Any]) -> Self:
        return self._with_members(()).extend(self).extend(other)


class _Dict(_Container):
    def __getitem__(self, key: str) -> Any:
        return self._members[key]

    def __setitem__(self, key: str, item: object) -> None:
        self._put_member(key, item)

    def __delitem__(self, key: str) -> None:
        del self._members[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._members)

    def __contains__(self, key: object) -> bool:
        return key in self._member_names[self._member_kind]

    def keys(self) -> KeysView[str]:
        """The names, in order."""
        return self._members.keys()

    def values(self) -> ValuesView[Any]:
        """The items, in order."""
        return self._members.values()

    def items(self) -> ItemsView[str, Any]:
        """Each name with its item."""
        return self._members.items()

    def pop(self, key: str) -> Any:
        """Remove an item and return it."""
        return self._members.pop(key)

    def clear(self) -> None:
        """Remove every item."""
        self._members.clear()

    def update(self, modules: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
        """Add or replace the items of a dict, or of a list of pairs."""
        for key, item in dict(modules).items():
            self[key] = item


class Sequential(_List):
    """Layers applied one after another. Index it as you would a list.

        out = layers[-1](... layers[1](layers[0](input)))

    Args:
        layers: The modules, one by one, or named in an `OrderedDict`.

    Shape:
        What the first layer takes -> what the last gives

    Example:
        >>> model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        >>> tuple(model(torch.ones(5, 4)).shape)
        (5, 2)
    """

    def __init__(self, *layers: Module | Mapping[str, Module]) -> None:
        super().__init__()
        if len(layers) == 1 and isinstance(layers[0], list | tuple):
            raise TypeError("Sequential takes its layers one by one. Write nn.Sequential(*layers).")
        named = layers[0] if len(layers) == 1 and isinstance(layers[0], Mapping) else None
        for name, layer in enumerate(layers) if named is None else named.items():
            self._put_member(str(name), layer)

    def _with_members(self, named: Iterable[tuple[str, Any]]) -> Self:
        return type(self)(OrderedDict(named))

    def __mul__(self, times: int) -> Self:
        return self._with_members(()).extend(list(self) * times)

    __rmul__ = __mul__

    def forward(self, input: Any) -> Any:
        for layer in self:
            input = layer(input)
        return input


class ModuleList(_List):
    """A list of modules, for a `forward` of your own to go through. A plain list would hide their parameters.

    Args:
        modules: The first members. `append`, `extend` and `insert` add more.

    Example:
        >>> layers = nn.ModuleList(nn.Linear(4, 4) for _ in range(3))
        >>> x = torch.ones(4)
        >>> for layer in layers:
        ...     x = x + layer(x)
        >>> len(list(layers.parameters()))  # three weights and three biases
        6
    """

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__(modules)

    def _child_lines(self) -> list[str]:
        lines, first = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            lines.append(f"({first}): {text}" if count == 1 else f"({first}-{first + count - 1}): {count} x {text}")
            first += count
        return lines


class ModuleDict(_Dict):
    """A dict of modules, in the order in which they were added."""

    def __init__(self, modules: Mapping[str, Module] | Iterable[tuple[str, Module]] | None = None) -> None:
        super().__init__()
        if modules is not None:  # a subclass may have given `update` another meaning
            self.update(modules)


class ParameterList(_List):
    """A list of parameters. A plain tensor put into it becomes one."""

    _member_kind = "parameter"

    def __init__(self, values: Iterable[Tensor] | None = None) -> None:
        super().__init__(values)

    def extra_repr(self) -> str:
        return _described(self._members, lambda parameter: parameter.dtype)


class ParameterDict(_Dict):
    """A dict of parameters. Those that arrive together in a plain dict are sorted by name."""

    _member_kind = "parameter"

    def __init__(self, parameters: Mapping[str, Tensor] | Iterable[tuple[str, Tensor]] | None = None) -> None:
        super().__init__()
        if parameters is not None:
            self.update(parameters)

    def update(self, modules: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> None:
        is_plain = isinstance(modules, Mapping) and not isinstance(modules, OrderedDict)
        super().update(sorted(dict(modules).items(), key=operator.itemgetter(0)) if is_plain else modules)

    def get(self, key: str, default: Any = None) -> Any:
        """The parameter named `key`, or else `default`."""
        return self._members.get(key, default)

    def setdefault(self, key: str, default: Tensor | None = None) -> Any:
        """The parameter named `key`, which is added as `default` if there is none."""
        if key not in self:
            self[key] = default
        return self[key]

    def popitem(self) -> tuple[str, Any]:
        """Remove the parameter that was added last, and return it with its name."""
        return self._members.popitem()

    def copy(self) -> ParameterDict:
        """Another dict of the same parameters, in the same order."""
        return ParameterDict(OrderedDict(self.items()))

    def extra_repr(self) -> str:
        return _described(self._members, lambda parameter: parameter.type())


def _described(parameters: Mapping[str, Parameter], kind: Callable[[Parameter], object]) -> str:
    return "\n".join(
        f"  ({name}): Parameter containing: [{kind(parameter)} of size {'x'.join(map(str, parameter.shape))}"
        + (f" ({parameter.device})]" if parameter.is_cuda else "]")
        for name, parameter in parameters.items()
    )
