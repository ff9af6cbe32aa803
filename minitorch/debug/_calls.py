"""Seeing how a program spells its calls. An interpreter cannot: `flip(x, 0)` and `x.flip(0)` are one primitive.

So while a check is on, some public names stand for wrappers that report each call.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._tensor import Tensor
from ..autograd.evidence import is_ours
from ..ops.api import ELEMENTWISE

# The functions that PyTorch gives a tuple only, with that argument's position and name.
TUPLES = {
    "broadcast_to": (1, "size"), "flip": (1, "dims"), "full": (0, "size"), "normal": (2, "size"),
    "permute": (1, "dims"), "randint": (2, "size"), "reshape": (1, "shape"), "tile": (1, "dims"),
}  # fmt: skip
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


_listeners: list[Callable[[Call, object], None]] = []
_wrappers = contextlib.ExitStack()


@contextlib.contextmanager
def intercepted(listener: Callable[[Call, object], None]) -> Iterator[None]:
    """A block in which `listener` hears of each call from outside minitorch, and of its result."""
    if not _listeners:
        package = sys.modules["minitorch"]
        elementwise = [name for name, value in vars(package).items() if callable(value) and value in ELEMENTWISE]
        for name in {*TUPLES, *SPLITS, *elementwise, "where"}:
            _wrap(package, name)
        methods = {*REDUCTIONS, *SPLITS, *REFLECTED, *ORDERINGS, *OPERATORS, "__iter__", "contiguous", "view"}
        for name in {*methods, *elementwise, *(f"{name}_" for name in elementwise)} & set(dir(Tensor)):
            _wrap(Tensor, name)
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
        if not _listeners:
            _wrappers.close()


def _wrap(owner: object, name: str) -> None:
    if not inspect.isfunction(function := getattr(owner, name)):
        return

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if not is_ours(caller := str(sys._getframe(1).f_globals.get("__name__"))):
            if name == "__iter__":
                result = iter(pieces := tuple(result))
            for listener in _listeners:
                listener(Call(name, owner is Tensor, args, kwargs, caller), pieces if name == "__iter__" else result)
        return result

    if name in vars(owner):
        _wrappers.callback(setattr, owner, name, function)
    else:  # it is inherited
        _wrappers.callback(delattr, owner, name)
    setattr(owner, name, wrapper)
