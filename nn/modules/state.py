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
    from .hooks import Callback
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


def _hooks(module: Module, name: str) -> list[Callback]:
    """Those in one of the module's dicts, without making the dict."""
    return list(vars(module).get(name, {}).values())


def save_own(module: Module, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
    for name, value in _own_state(module):
        as_it_is = keep_vars or name == EXTRA or isinstance(value, Uninitialized)
        destination[prefix + name] = value if as_it_is else value.detach()


def collect(module: Module, destination: dict[str, Any] | None, prefix: str, keep_vars: bool) -> dict[str, Any]:
    """`module.state_dict(...)`. Each submodule is asked in turn, since it may override that method."""
    state: dict[str, Any] = OrderedDict() if destination is None else destination
    metadata = {"version": module._version}
    if isinstance(state, OrderedDict) and module._version != 1:  # PyTorch keeps it in the same attribute
        vars(state).setdefault("_metadata", {})[prefix[:-1]] = metadata
    for hook in _hooks(module, "_state_dict_pre_hooks"):
        hook(module, prefix, keep_vars)
    module._save_to_state_dict(state, prefix, keep_vars)
    for name, child in module._modules.items():
        if child is not None:
            child.state_dict(destination=state, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
    for hook in _hooks(module, "_state_dict_hooks"):
        replaced = hook(module, state, prefix, metadata)
        state = state if replaced is None else replaced
    return state


def load_own(module: Module, state_dict: dict[str, Any], prefix: str, metadata: dict[str, Any], *report: Any) -> None:
    """`module._load_from_state_dict(...)`, for an override of it or a library with a loader of its own."""
    _run_pre_hooks(module, state_dict, prefix, metadata, *report)
    strict, missing, _, faults = report
    assign = metadata.get("assign_to_params_buffers", False)
    metadata["loaded"] = True  # so that `restore` does not load it again
    for key, slot in _slots(module, prefix).items():
        if key not in state_dict:
            missing += [key] if strict and slot.is_required else []
        elif fault := slot.misfit(key, state_dict[key], assign):
            faults.append(fault)
        else:
            slot.fill(state_dict[key], assign)


def _run_pre_hooks(module: Module, *arguments: Any) -> None:
    for hook in _hooks(module, "_load_state_dict_pre_hooks"):
        hook(module, *arguments)


def restore(root: Module, given: Mapping[str, Any], strict: bool, assign: bool, usual: Callback) -> IncompatibleKeys:
    """`root.load_state_dict(...)`. Every entry is checked before any is copied in.

    A module whose `_load_from_state_dict` is not the `usual` one loads itself at once. An error undoes that.
    """
    state_dict, keys = dict(given), IncompatibleKeys([], [])
    faults: list[str] = []
    slots: dict[str, _Slot] = {}
    backups: dict[str, _Backup] = {}
    done: set[str] = set()
    for path, module in root.named_modules(remove_duplicate=False):
        prefix = path and f"{path}."
        metadata = getattr(given, "_metadata", {}).get(path, {}) | {"assign_to_params_buffers": assign}
        if getattr(module._load_from_state_dict, "__func__", None) is usual:
            _run_pre_hooks(module, state_dict, prefix, metadata, True, *keys, faults)
        else:
            before = {key: _Backup(slot) for key, slot in _slots(module, prefix).items() if slot.has_values}
            module._load_from_state_dict(state_dict, prefix, metadata, True, *keys, faults)
            backups |= before
            if metadata.get("loaded"):  # the override called `super()`
                done.update(_slots(module, prefix))
            else:
                done.update(key for key, backup in before.items() if backup.is_stale())
        slots |= _slots(module, prefix)
    waiting = {key: slot for key, slot in slots.items() if key not in done}
    keys.missing_keys.extend(key for key, slot in waiting.items() if slot.is_required and key not in state_dict)
    keys.unexpected_keys.extend(key for key in state_dict if key not in slots)
    found = {key: slot for key, slot in waiting.items() if key in state_dict}
    afterwards = list(_post_hooks(root))  # which may excuse keys, so that those can be judged only at the end
    faults += _key_faults(keys, state_dict) if strict and not afterwards else ()
    faults += [fault for key, slot in found.items() if (fault := slot.misfit(key, state_dict[key], assign))]
    if faults:
        for backup in reversed(backups.values()):
            backup.restore()
        raise _refusal(f"Cannot load this state_dict into {type(root).__name__}, which is unchanged:", faults)
    if not assign and any(isinstance(slot.held, Tensor) and slot.held.is_meta for slot in found.values()):
        message = "Copying into a model on the meta device does nothing. Pass assign=True to load_state_dict()."
        warnings.warn(message, stacklevel=3)
    for key, slot in found.items():
        slot.fill(state_dict[key], assign)
    for module, hook in afterwards:
        hook(module, keys)
    if strict and (faults := list(_key_faults(keys, state_dict))):
        raise _refusal(f"This state_dict fits only a part of {type(root).__name__}:", faults)
    return keys


def _post_hooks(module: Module) -> Iterator[tuple[Module, Callback]]:
    """The innermost first."""
    for child in module.children():
        yield from _post_hooks(child)
    for hook in _hooks(module, "_load_state_dict_post_hooks"):
        yield module, hook


def _refusal(heading: str, faults: list[str]) -> RuntimeError:
    return RuntimeError("\n  ".join([heading, *faults]))


def _slots(module: Module, prefix: str) -> dict[str, _Slot]:
    return {prefix + name: _Slot(module, name, value) for name, value in _own_state(module)}


class _Slot(NamedTuple):
    """One entry of a module's own state, and what it holds now."""

    module: Any
    name: str
    held: Any

    @property
    def is_required(self) -> bool:
        return self.name not in self.module._optional_state

    @property
    def has_values(self) -> bool:
        is_tensor = isinstance(self.held, Tensor) and not isinstance(self.held, Uninitialized)
        return is_tensor and self.name != EXTRA and not self.held.is_meta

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


class _Backup:
    """What a slot held before the user's code ran."""

    def __init__(self, slot: _Slot) -> None:
        self.slot, self.values = slot, slot.held.detach().clone()

    def is_stale(self) -> bool:
        module, name, held = self.slot
        return not held.equal(self.values) or getattr(module, name, None) is not held

    def restore(self) -> None:
        module, name, held = self.slot
        setattr(module, name, held)
        if held.shape == self.values.shape:
            held.data.copy_(self.values)
        else:
            held.data = self.values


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
