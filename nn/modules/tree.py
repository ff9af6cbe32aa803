"""A module as a tree: its parameters, buffers and submodules, and the ways to walk them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self, cast

from minitorch._tensor import Tensor
from minitorch.ops.api import Structured

from ..parameter import Buffer, Parameter
from .members import Members

if TYPE_CHECKING:
    from .module import Module


class Tree:
    """The part of `Module` that knows what it holds.

    Every model inherits its private names, so they are long: `_names` and `_add` are the user's to take.
    """

    _member_names: dict[str, dict[str, None]]  # of the members of each kind
    _non_persistent_buffers_set: set[str]

    def __init__(self) -> None:
        vars(self).update(_member_names={kind: {} for kind in _KINDS}, _non_persistent_buffers_set=set())

    @property
    def _parameters(self) -> Members[Parameter | None]:
        return Members(vars(self), self._member_names["parameter"])

    @property
    def _buffers(self) -> Members[Tensor | None]:
        return Members(vars(self), self._member_names["buffer"])

    @property
    def _modules(self) -> Members[Module | None]:
        return Members(vars(self), self._member_names["module"])

    def __setattr__(self, name: str, value: object) -> None:
        held = self._kind_of_member(name)
        if isinstance(value, Parameter):
            self._register_member("parameter", name, value)
        elif isinstance(value, Tree) and held != "parameter":
            self._register_member("module", name, value)
        elif isinstance(value, Buffer) and held in (None, "buffer"):
            self._register_member("buffer", name, value, value.persistent)
        elif held is not None:
            self._register_member(held, name, value, name not in self._non_persistent_buffers_set)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        if kind := self._kind_of_member(name):
            del self._member_names[kind][name]

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _member_names={kind: dict(names) for kind, names in self._member_names.items()})
        return twin

    def _kind_of_member(self, name: str) -> str | None:
        for kind, names in vars(self).get("_member_names", {}).items():
            if name in names:
                return cast("str", kind)
        return None

    def _register_member(self, kind: str, name: str, member: object, persistent: bool = True) -> None:
        if "_member_names" not in vars(self):
            raise AttributeError(f"Call super().__init__() in {type(self).__name__} before assigning '{name}'.")
        accepted, remedy = _KINDS[kind]
        if member is not None and not isinstance(member, accepted):
            found = f"the class {member.__name__}" if isinstance(member, type) else f"a {type(member).__name__}"
            raise TypeError(f"Cannot assign {found} to the {kind} '{name}'. {remedy}")
        if (held := self._kind_of_member(name)) not in (None, kind):
            del self._member_names[held][name]
        self._member_names[kind][name] = None
        vars(self)[name] = member
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def _add_member(self, kind: str, name: str, member: object, persistent: bool = True) -> None:
        if not isinstance(name, str):
            raise TypeError(f"The name of a {kind} must be a string, but got {type(name).__name__}.")
        if not name or "." in name:
            raise KeyError(f"The name of a {kind} must not be empty or contain a dot, but got {name!r}.")
        if hasattr(self, name) and self._kind_of_member(name) != kind:
            raise KeyError(f"Cannot add the {kind} '{name}': {type(self).__name__} has an attribute of that name.")
        self._register_member(kind, name, member, persistent)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, or with None keep its name free."""
        self._add_member("parameter", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that moves with the module but is not learned. If `persistent`, it is in `state_dict`."""
        self._add_member("buffer", name, tensor, persistent)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a submodule."""
        self._add_member("module", name, module)

    register_module = add_module

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The direct submodules, each once, with their names."""
        seen = set()
        for name, child in self._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                yield name, child

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and all those inside it, with their dotted paths. Those in `memo` are left out."""
        module, memo = cast("Module", self), set() if memo is None else memo
        if module in memo:
            return
        if remove_duplicate:
            memo.add(module)
        yield prefix, module
        for name in self._member_names["module"]:
            if (child := vars(self)[name]) is not None:
                yield from child.named_modules(memo, _joined(prefix, name), remove_duplicate)

    def _members_of_kind(self, kind: str, prefix: str, recurse: bool, once: bool) -> Iterator[tuple[str, Any]]:
        seen = set()
        for path, module in self.named_modules(None, prefix, once) if recurse else [(prefix, self)]:
            for name in module._member_names[kind]:
                member = vars(module)[name]
                if member is not None and not (once and id(member) in seen):
                    seen.add(id(member))
                    yield _joined(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, with their dotted paths. A tied one comes once."""
        return self._members_of_kind("parameter", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers, with their dotted paths."""
        return self._members_of_kind("buffer", prefix, recurse, remove_duplicate)

    def children(self) -> Iterator[Module]:
        """The direct submodules."""
        return (child for _, child in self.named_children())

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and all those inside it."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Every parameter once: what an optimizer takes."""
        for _, parameter in self.named_parameters(recurse=recurse):
            yield parameter

    parameters.__qualname__ = "Module.parameters"  # a printed generator shows this

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Every buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def _find_member(self, kind: str, target: str) -> Any:
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        if name not in owner._member_names[kind]:
            others = list(owner._member_names[kind])
            raise AttributeError(f"{type(owner).__name__} has no {kind} '{name}', only {others}.")
        return vars(owner)[name]

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path, such as "encoder.0"."""
        return cast("Module", self._find_member("module", target) if target else self)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        return cast("Parameter", self._find_member("parameter", target))

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return cast("Tensor", self._find_member("buffer", target))

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put `module` at a dotted path. With `strict`, another must be there already."""
        if strict:
            self._find_member("module", target)
        path, _, name = target.rpartition(".")
        self.get_submodule(path).add_module(name, module)


_KINDS: dict[str, tuple[type | tuple[type, ...], str]] = {
    "parameter": (Parameter, "Wrap the tensor in nn.Parameter(...), or copy_() it in under no_grad."),
    "buffer": ((Tensor, Structured), "A buffer is a tensor or None."),
    "module": (Tree, "A submodule is an instance of nn.Module, such as nn.ReLU(), or None."),
}


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
