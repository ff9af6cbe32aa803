"""What all optimizers share: groups of parameters with their settings, and a state for each parameter."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array
from minitorch.tape.compact import SparseRows
from minitorch.tape.mode import enable_grad
from minitorch.tape.state import wrap
from minitorch.tape.writes import writable

__all__ = ["Optimizer"]

Group: TypeAlias = dict[str, Any]
State: TypeAlias = dict[str, Any]
Params: TypeAlias = Iterable[Tensor] | Iterable[Group]


class Optimizer:
    """The base of optimizers. A subclass passes its default settings here, and defines `step`."""

    def __init__(self, params: Params, defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError("An optimizer takes a list of tensors, not one tensor. Write [tensor].")
        listed: list[Any] = list(params)
        if not listed:
            raise ValueError("The optimizer got an empty parameter list. Keep layers in nn.ModuleList, not a list.")
        self.defaults = defaults
        self.state: defaultdict[Tensor, State] = defaultdict(dict)
        self.param_groups: list[Group] = []
        for group in listed if isinstance(listed[0], dict) else [{"params": listed}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: Group) -> None:
        """Add parameters, with any settings of their own."""
        self.param_groups.append(
            {"params": None} | self.defaults | param_group | {"params": list(param_group["params"])}
        )

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients, which `backward` would otherwise add to."""
        for group in self.param_groups:
            for param in group["params"]:
                if set_to_none or isinstance(param._grad, SparseRows):
                    param._grad = None
                elif param._grad is not None:
                    param._grad = param._grad.detach().zero_()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. A `closure` is called first, and its loss returned."""
        loss = None if closure is None else enable_grad()(closure)()
        with np.errstate(all="ignore"):
            for group in self.param_groups:
                for param in group["params"]:
                    grad = param._grad
                    if isinstance(grad, SparseRows):
                        self._update_rows(writable(param), *grad.coalesced(), self.state[param], group)
                    elif grad is not None:
                        self._update(writable(param), grad._array, self.state[param], group)
        return loss

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        """Change one parameter in place."""
        raise NotImplementedError(f"{type(self).__name__} must define step().")

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        """Change some distinct rows of one parameter in place."""
        raise RuntimeError(
            f"{type(self).__name__} does not take sparse gradients. Use SparseAdam, Adagrad or SGD, or sparse=False."
        )


def downhill(param: Array, grad: Array, group: Group) -> Array:
    """The gradient after `maximize` and `weight_decay`."""
    grad = -grad if group["maximize"] else grad
    return grad + group["weight_decay"] * param if group["weight_decay"] else grad


def buffer(state: State, name: str, like: Array, fill: float = 0) -> Array:
    """The array that `state` keeps under `name`, made on first use."""
    if name not in state:
        # Fresh zeros cost no memory until they are written, which suits a large table updated by rows.
        zeros = np.zeros(like.shape, like.dtype, like=like)
        state[name] = wrap(np.full_like(like, fill) if fill else zeros)
    array: Array = state[name]._array
    return array


def count_step(state: State) -> float:
    """Count one more step in `state`, and return the total."""
    if "step" not in state:
        state["step"] = wrap(np.zeros((), np.float32))
    counter = state["step"]._array
    counter[()] = count = counter.item() + 1
    return float(count)


def require_not_negative(**settings: float) -> None:
    for name, value in settings.items():
        if not value >= 0:
            raise ValueError(f"{name} must not be negative, but got {value}.")
