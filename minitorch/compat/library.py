"""`library`: PyTorch's way to give a function a name under `ops`, and a gradient. It becomes an autograd `Function`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar

from .. import ops
from ..autograd.function import Function
from ..backend.namespaces import publish

__all__ = ["CustomOpDef", "custom_op", "register_autograd", "register_fake"]

T = TypeVar("T")

_defined: dict[str, CustomOpDef] = {}


class CustomOpDef:
    """A function that is not recorded, and whose gradient is the one given to `register_autograd`."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function = name, function
        self.default = self  # PyTorch's name for an operation's only signature
        self._operation = self._with_methods(setup_context=_keep_nothing)

    def _with_methods(self, **methods: Callable[..., Any]) -> type[Function]:
        static = {name: staticmethod(each) for name, each in {"forward": self._function, **methods}.items()}
        return type(self._name, (Function,), static)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._operation.apply(*args, **kwargs)

    def register_autograd(
        self, backward: Callable[..., Any], /, *, setup_context: Callable[..., object] | None = None
    ) -> None:
        """`backward(ctx, *grads)` gives the gradients, from what `setup_context(ctx, inputs, output)` kept."""
        self._operation = self._with_methods(backward=backward, setup_context=setup_context or _keep_nothing)

    def register_fake(self, fn: T, /) -> T:
        """`fn`, which only PyTorch's compiler would call."""
        return fn


def _keep_nothing(ctx: object, inputs: object, output: object) -> None: ...


def custom_op(
    name: str,
    fn: Callable[..., Any] | None = None,
    /,
    *,
    mutates_args: object,
    device_types: object = None,
    schema: str | None = None,
) -> Any:
    """Make `fn` the operation "space::name", which is also `ops.space.name`. Without `fn` this is a decorator.

    `device_types` and `schema` serve PyTorch's dispatcher, and change nothing here.
    """
    space, separator, short = name.partition("::")
    if not separator:
        raise ValueError(f"An operation's name is like 'mylib::myop', but got {name!r}.")
    if mutates_args:
        raise NotImplementedError("custom_op() cannot change its arguments. Use a Function with ctx.mark_dirty().")
    if fn is None:
        return functools.partial(custom_op, name, mutates_args=())
    if not isinstance(namespace := vars(ops).setdefault(space, SimpleNamespace()), SimpleNamespace):
        raise ValueError(f"minitorch itself uses ops.{space}. Choose another name before the '::'.")
    _defined[name] = CustomOpDef(short, fn)
    setattr(namespace, short, _defined[name])
    return _defined[name]


def register_autograd(
    op: str | CustomOpDef, backward: Callable[..., Any], /, *, setup_context: Callable[..., object] | None = None
) -> None:
    """`CustomOpDef.register_autograd`, for an operation or its name."""
    (_defined[op] if isinstance(op, str) else op).register_autograd(backward, setup_context=setup_context)


def register_fake(op: str | CustomOpDef, func: T | None = None, /) -> T | Callable[[T], T]:
    """`CustomOpDef.register_fake`, for an operation or its name. Without `func` this is a decorator."""
    register = (_defined[op] if isinstance(op, str) else op).register_fake
    return register if func is None else register(func)


publish(__name__)
