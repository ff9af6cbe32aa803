"""Whole models that PyTorch pickled. Its modules keep their members in dicts, and minitorch's as attributes."""

from __future__ import annotations

from typing import Any

from ..nn.modules.module import Module
from .errors import UnsupportedCheckpointError

_MEMBERS = ("_parameters", "_buffers", "_modules", "_non_persistent_buffers_set")
_RUNNING_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


def is_from_pytorch(instance: object, state: object) -> bool:
    """Whether `state` is that of one of PyTorch's modules, on its way into one of ours."""
    return isinstance(instance, Module) and isinstance(state, dict) and "_parameters" in state


def adopt(module: Module, state: dict[str, Any]) -> None:
    """Fill a blank module from the attributes of its PyTorch counterpart."""
    if any(state.get(name) for name in _RUNNING_HOOKS):
        raise UnsupportedCheckpointError(
            f"PyTorch saved this {type(module).__name__} with hooks attached, which do not carry over. "
            "Remove them, or save the model's state_dict()."
        )
    Module.__init__(module)
    vars(module).update((name, value) for name, value in state.items() if not _is_bookkeeping(name))
    for name, parameter in state["_parameters"].items():
        module.register_parameter(name, parameter)
    for name, buffer in state["_buffers"].items():
        module.register_buffer(name, buffer, persistent=name not in state.get("_non_persistent_buffers_set", ()))
    for name, child in state["_modules"].items():
        module.add_module(name, child)


def _is_bookkeeping(name: str) -> bool:
    return name in _MEMBERS or (name.startswith("_") and "_hook" in name)
