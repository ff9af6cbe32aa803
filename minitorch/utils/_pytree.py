"""Nests of containers under PyTorch's name for them, which libraries use to walk their inputs and outputs.

A class that is registered here is also taken apart by `func`'s transforms.
"""

from __future__ import annotations

from collections import ChainMap, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any, TypeAlias

from ..backend import nests
from ..backend.namespaces import publish
from ..backend.nests import Container

__all__ = [
    "SUPPORTED_NODES", "Context", "LeafSpec", "PyTree", "TreeSpec", "register_pytree_node", "tree_all", "tree_any",
    "tree_flatten", "tree_leaves", "tree_map", "tree_map_only", "tree_structure", "tree_unflatten",
]  # fmt: skip

PyTree: TypeAlias = Any
Context: TypeAlias = Any
_IsLeaf: TypeAlias = Callable[[Any], bool] | None


def _sequence(make: Callable[[Iterable[Any]], Any]) -> Container:
    return Container(lambda items: (list(items), None), lambda items, _: make(items))


def _mapping(make: Callable[[Iterable[Any]], Any]) -> Container:
    return Container(lambda items: (list(items.values()), list(items)), lambda values, keys: make(zip(keys, values)))


_BUILT_IN: dict[Any, Container] = {
    namedtuple: Container(lambda items: (list(items), type(items)), lambda items, kind: kind._make(items)),
    list: _sequence(list),
    tuple: _sequence(tuple),
    dict: _mapping(dict),
    OrderedDict: _mapping(OrderedDict),
    deque: Container(lambda items: (list(items), items.maxlen), deque),
    defaultdict: Container(
        lambda items: (list(items.values()), [items.default_factory, list(items)]),
        lambda values, context: defaultdict(context[0], zip(context[1], values)),
    ),
}


SUPPORTED_NODES = ChainMap(nests.registered, _BUILT_IN)


def _get_node_type(tree: PyTree) -> Any:
    """The key of `tree` in `SUPPORTED_NODES`, if it is a container."""
    kind = type(tree)
    is_named_tuple = isinstance(tree, tuple) and hasattr(kind, "_make")
    return namedtuple if is_named_tuple and kind not in SUPPORTED_NODES else kind


def register_pytree_node(
    cls: type,
    flatten_fn: Callable[[Any], tuple[list[Any], Context]],
    unflatten_fn: Callable[[Iterable[Any], Context], Any],
    *,
    serialized_type_name: str | None = None,
    to_dumpable_context: object = None,
    from_dumpable_context: object = None,
    flatten_with_keys_fn: object = None,
) -> None:
    """Make instances of `cls` containers. The keyword arguments serve PyTorch's exporter, and change nothing here."""
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls.__name__} is already registered as a container.")
    nests.registered[cls] = Container(flatten_fn, unflatten_fn)


@dataclass(frozen=True)
class TreeSpec:
    """A tree without its leaves. The `type` of a leaf is None."""

    type: Any = None
    context: Context = None
    children_specs: Sequence[TreeSpec] = ()

    @property
    def num_leaves(self) -> int:
        """How many leaves fit in."""
        return 1 if self.is_leaf() else sum(child.num_leaves for child in self.children_specs)

    def is_leaf(self) -> bool:
        """Whether the whole tree is one leaf."""
        return self.type is None

    def unflatten(self, leaves: Iterable[Any]) -> PyTree:
        """The tree with these leaves."""
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(f"The tree has {self.num_leaves} leaves, but {len(leaves)} were given.")
        return self._filled(iter(leaves))

    def _filled(self, supply: Iterator[Any]) -> PyTree:
        if self.is_leaf():
            return next(supply)
        children = [child._filled(supply) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def flatten_up_to(self, tree: PyTree) -> list[Any]:
        """What `tree` has in the places of the leaves."""
        if self.is_leaf():
            return [tree]
        if isinstance(tree, dict) and self.type in (dict, OrderedDict) and tree.keys() == set(self.context):
            tree = self.type((key, tree[key]) for key in self.context)  # the order of the keys is free
        children, context = (
            SUPPORTED_NODES[self.type].flatten_fn(tree) if _get_node_type(tree) is self.type else (None, None)
        )
        if children is None or len(children) != len(self.children_specs) or context != self.context:
            raise ValueError(
                f"The trees differ: expected a {self.type.__name__} of {self.context or len(self.children_specs)}, "
                f"but got {tree!r}."
            )
        return [leaf for spec, child in zip(self.children_specs, children) for leaf in spec.flatten_up_to(child)]


LeafSpec = TreeSpec  # which is a leaf's when it is made without arguments


def tree_structure(tree: PyTree, is_leaf: _IsLeaf = None) -> TreeSpec:
    """The form of a tree. What is no container is a leaf, and so is whatever `is_leaf` accepts."""
    if (kind := _get_node_type(tree)) not in SUPPORTED_NODES or (is_leaf is not None and is_leaf(tree)):
        return TreeSpec()
    children, context = SUPPORTED_NODES[kind].flatten_fn(tree)
    return TreeSpec(kind, context, [tree_structure(child, is_leaf) for child in children])


def tree_flatten(tree: PyTree, is_leaf: _IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    """The leaves and the form."""
    spec = tree_structure(tree, is_leaf)
    return spec.flatten_up_to(tree), spec


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> PyTree:
    """The reverse of `tree_flatten`."""
    return treespec.unflatten(leaves)


def tree_leaves(tree: PyTree, is_leaf: _IsLeaf = None) -> list[Any]:
    """The leaves, from left to right."""
    return tree_flatten(tree, is_leaf)[0]


def tree_map(func: Callable[..., Any], tree: PyTree, *rests: PyTree, is_leaf: _IsLeaf = None) -> PyTree:
    """A tree of the same form, with `func` of each leaf and of what the other trees have in its place."""
    spec = tree_structure(tree, is_leaf)
    return spec.unflatten(map(func, *(spec.flatten_up_to(each) for each in (tree, *rests))))


def tree_map_only(kinds: Any, /, func: Callable[[Any], Any], tree: PyTree, is_leaf: _IsLeaf = None) -> PyTree:
    """`tree_map` over the leaves that are instances of `kinds`, or that it accepts if it is a function."""
    wanted = (lambda leaf: isinstance(leaf, kinds)) if isinstance(kinds, type | tuple | UnionType) else kinds
    return tree_map(lambda leaf: func(leaf) if wanted(leaf) else leaf, tree, is_leaf=is_leaf)


def tree_all(pred: Callable[[Any], bool], tree: PyTree, is_leaf: _IsLeaf = None) -> bool:
    """Whether `pred` accepts every leaf."""
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: Callable[[Any], bool], tree: PyTree, is_leaf: _IsLeaf = None) -> bool:
    """Whether `pred` accepts some leaf."""
    return any(map(pred, tree_leaves(tree, is_leaf)))


publish(__name__)
