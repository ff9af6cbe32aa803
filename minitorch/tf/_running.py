"""Sessions, control flow and printing. Everything runs at once, so these only call and report."""

from __future__ import annotations

import builtins
import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn, Self, TextIO

import numpy as np

import minitorch as mt

from ..backend.nests import map_leaves
from . import _arranging, ragged
from ._convert import published, to_native
from ._structures import RaggedTensor, SparseTensor, SparseTensorValue
from ._tensor import Tensor
from .errors import InvalidArgumentError

__all__ = [
    "InteractiveSession", "Session", "cond", "device", "executing_eagerly", "function", "global_variables_initializer",
    "initialize_all_variables", "map_fn", "name_scope", "placeholder", "print", "while_loop",
]  # fmt: skip


class Session:
    """Early TensorFlow's way to get values. Here they were computed when their operations were called."""

    def run(self, fetches: Any, feed_dict: object = None) -> Any:
        """The NumPy values of a tensor of any kind, or of lists, tuples and dicts of them."""
        if feed_dict:
            placeholder()
        return map_leaves(_fetched, published(fetches))

    def close(self) -> None:
        """A session holds nothing, so there is nothing to free."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _fetched(item: Any) -> Any:
    if isinstance(item, SparseTensor):
        return SparseTensorValue(item.indices.numpy(), item.values.numpy(), item.dense_shape.numpy())
    if item is not None and not isinstance(item, Tensor | RaggedTensor):
        raise TypeError(f"run() fetches tensors, but got {type(item).__name__}. Use tf.constant.")
    return None if item is None else item.numpy()


def placeholder(*args: object, **kwargs: object) -> NoReturn:
    """There is no graph to feed."""
    raise NotImplementedError("There is no graph to feed. Write a Python function, and pass it the values.")


def global_variables_initializer() -> None:
    """Nothing to run: a variable has its value from the start."""


def executing_eagerly() -> bool:
    """Whether operations run when they are called, which they always do."""
    return True


def function(
    func: Callable[..., Any] | None = None, *, jit_compile: object = None, reduce_retracing: object = None
) -> Any:
    """The function itself. It is not traced, so its Python runs on every call. The options are hints for speed."""
    return function if func is None else func


@contextlib.contextmanager
def device(device_name: str) -> Iterator[None]:
    """A block in which new tensors are made on a device such as "/CPU:0" or "GPU:1"."""
    kind, _, index = device_name.lower().rpartition("/")[2].removeprefix("device:").partition(":")
    before = mt.get_default_device()
    mt.set_default_device(f"cuda:{index or 0}" if kind == "gpu" else kind)
    try:
        yield
    finally:
        mt.set_default_device(before)


@contextlib.contextmanager
def name_scope(name: str) -> Iterator[str]:
    """A block that would group the nodes of a graph. There is none, so it only gives its name."""
    yield f"{name}/"


def cond(pred: Any, true_fn: Callable[[], Any], false_fn: Callable[[], Any], name: str | None = None) -> Any:
    """The result of one function or the other."""
    return true_fn() if pred else false_fn()


def while_loop(
    cond: Callable[..., Any], body: Callable[..., Any], loop_vars: Sequence[Any], name: str | None = None
) -> Any:
    """Replace `loop_vars` by `body(*loop_vars)` for as long as `cond(*loop_vars)` holds."""
    while cond(*loop_vars):
        result = body(*loop_vars)
        loop_vars = result if isinstance(result, list | tuple) else [result]
    return loop_vars


def map_fn(
    fn: Callable[[Any], Any], elems: Any, dtype: Any = None, *, fn_output_signature: Any = None, name: str | None = None
) -> Any:
    """`fn` of each row, stacked. The result is ragged if `elems` is and `fn` gives more than single values.

    `fn_output_signature`, which was called `dtype`, is the dtype that `fn` must give.
    """
    results = [fn(row) for row in (zip(*elems) if isinstance(elems, tuple) else published(to_native(elems)))]
    is_ragged = isinstance(elems, RaggedTensor) and any(to_native(result).ndim for result in results)
    stacked = ragged.stack(results) if is_ragged else _arranging.stack(results)
    if (stated := fn_output_signature or dtype) is not None and stacked.dtype != stated:
        raise InvalidArgumentError(f"map_fn() was told to expect {stated!r}, but fn gives {stacked.dtype!r}.")
    return stacked


def print(
    *inputs: Any, output_stream: TextIO | None = None, summarize: int = 3, sep: str = " ", end: str = "\n"
) -> None:
    """Print the bare values, to standard error unless told otherwise. Long axes show `summarize` at each end."""
    builtins.print(*(_bare(item, summarize) for item in inputs), sep=sep, end=end, file=output_stream or sys.stderr)


def _bare(item: Any, edge: int) -> str:
    if isinstance(item, list | tuple):
        inner = ", ".join(_bare(part, edge) for part in item)
        return f"[{inner}]" if isinstance(item, list) else f"({inner})"
    if isinstance(item, RaggedTensor):
        return str(item.to_list())
    if not isinstance(item, Tensor) or (not item.ndim and item.dtype == mt.string):
        return str(item.item() if isinstance(item, Tensor) else item)
    digits = 17 if item.dtype == mt.float64 else 9

    def word(value: Any) -> str:
        if isinstance(value, np.floating):  # as few digits as read back to the same number, or else all
            return f"{value:.6g}" if type(value)(f"{value:.6g}") == value else f"{value:.{digits}g}"
        return (
            json.dumps(value) if isinstance(value, str) else str(int(value) if isinstance(value, np.bool_) else value)
        )

    return np.array2string(
        np.asarray(item), sys.maxsize, threshold=sys.maxsize if edge < 0 else 0, edgeitems=edge, formatter={"all": word}
    )


InteractiveSession = Session
initialize_all_variables = global_variables_initializer
