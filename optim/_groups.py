"""Parameter groups: dicts that hold a list of parameters, and the settings for them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from minitorch._tensor import Tensor
from minitorch.backend.errors import remedy_for

Group: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, Any]
Params: TypeAlias = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[Group]
Rate: TypeAlias = float | Tensor


def complete(group: Group, defaults: Group, earlier: Sequence[Group]) -> None:
    """Check a new group against the `earlier` ones, list its parameters, and fill in its settings."""
    if not isinstance(group, dict):
        raise TypeError(f"A parameter group is a dict such as {{'params': [...]}}, but got {type(group).__name__}.")
    if isinstance(group["params"], set):
        raise TypeError("The parameters need an order that is the same in every run. Pass a list, not a set.")
    listed = [group["params"]] if isinstance(group["params"], Tensor) else list(group["params"])
    names = [item[0] for item in listed if isinstance(item, tuple)]
    params = [item[1] if isinstance(item, tuple) else item for item in listed]
    for param in params:
        if not isinstance(param, Tensor):
            remedy = remedy_for(param, " Pass model.parameters().")
            raise TypeError(f"An optimizer takes tensors, but got a {type(param).__name__}.{remedy}")
        if not (param.is_leaf or param.retains_grad):
            raise ValueError(
                "Cannot optimize a tensor that was computed from others, because it is not a leaf and gets no "
                ".grad. Use .detach().requires_grad_()."
            )
    named = bool(names) or "param_names" in group
    if 0 < len(names) < len(params) or (earlier and named != ("param_names" in earlier[0])):
        raise ValueError("Some of the optimizer's parameters have names and some have not. Name all of them or none.")
    if not set(params).isdisjoint(param for other in earlier for param in other["params"]):
        raise ValueError("Some parameters appear in more than one parameter group. Put each in only one.")
    if len(set(params)) < len(params):
        warnings.warn("A parameter group has duplicate parameters, which each step updates twice.", stacklevel=4)
    group["params"] = params
    if names:
        group["param_names"] = names
    for name, default in defaults.items():
        if default is required and name not in group:
            raise ValueError(f"The optimizer has no default for {name}, so every parameter group must give one.")
        group.setdefault(name, default)


class _Required:
    """The default of a setting that every group must give."""

    def __repr__(self) -> str:
        return "<required parameter>"

    def __reduce__(self) -> str:
        return "required"


required = _Required()


def checked(**settings: Any) -> Group:
    """The settings of a built-in optimizer, once they are known to make sense."""
    for name, value in settings.items():
        if isinstance(value, Tensor) and value.numel() != 1:
            raise ValueError(f"A tensor given as {name} must have one element, but has shape {tuple(value.shape)}.")
        if name == "betas":
            if len(value) != 2 or not all(0 <= beta < 1 for beta in value):
                raise ValueError(f"betas must be two numbers, at least 0 and below 1, but got {value}.")
        elif name in _NOT_NEGATIVE and not value >= 0:
            raise ValueError(f"{name} must not be negative, but got {value}.")
        elif name in ("capturable", "differentiable") and value:
            raise NotImplementedError(f"{name}=True is not supported: a step works directly on memory. Leave it out.")
    if settings.get("foreach") and settings.get("fused"):
        raise RuntimeError("foreach and fused cannot both be True. Neither changes the result, so leave them out.")
    return settings


_NOT_NEGATIVE = ("lr", "lr_decay", "eps", "weight_decay", "momentum", "momentum_decay", "initial_accumulator_value")


def plain_numbers(group: Group) -> Group:
    """A copy of `group` with Python's floats in place of tensors and of NumPy's, which would widen float32."""
    return {name: value if type(value) in _PLAIN else _plain(value) for name, value in group.items()}


_PLAIN = {float, int, bool, list, type(None)}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [item if type(item) in _PLAIN else _plain(item) for item in value]
    return value.item() if getattr(value, "shape", None) in ((), (1,)) else value
