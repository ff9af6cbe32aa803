"""An optimizer's groups and state as PyTorch saves them, where a number stands for each parameter."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from minitorch._tensor import Tensor

from ._groups import Group, State

# A checkpoint from an older PyTorch lacks these.
_NEWER_SETTINGS = {"maximize", "foreach", "fused", "capturable", "differentiable", "decoupled_weight_decay"}


def packed(groups: Sequence[Group], state: Mapping[Any, State]) -> dict[str, Any]:
    """The state dict, which shares its tensors with `state`."""
    numbers: dict[Tensor, int] = {}
    for number, param in enumerate(param for group in groups for param in group["params"]):
        numbers.setdefault(param, number)
    current = [key for key in state if key in numbers or not isinstance(key, Tensor)]
    return {
        "state": {numbers.get(key, key): state[key] for key in current},
        "param_groups": [
            {name: value for name, value in group.items() if name != "params"}
            | {"params": [numbers[param] for param in group["params"]]}
            for group in groups
        ],
    }


def unpacked(saved: Mapping[str, Any], groups: Sequence[Group], defaults: Group, buffers: Sequence[str]) -> Group:
    """New groups and state from a state dict, for the parameters in `groups`. They share no memory with it.

    A built-in optimizer names its `buffers`, and so gets its settings and shapes checked too.
    """
    if "param_groups" not in saved or "state" not in saved:
        raise KeyError(f"An optimizer's state dict has 'state' and 'param_groups', but this one has {list(saved)}.")
    ours, theirs = ([len(group["params"]) for group in each] for each in (groups, saved["param_groups"]))
    if ours != theirs:
        raise ValueError(
            f"The optimizer's parameter groups have the sizes {ours}, but the saved ones have {theirs}. "
            "Build the optimizer as it was built when it was saved."
        )
    params: dict[Any, Tensor] = {}
    new_groups = copy.deepcopy(saved["param_groups"])
    for new, old in zip(new_groups, groups):
        if buffers and (missing := sorted(defaults.keys() - new.keys() - _NEWER_SETTINGS)):
            raise ValueError(f"The saved parameter groups lack {missing}. Was it another kind of optimizer?")
        params.update(zip(new["params"], old["params"]))
        new["params"] = old["params"]
        new.update({name: old[name] for name in (*defaults, "param_names") if name in old and name not in new})
    state: defaultdict[Any, State] = defaultdict(dict)
    for key, entry in saved["state"].items():
        if key in params:
            state[params[key]] = _entry_for(params[key], key, entry, buffers)
        else:
            state[key] = copy.deepcopy(entry)
    return {"state": state, "param_groups": new_groups}


def _entry_for(param: Tensor, number: int, saved: State, buffers: Sequence[str]) -> State:
    entry = {}
    for name, value in saved.items():
        is_counter = isinstance(value, Tensor) and (name not in buffers if buffers else name == "step")
        entry[name] = value.to("cpu", copy=True) if is_counter else _copy_beside(param, value)
        if name in buffers and value is not None and value.shape != param.shape:
            raise ValueError(
                f"Parameter {number} has shape {tuple(param.shape)}, but its saved {name} has {tuple(value.shape)}. "
                "Give the optimizer the same parameters, in the same order, as when it was saved."
            )
    return entry


def _copy_beside(param: Tensor, value: Any) -> Any:
    """A copy of `value` whose tensors have the device of `param`, and its precision."""
    if getattr(value, "is_sparse", False):
        value = value.to_dense()
    if isinstance(value, Tensor):
        dtype = param.dtype if value.is_floating_point() and param.is_floating_point() else value.dtype
        return value.detach().to(param.device, dtype, copy=True)
    if type(value) is dict:
        return {key: _copy_beside(param, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_copy_beside(param, item) for item in value)
    return copy.deepcopy(value)
