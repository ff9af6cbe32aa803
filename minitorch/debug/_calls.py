"""Seeing how a program spells its calls. An interpreter cannot: `flip(x, 0)` and `x.flip(0)` are one primitive.

So while a check is on, the user's code gets wrappers that report each call. minitorch's own gets the functions
themselves, which it keeps in tables.
"""

from __future__ import annotations

import contextlib
import functools
import operator
import sys
from collections.abc import Callable, Iterator
from types import MethodType, ModuleType
from typing import Any, NamedTuple

from .._tensor import Tensor
from ..autograd.evidence import is_ours

# The functions that PyTorch gives a tuple only, with that argument's position and name.
TUPLES = {
    "broadcast_to": (1, "size"), "flip": (1, "dims"), "full": (0, "size"), "normal": (2, "size"),
    "permute": (1, "dims"), "randint": (2, "size"), "reshape": (1, "shape"), "tile": (1, "dims"),
}  # fmt: skip
PAIRWISE = ("add", "div", "eq", "ge", "gt", "le", "lt", "mul", "ne", "pow", "sub", "where")
REDUCTIONS = ("all", "any", "max", "mean", "min", "prod", "std", "sum", "var")
SPLITS = ("chunk", "split", "split_with_sizes", "unbind")
REFLECTED = tuple(f"__r{name}__" for name in "add and floordiv matmul mod mul or pow sub xor".split())  # noqa: SIM905
ORDERINGS = ("__ge__", "__gt__", "__le__", "__lt__")
OPERATORS = ("__add__", "__mul__", "__pow__", "__rtruediv__", "__sub__", "__truediv__")


class Call(NamedTuple):
    name: str
    is_method: bool
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    caller: str  # the module that made it


_FUNCTIONS = {*TUPLES, *SPLITS, *PAIRWISE}
_METHODS = {
    *REDUCTIONS, *SPLITS, *REFLECTED, *ORDERINGS, *OPERATORS, *PAIRWISE, "__iter__", "add_", "contiguous", "div_",
    "mul_", "new_full", "sub_", "view",
}  # fmt: skip
_listeners: list[Callable[[Call, object], None]] = []
_undoing = contextlib.ExitStack()


@contextlib.contextmanager
def intercepted(listener: Callable[[Call, object], None]) -> Iterator[None]:
    """A block in which `listener` hears of each call from outside minitorch, and of its result."""
    if not _listeners:
        _intercept_functions(sys.modules["minitorch"])
        for name in _METHODS:
            if name in vars(Tensor):
                _undoing.callback(setattr, Tensor, name, vars(Tensor)[name])
            else:  # it is inherited
                _undoing.callback(delattr, Tensor, name)
            setattr(Tensor, name, _Method(name, getattr(Tensor, name)))
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
        if not _listeners:
            _undoing.close()


def _caller() -> str:
    """The module that called the function which asks."""
    return str(sys._getframe(2).f_globals.get("__name__"))


class _Reporting:
    """Stands for a function, which it equals and is pickled as."""

    def __init__(self, function: Callable[..., Any], name: str, is_method: bool) -> None:
        self.function, self.name, self.is_method = function, name, is_method
        functools.update_wrapper(self, function)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        result, caller = self.function(*args, **kwargs), _caller()
        result = tuple(result) if self.name == "__iter__" else result
        for listener in () if is_ours(caller) else _listeners:
            listener(Call(self.name, self.is_method, args, kwargs, caller), result)
        return iter(result) if self.name == "__iter__" else result

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.function

    def __hash__(self) -> int:
        return hash(self.function)

    def __reduce__(self) -> tuple[object, ...]:
        return operator.getitem, ([self.function], 0)


_reporting = functools.cache(_Reporting)


class _Method:
    """A method that reports when it is called on a tensor. Asked for on the class, it is the plain function."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.function, self.wrapper = function, _reporting(function, name, True)

    def __get__(self, tensor: Tensor | None, owner: type) -> Callable[..., Any]:
        return self.function if tensor is None else MethodType(self.wrapper, tensor)


def _intercept_functions(package: ModuleType) -> None:
    def lookup(name: str) -> property:
        def get(module: ModuleType) -> Any:
            return vars(module)[name] if is_ours(_caller()) else _reporting(vars(module)[name], name, False)

        return property(get, lambda module, value: vars(module).update({name: value}))

    _undoing.callback(setattr, package, "__class__", type(package))
    package.__class__ = type("module", (type(package),), {name: lookup(name) for name in _FUNCTIONS})
