"""A module's state as a dict of tensors, out and in."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.ops.api import Structured

from ..parameter import Parameter, Uninitialized
from .tree import Tree

EXTRA = "_extra_state"


class IncompatibleKeys(NamedTuple):
    """What `load_state_dict` could not pair up."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"
        return "<All keys matched successfully>"


class Stateful(Tree):
    """The part of `Module` that saves and restores.

    To have more than tensors saved, define `get_extra_state()` and `set_extra_state(state)`.
    """

    _optional_state: ClassVar[tuple[str, ...]] = ()  # the members that a state_dict may lack

    def _own_state(self) -> Iterator[tuple[str, Any]]:
        for name, tensor in (*self._parameters.items(), *self._buffers.items()):
            if tensor is not None and name not in self._non_persistent_buffers_set:
                yield name, tensor
        if hasattr(self, "get_extra_state"):
            yield EXTRA, self.get_extra_state()

    def state_dict(
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The parameters and buffers by dotted path. They share the model's memory, so deep-copy them to keep."""
        state: dict[str, Any] = OrderedDict() if destination is None else destination
        for name, value in self._own_state():
            as_it_is = keep_vars or name == EXTRA or isinstance(value, Uninitialized)
            state[prefix + name] = value if as_it_is else value.detach()
        for name, child in self._modules.items():
            if child is not None:
                child.state_dict(destination=state, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        return state

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """Copy in the values of a `state_dict`, or with `assign` adopt its tensors.

        Without `strict`, keys may be missing or unknown. If anything is wrong, the error lists it all, and the
        module is unchanged.
        """
        if not isinstance(state_dict, Mapping):
            remedy = " Pass its .state_dict()." if isinstance(state_dict, Tree) else " Read a file with load() first."
            raise TypeError(f"load_state_dict() expects a dict, but got {type(state_dict).__name__}.{remedy}")
        state_dict, keys = dict(state_dict), IncompatibleKeys([], [])
        faults: list[str] = []
        slots: dict[str, _Slot] = {}
        for path, module in self.named_modules(remove_duplicate=False):
            prefix = path and f"{path}."
            module._load_from_state_dict(state_dict, prefix, {}, strict, *keys, faults)
            slots |= {prefix + name: _Slot(module, name, value) for name, value in module._own_state()}
        keys.missing_keys.extend(key for key, slot in slots.items() if key not in state_dict and not slot.is_optional())
        keys.unexpected_keys.extend(key for key in state_dict if key not in slots)
        found = {key: slot for key, slot in slots.items() if key in state_dict}
        faults += _key_faults(keys, state_dict) if strict else ()
        faults += [fault for key, slot in found.items() if (fault := slot.misfit(key, state_dict[key]))]
        if faults:
            heading = f"Cannot load this state_dict into {type(self).__name__}, which is unchanged:"
            raise RuntimeError("\n  ".join([heading, *faults]))
        for key, slot in found.items():
            slot.fill(state_dict[key], assign)
        return keys

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Override this to adapt the entries under `prefix`, such as an older model's. Nothing is copied in yet."""


class _Slot(NamedTuple):
    """One entry of a module's own state, and what it holds now."""

    module: Any
    name: str
    held: Any

    def is_optional(self) -> bool:
        return self.name in self.module._optional_state

    def misfit(self, key: str, value: Any) -> str | None:
        if self.name == EXTRA or (isinstance(self.held, Structured) and isinstance(value, type(self.held))):
            return None
        if not isinstance(value, Tensor) or isinstance(self.held, Structured):
            wanted = type(self.held) if isinstance(self.held, Structured) else Tensor
            return f"{key} must be a {wanted.__name__}, but is of type {type(value).__name__} in the state_dict."
        if isinstance(self.held, Uninitialized):
            return None
        if value.shape != self.held.shape and (self.held.shape, value.shape) != ((), (1,)):
            return f"size mismatch for {key}: {tuple(value.shape)} in the state_dict, {tuple(self.held.shape)} here."
        if value.is_quantized != self.held.is_quantized or (value._array.dtype == "O") != (
            self.held._array.dtype == "O"
        ):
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
