"""Tracing: recording what a function or a module does to tensors, to read it and to run it again.

There is no TorchScript compiler. Code that is marked up for one runs as ordinary Python.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Final, Self, TypeVar

from ._tensor import Tensor
from .autograd.evidence import tensors_in
from .backend.namespaces import publish
from .backend.nests import map_leaves
from .backend.unsupported import unsupported
from .core.mode import mode
from .func import functional_call
from .nn.modules.module import Module, register_module_forward_hook, register_module_forward_pre_hook
from .testing import assert_close
from .transforms.program import Program
from .transforms.recorder import Recorder, give_names, refuse
from .transforms.traced import Traced

__all__ = [
    "Final", "ScriptModule", "TracerWarning", "annotate", "export", "ignore", "is_scripting", "is_tracing", "load",
    "save", "script", "trace", "unused",
]  # fmt: skip

T = TypeVar("T")

save = unsupported("jit.save", "Use save(model.state_dict(), path).")
load = unsupported("jit.load", "Save the model's state_dict() in PyTorch, and load that.")


class TracerWarning(Warning):
    """A trace and its function gave different results for one of `check_inputs`."""


def trace(
    func: Callable[..., Any] | None = None,
    example_inputs: Any = None,
    optimize: bool | None = None,
    check_trace: bool = True,
    check_inputs: Iterable[Any] | None = None,
    check_tolerance: float = 1e-5,
    strict: bool = True,
    *,
    example_kwarg_inputs: Mapping[str, Any] | None = None,
) -> Traced | ScriptModule:
    """Call `func` once on `example_inputs`, and return what makes the same calls of primitives on other tensors.

    Print its `.graph` to see them, with any backward pass and optimizer step. Python's own work is not repeated, so
    reading a tensor's values, as `item()` and `if` do, is an error. Tensors of another shape, layout or dtype are
    traced anew. A module gives a module that shares its parameters, and keeps to the mode that it was in.

    With `check_trace`, both are also called on each of `check_inputs`, and compared. `optimize` and `strict` choose
    among PyTorch's implementations, and change nothing here.
    """
    if not callable(func):
        raise TypeError(f"trace() takes a function or a module, but got {type(func).__name__}.")
    if example_inputs is None and example_kwarg_inputs is None:
        raise TypeError("trace() needs example_inputs: a tensor, or a tuple with the arguments of one call.")
    owner = getattr(func, "__self__", None)
    func = owner if isinstance(owner, Module) and func == owner.forward else func
    traced = ScriptModule(func) if isinstance(func, Module) else Traced(functools.partial(_call_with_names, func))
    # An example may also be reachable from outside. There it must stay itself, and not stand for the argument.
    stand_ins = {id(x): x.detach() for x in tensors_in((example_inputs, example_kwarg_inputs)) if not x.requires_grad}
    args, kwargs = map_leaves(
        lambda x: stand_ins.get(id(x), x), (_arguments(example_inputs), example_kwarg_inputs or {})
    )
    traced(*args, **kwargs)
    for inputs in check_inputs or () if check_trace else ():
        args, kwargs = ((), inputs) if example_inputs is None else (_arguments(inputs), {})
        found, expected = (tensors_in(each(*args, **kwargs)) for each in (traced, func))
        try:
            assert_close(found, expected, rtol=check_tolerance, atol=1e-5, equal_nan=True)
        except AssertionError as error:
            warnings.warn(f"The trace does not match its function. {error}", TracerWarning, stacklevel=2)
    return traced


def _arguments(inputs: Any) -> tuple[Any, ...]:
    return () if inputs is None else tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)


def _members(module: Module, prefix: str = "") -> dict[str, Tensor]:
    return dict([*module.named_parameters(prefix), *module.named_buffers(prefix)])


@contextlib.contextmanager
def _watching_modules() -> Iterator[None]:
    """Name the tensors of each module that is called, and refuse one that replaces a buffer, which a trace cannot."""
    held: dict[Module, dict[str, Tensor]] = {}

    def before(module: Module, args: object) -> None:
        give_names(_members(module, type(module).__name__.lower()).items())
        held[module] = dict(module.named_buffers(recurse=False))

    def after(module: Module, args: object, output: object) -> None:
        for name, buffer in held.pop(module, {}).items():
            if is_tracing() and getattr(module, name) is not buffer:
                refuse(f"{type(module).__name__} assigns a new tensor to its buffer.", f"Use self.{name}.copy_(...).")

    with register_module_forward_pre_hook(before), register_module_forward_hook(after):
        yield


def _call_with_names(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """`function(...)`, telling the recorder the names of its arguments."""
    give_names([*zip(inspect.signature(function).parameters, args), *kwargs.items()])
    with _watching_modules():
        return function(*args, **kwargs)


class ScriptModule(Module):
    """What `trace` makes of a module. It has the same parameters, buffers and submodules, under the same names."""

    def __init__(self, module: Module) -> None:
        super().__init__()
        self.original_name, self.training = type(module).__name__, module.training
        self._parameters.update(module._parameters)
        self._modules.update(module._modules)
        for name, buffer in module._buffers.items():
            self.register_buffer(name, buffer, name not in module._non_persistent_buffers_set)
        modes = {each: each.training for each in module.modules()}
        self._traced = Traced(functools.partial(_call_in_modes, module, modes))

    @property
    def graph(self) -> Program:
        """The latest program. Print it."""
        return self._traced.graph

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._traced(args, kwargs, _members(self))

    def train(self, mode: bool = True) -> Self:
        """Set the flag alone: what was traced stays as it was."""
        self.training = mode
        return self


def _call_in_modes(
    module: Module, modes: dict[Module, bool], args: tuple[Any, ...], kwargs: dict[str, Any], members: dict[str, Tensor]
) -> Any:
    give_names([*zip(inspect.signature(module.forward).parameters, args), *kwargs.items()])
    give_names((f"self.{name}", tensor) for name, tensor in members.items())
    before = {each: each.training for each in modes}
    try:
        for each, training in modes.items():
            each.training = training
        with _watching_modules():
            return functional_call(module, members, args, kwargs)
    finally:
        for each, training in before.items():
            each.training = training


def script(obj: T | None = None, optimize: bool | None = None, example_inputs: object = None) -> T:
    """`obj` itself, which goes on running as Python."""
    if obj is None:
        raise TypeError("script() needs a function, a module or a class.")
    return obj


def is_scripting() -> bool:
    """False."""
    return False


def is_tracing() -> bool:
    """Whether `trace` is recording this thread."""
    return any(isinstance(each, Recorder) for each in mode.entered)


def annotate(the_type: object, the_value: T) -> T:
    """`the_value`."""
    return the_value


def export(fn: T) -> T:
    """`fn`, unmarked."""
    return fn


unused = export


def ignore(drop: T | bool = False) -> T | Callable[[T], T]:
    """A decorator, with or without parentheses, that leaves a function as it is."""
    return export if isinstance(drop, bool) else drop


publish(__name__)
