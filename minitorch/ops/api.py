"""What every public operation shares, so that each is written for tensors alone.

`@op` checks that the parameters annotated as tensors got tensors. It hands a call on a ragged or sparse tensor
to that class, and provides `out=`, NumPy's `axis=` and `keepdims=`, and the older order of arguments.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar, cast

import numpy as np

from ..backend.errors import how_to_convert
from ..backend.promotion import can_cast
from ..core import basics
from ..core.mode import mode
from ..core.mutation import set_data, update, write
from ..core.state import TensorState
from ..core.vjp import parameters
from .legacy_args import factors_of, name_factors

if TYPE_CHECKING:
    from .._tensor import Tensor
    from .operands import Operand

P = ParamSpec("P")
R = TypeVar("R")

Operator: TypeAlias = "Callable[[Tensor, Operand], Tensor]"


class _HoldsTensors(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, (list, tuple)) and all(isinstance(item, TensorState) for item in value)


class _Tensors(metaclass=_HoldsTensors):
    """A list or tuple of tensors counts as an instance of this."""


OPERANDS = (TensorState, float, int, complex, str, np.generic, np.ndarray)
_ACCEPTED: dict[str, Any] = {
    "Tensor": TensorState,
    "Tensor | None": (TensorState, type(None)),
    "Operand": OPERANDS,
    "Operand | None": (*OPERANDS, type(None)),
    "Sequence[Tensor]": _Tensors,
}
_ALIASES = {"axis": "dim", "keepdims": "keepdim"}

ELEMENTWISE: set[Callable[..., Any]] = set()
"""The operations that treat each element on its own, and so apply to a structure through its values."""


class Structured:
    """A structure around tensors, such as a ragged tensor, that takes over the operations it is passed to."""

    is_sparse = False
    _remedy = ""  # for an operation that does not take it

    @classmethod
    def _dispatch(cls, operation: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The result of `operation(*args, **kwargs)`, or NotImplemented."""
        return NotImplemented


def op(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` a public operation."""
    names = parameters(function)
    expected = {name: _ACCEPTED[text] for name, text in function.__annotations__.items() if text in _ACCEPTED}
    accepted = [expected.get(name, object) for name in names]
    if scales := bool(factors_of(function)):
        accepted[function.__code__.co_argcount :] = [()]  # an argument too many needs a look
    variadic = bool(function.__code__.co_flags & inspect.CO_VARARGS) and not names

    @functools.wraps(function)
    def operation(*args: Any, **kwargs: Any) -> Any:
        if not kwargs and not variadic and all(map(isinstance, args, accepted)):
            return function(*args, **kwargs)
        for name, value in kwargs.items():
            if name in _ALIASES or name == "out" or not isinstance(value, expected.get(name, object)):
                return with_care(args, kwargs)
        if not variadic and all(map(isinstance, args, accepted)):
            return function(*args, **kwargs)
        return with_care(args, kwargs)

    def with_care(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        kwargs = {_ALIASES.get(name, name): value for name, value in kwargs.items()}
        if scales:
            args, factors = name_factors(function, args)
            kwargs = dict(**factors, **kwargs)
        if "out" in kwargs:
            out = kwargs.pop("out")
            return operation(*args, **kwargs) if out is None else _store(operation(*args, **kwargs), out)
        for structure in _among((*args, *kwargs.values()), Structured):
            result = structure._dispatch(operation, args, kwargs)
            if result is NotImplemented:
                raise TypeError(f"{function.__name__}() does not take a {type(structure).__name__}.{structure._remedy}")
            return result
        for name, value in (*zip(names, args), *kwargs.items()):
            if name in expected and not isinstance(value, expected[name]):
                raise _not_a_tensor(function.__name__, name, value, several=expected[name] is _Tensors)
        return function(*args, **kwargs)

    return cast("Callable[P, R]", operation)


def elementwise_op(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` a public operation that treats each element on its own."""
    operation = op(function)
    ELEMENTWISE.add(operation)
    return operation


def in_place(operation: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """The form of `operation` that takes the same arguments, and stores the result in the first."""

    def form(input: Tensor, *args: Any, **options: Any) -> Tensor:
        if "out" in options:
            raise TypeError(f"{form.__name__}() stores its result in its input, so it takes no out=.")
        return update(input, operation, *args, **options)

    form.__name__, form.__doc__ = f"{operation.__name__}_", f"`{operation.__name__}`, in place."
    form.__module__, form.__qualname__ = "minitorch", f"Tensor.{form.__name__}"  # where pickle finds it
    vars(form)["__signature__"] = inspect.signature(operation)
    return cast("Callable[P, Tensor]", form)


def operator(operation: Callable[..., Tensor]) -> Operator:
    """`operation(a, b)` as the method behind `a + b`, which gives the other operand its turn."""
    function = inspect.unwrap(operation)

    def method(self: Tensor, other: Operand) -> Any:
        if isinstance(other, OPERANDS):
            return function(self, other)
        # Given its turn, a sparse tensor would make `weight -= grad` a new tensor, and leave the weight as it was.
        return operation(self, other) if isinstance(other, Structured) and other.is_sparse else NotImplemented

    return method


def reflected(operation: Callable[..., Tensor]) -> Operator:
    """`operation(b, a)` as the method behind `b + a`."""
    function = inspect.unwrap(operation)

    def method(self: Tensor, other: Operand) -> Any:
        if isinstance(other, OPERANDS):
            return function(other, self)
        return NotImplemented

    return method


def _among(values: tuple[Any, ...], kind: type[R]) -> Iterator[R]:
    for value in values:
        for item in value if isinstance(value, list | tuple) else (value,):
            if isinstance(item, kind):
                yield item


def _not_a_tensor(function: str, name: str, value: Any, several: bool) -> TypeError:
    if several and not isinstance(value, list | tuple):
        return TypeError(
            f"{function}() expects '{name}' to be a list of tensors, but got {type(value).__name__}. "
            f"Write {function}([a, b])."
        )
    if several:
        place, value = next(pair for pair in enumerate(value) if not isinstance(pair[1], TensorState))
        name = f"{name}[{place}]"
    return TypeError(
        f"{function}() expects '{name}' to be a Tensor, but got {type(value).__name__}.{how_to_convert(value)}"
    )


def _store(result: Any, out: Any) -> Any:
    """Put a result into the tensor, or tensors, given as `out=`, resizing them if need be."""
    if isinstance(out, list | tuple):
        for part, target in zip(result, out, strict=True):
            _store(part, target)
        return result._make(out) if hasattr(result, "_make") else tuple(out)
    if not isinstance(out, TensorState):
        raise TypeError(f"out= must be a Tensor, but got {type(out).__name__}.")
    target = cast("Tensor", out)
    if result._node is not None or (mode.recording and target._node is not None):
        raise RuntimeError("out= cannot be used with tensors that require gradients. Use the returned tensor.")
    if not can_cast(result.dtype, target.dtype):
        raise RuntimeError(f"A {result.dtype} result can't be cast to the {target.dtype} of out=.")
    if target._array.shape != result._array.shape:
        set_data(target, basics.full(result._array.shape, 0, target._array.dtype, target.device))
    return write(target, result)
