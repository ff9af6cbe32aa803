"""A module's state as a dict of tensors, out and in."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend.dtypes import string
from minitorch.ops.api import Structured

from ..parameter import Parameter, Uninitialized

if TYPE_CHECKING:
    from .module import Module

EXTRA = "_extra_state"


class IncompatibleKeys(NamedTuple):
    """What `load_state_dict` could not pair up."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"
        return "<All keys matched successfully>"


def _own_state(module: Module) -> Iterator[tuple[str, Any]]:
    for name, tensor in (*module._parameters.items(), *module._buffers.items()):
        if tensor is not None and name not in module._non_persistent_buffers_set:
            yield name, tensor
    if hasattr(module, "get_extra_state"):
        yield EXTRA, module.get_extra_state()


def collect(module: Module, destination: dict[str, Any] | None, prefix: str, keep_vars: bool) -> dict[str, Any]:
    """`module.state_dict(...)`. Each submodule is asked in turn, since it may override that method."""
    state: dict[str, Any] = OrderedDict() if destination is None else destination
    for name, value in _own_state(module):
        as_it_is = keep_vars or name == EXTRA or isinstance(value, Uninitialized)
        state[prefix + name] = value if as_it_is else value.detach()
    for name, child in module._modules.items():
        if child is not None:
            child.state_dict(destination=state, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
    return state


def restore(root: Module, state_dict: dict[str, Any], strict: bool, assign: bool) -> IncompatibleKeys:
    """`root.load_state_dict(...)`. Every entry is checked before any is copied in."""
    keys = IncompatibleKeys([], [])
    faults: list[str] = []
    slots: dict[str, _Slot] = {}
    for path, module in root.named_modules(remove_duplicate=False):
        prefix = path and f"{path}."
        module._load_from_state_dict(state_dict, prefix, {}, strict, *keys, faults)
        slots |= {prefix + name: _Slot(module, name, value) for name, value in _own_state(module)}
    required = (key for key, slot in slots.items() if slot.name not in slot.module._optional_state)
    keys.missing_keys.extend(key for key in required if key not in state_dict)
    keys.unexpected_keys.extend(key for key in state_dict if key not in slots)
    found = {key: slot for key, slot in slots.items() if key in state_dict}
    faults += _key_faults(keys, state_dict) if strict else ()
    faults += [fault for key, slot in found.items() if (fault := slot.misfit(key, state_dict[key], assign))]
    if faults:
        heading = f"Cannot load this state_dict into {type(root).__name__}, which is unchanged:"
        raise RuntimeError("\n  ".join([heading, *faults]))
    if not assign and any(isinstance(slot.held, Tensor) and slot.held.is_meta for slot in found.values()):
        message = "Copying into a model on the meta device does nothing. Pass assign=True to load_state_dict()."
        warnings.warn(message, stacklevel=3)
    for key, slot in found.items():
        slot.fill(state_dict[key], assign)
    return keys


class _Slot(NamedTuple):
    """One entry of a module's own state, and what it holds now."""

    module: Any
    name: str
    held: Any

    def misfit(self, key: str, value: Any, assign: bool) -> str | None:
        if self.name == EXTRA or (isinstance(self.held, Structured) and isinstance(value, type(self.held))):
            return None
        if not isinstance(value, Tensor) or isinstance(self.held, Structured):
            wanted = type(self.held) if isinstance(self.held, Structured) else Tensor
            return f"{key} must be a {wanted.__name__}, but is of type {type(value).__name__} in the state_dict."
        if isinstance(self.held, Uninitialized):
            return None
        if value.is_meta and not (assign or self.held.is_meta):
            return f"{key} is on the meta device in the state_dict, and so has no values to copy."
        if value.shape != self.held.shape and (self.held.shape, value.shape) != ((), (1,)):
            return f"size mismatch for {key}: {tuple(value.shape)} in the state_dict, {tuple(self.held.shape)} here."
        if value.is_quantized != self.held.is_quantized or (value.dtype is string) != (self.held.dtype is string):
            return f"{key} is {value.dtype} in the state_dict, which cannot be copied into {self.held.dtype}."
        return None

    @no_grad()
    def fill(self, value: Any, assign: bool) -> None:
        if self.name == EXTRA:
            self.module.set_extra_state(value)
        elif isinstance(value, Uninitialized):
            return
        elif assign or isinstance(value, Structured):
            learned = isinstance(self.held, Parameter)
            setattr(self.module, self.name, Parameter(value, self.held.requires_grad) if learned else value)
        else:
            if isinstance(self.held, Uninitialized):
                self.held.materialize(value.shape)
            self.held.copy_(value.reshape(self.held.shape))


def _key_faults(keys: IncompatibleKeys, state_dict: Mapping[str, Any]) -> Iterator[str]:
    for title, listed in zip(("Missing", "Unexpected"), keys):
        if listed:
            yield f"{title} key(s) in state_dict: {', '.join(map(repr, listed))}."
    for lost in keys.missing_keys[:1]:
        for key in keys.unexpected_keys:
            if isinstance(key, str) and key.endswith(f".{lost}"):
                yield f"It was saved from inside a wrapper: remove {key.removesuffix(lost)!r} from its keys."
                break
            if isinstance(state_dict.get(key), Mapping) and lost in state_dict[key]:
                yield f"It is a whole checkpoint: pass its entry [{key!r}]."
                break
