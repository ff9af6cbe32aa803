"""Walking nests: lists, tuples and mappings of things, to any depth. What is none of those is a leaf."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

Nest: TypeAlias = Any


class Container(NamedTuple):
    """How to take a container apart into its children and a context, and to put it together from them."""

    flatten_fn: Callable[[Any], tuple[list[Any], Any]]
    unflatten_fn: Callable[[Iterable[Any], Any], Any]


registered: dict[type, Container] = {}
"""The user's own classes that count as nests."""


def map_leaves(function: Callable[..., Any], nest: Nest, *others: Nest) -> Nest:
    """A nest of the same form, with `function` of each leaf and of what `others` have in its place."""
    if container := registered.get(type(nest)):
        children, context = container.flatten_fn(nest)
        parts = map_leaves(function, list(children), *(container.flatten_fn(other)[0] for other in others))
        return container.unflatten_fn(parts, context)
    if isinstance(nest, Mapping):
        items = {key: map_leaves(function, nest[key], *(other[key] for other in others)) for key in nest}
        return OrderedDict(items) if type(nest) is OrderedDict else items
    if isinstance(nest, list | tuple):
        parts = [map_leaves(function, *items) for items in zip(nest, *others, strict=True)]
        return getattr(nest, "_make", type(nest))(parts)
    return function(nest, *others)


def leaves(nest: Nest) -> list[Any]:
    """The leaves, in the order in which `map_leaves` visits them."""
    if container := registered.get(type(nest)):
        return leaves(list(container.flatten_fn(nest)[0]))
    if isinstance(nest, Mapping | list | tuple):
        return [leaf for part in (nest.values() if isinstance(nest, Mapping) else nest) for leaf in leaves(part)]
    return [nest]


def with_leaves(nest: Nest, new: Iterable[Any]) -> Nest:
    """A nest of the same form, with the leaves `new`."""
    supply = iter(new)
    return map_leaves(lambda _: next(supply), nest)
