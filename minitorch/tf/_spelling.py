"""What every function here shares, so that each is written for minitorch's tensors alone.

`@spelled` converts each argument as its annotation says, accepts `name=` and early TensorFlow's keywords, and turns
the tensors in the result into TensorFlow's. An argument with any other annotation arrives as plain Python values.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import minitorch as mt

from ._convert import alike, dense_or_ragged, native_dtype, published, setting, to_dense_native, unwrapped
from .errors import InvalidArgumentError

Spelled: TypeAlias = Callable[..., Any]

Dense: TypeAlias = mt.Tensor
"""A dense tensor, or data to make one of."""
Data: TypeAlias = mt.Tensor
"""The same, or a ragged tensor, which minitorch's functions take in its place."""
Same: TypeAlias = mt.Tensor
"""`Data` that shares its dtype with the function's other arguments of this kind."""
Given: TypeAlias = Any
"""Anything, in which only the tensors are converted."""
Raw: TypeAlias = Any
"""Data that the function converts itself."""
Axes: TypeAlias = int | Sequence[int] | None

_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "Dense": to_dense_native,
    "Data": dense_or_ragged,
    "Sequence[Same]": alike,
    "Given": unwrapped,
    "Raw": lambda value: value,
    "mt.dtype": native_dtype,
}
_EARLY = {"keep_dims": "keepdims", "concat_dim": "axis", "split_dim": "axis"}
_EARLY |= dict.fromkeys(("reduction_indices", "dimension", "dim", "squeeze_dims"), "axis")


def spelled(function: Callable[..., Any], /, *kinds: str) -> Spelled:
    """Make `function` one of TensorFlow's. `kinds` stand in for the annotations of its first parameters."""
    signature = inspect.signature(function)
    annotations = {key: str(each.annotation).removesuffix(" | None") for key, each in signature.parameters.items()}
    annotations |= zip(signature.parameters, kinds)
    renamed = {old: new for old, new in _EARLY.items() if new in annotations and old not in annotations}

    @functools.wraps(function)
    def call(*args: Any, name: str | None = None, **kwargs: Any) -> Any:
        if len(args) == len(annotations) + 1 and isinstance(args[-1], str):
            args = args[:-1]  # the name, by position
        for old in renamed.keys() & kwargs.keys():
            if renamed[old] in kwargs:
                raise TypeError(f"{function.__name__}() got both {old} and {renamed[old]}, which mean the same.")
            kwargs[renamed[old]] = kwargs.pop(old)
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}.") from None
        given = {key: value for key, value in bound.arguments.items() if value is not None}
        shared = [key for key in given if annotations[key] == "Same"]
        try:
            bound.arguments.update(zip(shared, alike([given.pop(key) for key in shared])))
            for key, value in given.items():
                bound.arguments[key] = _CONVERSIONS.get(annotations[key], setting)(value)
            return published(function(*bound.args, **bound.kwargs))
        except (NotImplementedError, InvalidArgumentError):
            raise
        except (RuntimeError, IndexError, ValueError) as error:
            raise InvalidArgumentError(str(error)) from error

    return call


def passing(function: Callable[..., Any], **parameters: str) -> Spelled:
    """`function` with TensorFlow's names for its parameters, each with its kind, and none of minitorch's options."""

    @functools.wraps(function, ("__name__", "__doc__"), ())
    def call(*args: Any) -> Any:
        return function(*args)

    if "Args:" in (text := call.__doc__ or ""):  # past its summary, such a docstring uses minitorch's names
        call.__doc__ = text.partition("\n\n")[0]
    listed = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in parameters]
    vars(call)["__signature__"] = inspect.Signature(listed)
    return spelled(call, *parameters.values())


unary = functools.partial(passing, x="Data")
binary = functools.partial(passing, x="Same", y="Same")
