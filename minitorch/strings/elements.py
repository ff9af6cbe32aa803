"""Getting at the Python strings in a tensor, and making a tensor of the results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Concatenate, ParamSpec, Protocol, TypeAlias, cast, overload

import numpy as np

from .._tensor import Tensor
from ..backend import dtypes
from ..backend.arrays import Array
from ..core.basics import constant
from ..core.mode import read
from ..kernels.segments.repeats import representatives
from ..kernels.segments.runs import rows_at
from ..ragged import RaggedTensor
from ..ragged.nested_lists import convert
from ..ragged.state import AnyTensor, UsuallyDense, layers, ragged

P = ParamSpec("P")

Text: TypeAlias = Tensor | RaggedTensor | str | Sequence[Any]
"""A tensor of strings, or a string or nested lists to make one from."""

WHITESPACE = " \t\n\r\v\f"  # ASCII's alone, as in TensorFlow
_WORTH_COMPARING = 2000  # strings


class KeepsShape(Protocol[P]):
    """A function whose result is ragged if its input is."""

    @overload
    def __call__(self, input: RaggedTensor, *args: P.args, **kwargs: P.kwargs) -> RaggedTensor: ...
    @overload
    def __call__(self, input: Tensor | str, *args: P.args, **kwargs: P.kwargs) -> Tensor: ...
    @overload
    def __call__(self, input: Sequence[Any], *args: P.args, **kwargs: P.kwargs) -> UsuallyDense: ...


def keeps_shape(function: Callable[Concatenate[Text, P], AnyTensor]) -> KeepsShape[P]:
    """Tell a type checker that `function` gives back the kind of tensor that it is given."""
    return cast("KeepsShape[P]", function)


def as_text(input: Text, function: str) -> AnyTensor:
    """`input` as a tensor, which must hold strings."""
    text = convert(input)
    if text.dtype is not dtypes.string and text.numel():
        raise TypeError(f"strings.{function}() needs strings, but got {text.dtype}.")
    return text.to(dtypes.string)


def array_of(tensor: Tensor) -> Array:
    """The elements, for Python's own string methods to work on."""
    return read(tensor, "A string operation")


def vector(items: Iterable[object], count: int = -1, dtype: type = object) -> Tensor:
    return constant(np.fromiter(items, dtype, count))


def each(input: Text, name: str, function: Callable[[list[str]], Tensor]) -> AnyTensor:
    """Apply a function from a list of strings to a vector of as many results, and keep the shape."""
    partitions, flat = layers(as_text(input, name))
    results = once_each(function, array_of(flat))
    return ragged(partitions, results) if partitions else results


def once_each(function: Callable[..., Tensor], *arrays: Array) -> Tensor:
    """As `each`, with a list for each of several arrays of one shape. Repeats are computed only once.

    Text repeats its words, and `split` makes equal words one object. An array holds its objects' addresses, so
    those tell which elements are the same without reading a character.
    """
    columns = [np.ascontiguousarray(array).ravel() for array in arrays]
    if len(columns[0]) >= _WORTH_COMPARING:
        addresses = (np.frombuffer(column.data, np.uintp).astype(np.uint64, copy=False) for column in columns)
        chosen, inverse = representatives(*addresses)
        results = rows_at(array_of(function(*(column[chosen].tolist() for column in columns))), inverse)
    else:
        results = array_of(function(*(column.tolist() for column in columns)))
    return constant(results.reshape(arrays[0].shape))


def require_str(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a str, but got {type(value).__name__}.")


def require_choice(value: str, name: str, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, but got {value!r}.")
