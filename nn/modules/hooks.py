"""Running the user's functions before and after a module's forward and backward passes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from minitorch._tensor import Tensor
from minitorch._tensor.gradients import arranged_like, values_of
from minitorch._tensor.hooks import RemovableHandle, add_hook
from minitorch.autograd import Function
from minitorch.autograd.function import FunctionCtx
from minitorch.core.mode import mode

if TYPE_CHECKING:
    from .module import Module

Callback: TypeAlias = Callable[..., Any]
Grads: TypeAlias = tuple[Tensor | None, ...]


@dataclass(frozen=True)
class Hook:
    """A function with options. One that has none is stored as it is, since libraries look for their own."""

    function: Callback
    with_kwargs: bool = False
    always_call: bool = False
    with_module: bool = True

    def __call__(self, module: Module, *args: Any) -> Any:
        return self.function(module, *args) if self.with_module else self.function(*args)


Hooks: TypeAlias = dict[int, Callback]

before_every_module: Hooks = {}
after_every_module: Hooks = {}


class HooksOnDemand:
    """A module's dict of hooks, which takes this attribute's place when it is first asked for."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, module: Module | None, owner: type | None = None) -> Hooks:
        hooks: Hooks = {} if module is None else vars(module).setdefault(self._name, {})
        return hooks


def function_of(hook: Callback) -> Callback:
    """The function that was registered."""
    return hook.function if isinstance(hook, Hook) else hook


def _takes_kwargs(hook: Callback) -> bool:
    return isinstance(hook, Hook) and hook.with_kwargs


def attach(hooks: Hooks, function: Callback, prepend: bool = False, **options: bool) -> RemovableHandle:
    """Put `function` last in `hooks`, or first."""
    handle = add_hook(hooks, function)
    if (hook := Hook(function, **options)) != Hook(function):
        hooks[handle.id] = hook
    for other in list(hooks)[:-1] if prepend else ():
        hooks[other] = hooks.pop(other)
    return handle


def call_with_hooks(module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """`module.forward(*args, **kwargs)` between its forward hooks, with its backward hooks put into the graph."""
    after = [*after_every_module.values(), *module._forward_hooks.values()]
    output = None
    try:
        for hook in [*before_every_module.values(), *module._forward_pre_hooks.values()]:
            if _takes_kwargs(hook):
                args, kwargs = hook(module, args, kwargs) or (args, kwargs)
            elif (replaced := hook(module, args)) is not None:
                args = _as_tuple(replaced)
        passage = _Passage(module, args) if module._backward_hooks or module._backward_pre_hooks else None
        if passage:
            args = _tapped(args, passage.leave)
        output = module.forward(*args, **kwargs)
        while after:
            output = _run_forward_hook(module, after.pop(0), args, kwargs, output)
    finally:
        for hook in after:  # those that an error skipped
            if isinstance(hook, Hook) and hook.always_call:
                _run_forward_hook(module, hook, args, kwargs, output)
    return passage.tap_output(output) if passage else output


def _run_forward_hook(
    module: Module, hook: Callback, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any
) -> Any:
    replaced = hook(module, args, kwargs, output) if _takes_kwargs(hook) else hook(module, args, output)
    return output if replaced is None else replaced


class _Passage:
    """One call of a module that has backward hooks. Its inputs and its outputs each pass through a `_Tap`."""

    def __init__(self, module: Module, args: tuple[Any, ...]) -> None:
        self.module = module
        self.grad_output: Grads = ()
        # With no gradient to reach the inputs, the way out is right behind the way in.
        self.no_grad_input = None if any(map(_tracked, args)) else (None,) * len(args)

    def tap_output(self, output: Any) -> Any:
        outputs = _tapped(_as_tuple(output), self.enter)
        return getattr(output, "_make", tuple)(outputs) if isinstance(output, tuple) else outputs[0]

    def enter(self, grad_output: Grads) -> Grads:
        self.grad_output = self.through(self.module._backward_pre_hooks, grad_output)
        if self.no_grad_input is not None:
            self.leave(self.no_grad_input)
        return self.grad_output

    def leave(self, grad_input: Grads) -> Grads:
        return self.through(self.module._backward_hooks, grad_input, self.grad_output)

    def through(self, hooks: Hooks, grads: Grads, *others: Grads) -> Grads:
        for hook in list(hooks.values()):
            if (replaced := hook(self.module, grads, *others)) is not None:
                if len(replaced) != len(grads):
                    raise RuntimeError(f"A backward hook got {len(grads)} gradients, but returned {len(replaced)}.")
                grads = tuple(replaced)
        return grads


class _Tap(Function):
    """Copies tensors, and on the way back shows all their gradients to `watch` at once."""

    generate_vmap_rule = True

    @staticmethod
    def forward(ctx: FunctionCtx, watch: Callback, *tensors: Tensor) -> tuple[Tensor, ...]:
        ctx.watch = watch
        copies = tuple(tensor.clone() for tensor in tensors)
        ctx.mark_non_differentiable(*(copy for copy, tensor in zip(copies, tensors) if not tensor.requires_grad))
        return copies

    @staticmethod
    def backward(ctx: FunctionCtx, *grads: Tensor | None) -> Grads:
        return None, *ctx.watch(grads)

    @staticmethod
    def jvp(ctx: FunctionCtx, _: None, *tangents: Tensor | None) -> Grads:
        return tangents


def _tapped(values: tuple[Any, ...], watch: Callable[[Grads], Grads]) -> tuple[Any, ...]:
    """`values` with a tap on the tensors. `watch` sees None in the places of the others."""
    if not (mode.recording and any(map(_tracked, values))):
        return values
    places = [place for place, value in enumerate(values) if isinstance(values_of(value), Tensor)]

    def with_places(found: Sequence[Any], others: Sequence[Any]) -> tuple[Any, ...]:
        tapped = {place: arranged_like(values[place], tensor) for place, tensor in zip(places, found)}
        return tuple((dict(enumerate(others)) | tapped).values())

    def watch_all(grads: Grads) -> list[Tensor | None]:
        replaced = watch(with_places(grads, [None] * len(values)))
        return [values_of(replaced[place]) for place in places]

    return with_places(_Tap.apply(watch_all, *(values_of(values[place]) for place in places)), values)


def _tracked(value: object) -> bool:
    return isinstance(tensor := values_of(value), Tensor) and tensor.requires_grad


def _as_tuple(value: object) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)
