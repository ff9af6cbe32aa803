"""What all optimizers share: groups of parameters with their settings, a state for each parameter, and hooks."""

from __future__ import annotations

import functools
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

from minitorch._tensor import Tensor
from minitorch._tensor.hooks import RemovableHandle, add_hook
from minitorch.ops.history import clear_grads

from . import _state_dicts
from ._groups import Group, Params, State, complete, required

__all__ = [
    "Optimizer",
    "ParamsT",
    "StateDict",
    "register_optimizer_step_post_hook",
    "register_optimizer_step_pre_hook",
    "required",
]

ParamsT: TypeAlias = Params
StateDict: TypeAlias = dict[str, Any]
_Hook: TypeAlias = Callable[..., Any]

_global_pre_hooks: dict[int, _Hook] = {}
_global_post_hooks: dict[int, _Hook] = {}


class Optimizer:
    """The base of optimizers. A subclass passes its default settings here, and defines `step`."""

    _shaped_state: ClassVar[tuple[str, ...]] = ()  # the entries of a parameter's state that must have its shape
    _has_stepped = False

    def __init__(self, params: Params, defaults: Group) -> None:
        if isinstance(params, Tensor):
            raise TypeError("An optimizer takes a list of tensors, not one tensor. Write [tensor].")
        if hasattr(params, "parameters") and not hasattr(params, "__iter__"):
            raise TypeError(f"An optimizer takes tensors, but got a {type(params).__name__}. Pass its .parameters().")
        if callable(params) and not hasattr(params, "__iter__"):
            raise TypeError("An optimizer takes tensors, but got a function. Call it, as in model.parameters().")
        listed: list[Any] = list(params)
        if not listed:
            raise ValueError("The optimizer got an empty parameter list. Keep layers in nn.ModuleList, not a list.")
        self.defaults = defaults
        self.state: defaultdict[Tensor, State] = defaultdict(dict)
        self.param_groups: list[Group] = []
        for group in listed if isinstance(listed[0], dict) else [{"params": listed}]:
            self.add_param_group(group)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not hasattr(cls.step, "_runs_hooks") or "step" in vars(cls):
            cls.step = _with_hooks(cls.step)  # type: ignore[method-assign]

    def add_param_group(self, param_group: Group) -> None:
        """Add parameters, with any settings of their own."""
        complete(param_group, self.defaults, self.param_groups)
        self.param_groups.append(param_group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients, which `backward` would otherwise add to.

        Args:
            set_to_none: Whether each `.grad` becomes None, rather than zeros. `step` skips a parameter with None.

        Example:
            >>> x = torch.tensor(1.0, requires_grad=True)
            >>> optimizer = optim.SGD([x])
            >>> (3 * x).backward()
            >>> optimizer.zero_grad()
            >>> x.grad is None
            True
        """
        for group in self.param_groups:
            clear_grads(group["params"], set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient, in place, by the formula of the optimizer's class.

        Args:
            closure: A function that computes the loss and its gradients. It is called first, and its loss returned.

        Example:
            >>> x = torch.tensor(1.0, requires_grad=True)
            >>> optimizer = optim.SGD([x], lr=0.1)
            >>> (3 * x).backward()
            >>> optimizer.step()
            >>> x
            tensor(0.7000, requires_grad=True)
        """
        raise NotImplementedError(f"{type(self).__name__} must define step().")

    def state_dict(self) -> StateDict:
        """The settings and the state, laid out as PyTorch does. The tensors are the optimizer's own, not copies."""
        for hook in self._hooks_for("before saving"):
            hook(self)
        return self._passed_through_hooks(_state_dicts.packed(self.param_groups, self.state), "after saving")

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take over a copy of what `state_dict` returned. If that does not fit, nothing changes."""
        saved = self._passed_through_hooks(dict(state_dict), "before loading")
        self.__setstate__(_state_dicts.unpacked(saved, self.param_groups, self.defaults, self._shaped_state))
        for hook in self._hooks_for("after loading"):
            hook(self)

    def register_step_pre_hook(self, hook: _Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` before each step. It may return new `(args, kwargs)`."""
        return self._add_event_hook("before step", hook)

    def register_step_post_hook(self, hook: _Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` after each step."""
        return self._add_event_hook("after step", hook)

    def register_state_dict_pre_hook(self, hook: _Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` before a state dict is made."""
        return self._add_event_hook("before saving", hook, prepend)

    def register_state_dict_post_hook(self, hook: _Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` on each state dict made. It may return a replacement."""
        return self._add_event_hook("after saving", hook, prepend)

    def register_load_state_dict_pre_hook(self, hook: _Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` before loading. It may return a replacement."""
        return self._add_event_hook("before loading", hook, prepend)

    def register_load_state_dict_post_hook(self, hook: _Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` after loading."""
        return self._add_event_hook("after loading", hook, prepend)

    @functools.cached_property
    def _hooks_by_event(self) -> defaultdict[str, OrderedDict[int, _Hook]]:
        # Made on first use, because wrappers around another optimizer often skip `__init__`.
        return defaultdict(OrderedDict)

    def _add_event_hook(self, event: str, hook: _Hook, prepend: bool = False) -> RemovableHandle:
        handle = add_hook(self._hooks_by_event[event], hook)
        self._hooks_by_event[event].move_to_end(handle.id, last=not prepend)
        return handle

    def _hooks_for(self, event: str) -> tuple[_Hook, ...]:
        return tuple(self._hooks_by_event[event].values())

    def _passed_through_hooks(self, state_dict: StateDict, event: str) -> StateDict:
        for hook in self._hooks_for(event):
            if (replacement := hook(self, state_dict)) is not None:
                state_dict = replacement
        return state_dict

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_hooks_by_event"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        lines = []
        for number, group in enumerate(self.param_groups):
            lines += ["", f"Parameter Group {number}"]
            lines += [f"    {name}: {group[name]}" for name in sorted(group) if name != "params"]
        return "\n".join([f"{type(self).__name__} (", *lines[1:], ")"])


def _with_hooks(step: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(step)
    def hooked(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        self._has_stepped = True
        if type(self).step is not hooked:  # this is a `super().step()`, and the caller has run the hooks
            return step(self, *args, **kwargs)
        args = (self, *args)
        for hook in (*_global_pre_hooks.values(), *self._hooks_for("before step")):
            if (replacement := hook(self, args, kwargs)) is not None:
                if not (isinstance(replacement, tuple) and len(replacement) == 2):
                    raise RuntimeError(f"A step pre-hook returns None or (args, kwargs), but got {replacement!r}.")
                args, kwargs = replacement
        loss = step(*args, **kwargs)
        for hook in (*self._hooks_for("after step"), *_global_post_hooks.values()):
            hook(self, args, kwargs)
        return loss

    vars(hooked)["_runs_hooks"] = True
    return hooked


def register_optimizer_step_pre_hook(hook: _Hook) -> RemovableHandle:
    """Call `hook(optimizer, args, kwargs)` before every step of every optimizer."""
    return add_hook(_global_pre_hooks, hook)


def register_optimizer_step_post_hook(hook: _Hook) -> RemovableHandle:
    """Call `hook(optimizer, args, kwargs)` after every step of every optimizer."""
    return add_hook(_global_post_hooks, hook)
