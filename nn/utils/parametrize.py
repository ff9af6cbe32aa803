"""Making a module's tensor a function of what is really learned, such as a weight that is always symmetric."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend.namespaces import publish

from ..modules import Module, ModuleDict, ModuleList
from ..parameter import Parameter

__all__ = ["ParametrizationList", "cached", "is_parametrized", "register_parametrization", "remove_parametrizations"]

Layer = TypeVar("Layer", bound=Module)

_caches: list[dict[ParametrizationList, Tensor]] = []  # one for each open `cached` block; the outermost is used


class ParametrizationList(ModuleList):
    """The functions that make one tensor, and what the first takes: `original`, or `original0`, `original1`, ..."""

    def __init__(self, modules: Sequence[Module], original: Tensor) -> None:
        super().__init__(modules)
        start = self._undone(original)
        self.is_tensor = isinstance(start, Tensor)
        learned = isinstance(original, Parameter)
        if self.is_tensor:
            original.data = start  # an optimizer may hold the parameter already
            members = {"original": original}
        else:
            parts = [Parameter(part, original.requires_grad) if learned else part for part in start]
            members = {f"original{number}": part for number, part in enumerate(parts)}
        self._originals = list(members)
        for name, member in members.items():
            self._add_member("parameter" if learned else "buffer", name, member)

    @no_grad()
    def _undone(self, value: Any) -> Any:
        """Inputs that give `value`. A function without a `right_inverse` counts as the identity."""
        for function in reversed(list(self)):
            with contextlib.suppress(NotImplementedError):
                value = getattr(function, "right_inverse", lambda same: same)(value)
        return value

    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that the functions give `value`."""
        start = self._undone(value)
        for name, part in zip(self._originals, [start] if self.is_tensor else start, strict=True):
            getattr(self, name).data = part

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._originals]
        for function in self:
            values = [function(*values)]
        result: Tensor = values[0]
        return result


def _lists(module: Module) -> ModuleDict:
    found = module._modules.get("parametrizations")
    return found if isinstance(found, ModuleDict) else ModuleDict()


def _computed(name: str) -> property:
    def read(module: Module) -> Tensor:
        functions, cache = _lists(module)[name], _caches[0] if _caches else {}
        if functions not in cache:
            cache[functions] = functions()
        return cache[functions]

    return property(read, lambda module, value: _lists(module)[name].right_inverse(value))


def _refit_class(module: Module) -> None:
    """Give `module` a class of its own, with a property for each computed tensor, or else its first class back."""
    plain: type[Module] = vars(type(module)).get("_plain_class", type(module))
    members = {name: _computed(name) for name in _lists(module)}
    own = type(f"Parametrized{plain.__name__}", (plain,), {"_plain_class": plain, **members})
    module.__class__ = own if members else plain


def register_parametrization(
    module: Layer, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Layer:
    """Make `module.<tensor_name>` be `parametrization` of what it was, computed each time that it is read.

    If `parametrization` has a `right_inverse`, the tensor keeps its value and can be assigned to. Unless `unsafe`,
    it must keep its shape and dtype. Save such a module by its `state_dict`.
    """
    lists = _lists(module)
    if tensor_name not in lists and module._kind_of_member(tensor_name) not in ("parameter", "buffer"):
        raise ValueError(f"{type(module).__name__} has no parameter or buffer '{tensor_name}' to parametrize.")
    parametrization.train(module.training)
    before = getattr(module, tensor_name)
    expected = tuple(before.shape), before.dtype
    first = None if tensor_name in lists else ParametrizationList([parametrization], before)
    if not unsafe:
        after = parametrization(before) if first is None else first()
        if (found := (tuple(after.shape), after.dtype)) != expected:
            raise ValueError(f"The parametrization turns '{tensor_name}' from {expected} to {found}. Pass unsafe=True.")
    if first is None:
        lists[tensor_name].append(parametrization)
    else:
        delattr(module, tensor_name)
        lists[tensor_name] = first
        module.add_module("parametrizations", lists)
        _refit_class(module)
    return module


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether that tensor of `module`, or else any, is computed."""
    return len(_lists(module)) > 0 if tensor_name is None else tensor_name in _lists(module)


def remove_parametrizations(module: Layer, tensor_name: str, leave_parametrized: bool = True) -> Layer:
    """Make the tensor an ordinary one again, with its computed value if `leave_parametrized`, or else the original."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__} has no parametrization of '{tensor_name}' to remove.")
    lists = _lists(module)
    functions = lists[tensor_name]
    if not (functions.is_tensor or leave_parametrized):
        raise ValueError(f"'{tensor_name}' is computed from several tensors. Pass leave_parametrized=True.")
    tensor = getattr(functions, functions._originals[0])
    if leave_parametrized:
        tensor.data = functions().detach()
    del lists[tensor_name]
    if not len(lists):
        delattr(module, "parametrizations")
    _refit_class(module)
    module._add_member("parameter" if isinstance(tensor, Parameter) else "buffer", tensor_name, tensor)
    return module


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """A `with` block in which each computed tensor is computed only once."""
    _caches.append({})
    try:
        yield
    finally:
        _caches.pop()


publish(__name__)
