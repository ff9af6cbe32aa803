"""The mistakes that the core can meet, each with its remedy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from .arrays import Array, Shape
from .devices import device, device_of, on_host
from .gpu_memory import OutOfMemoryError
from .spelling import qualified

if TYPE_CHECKING:
    from ..core.state import Version

P = ParamSpec("P")
R = TypeVar("R")


def require_broadcastable(operation: str, shapes: Sequence[Shape]) -> None:
    for back in range(1, max(map(len, shapes), default=0) + 1):
        sizes = [shape[-back] for shape in shapes if len(shape) >= back and shape[-back] != 1]
        if len(set(sizes)) > 1:
            raise RuntimeError(
                f"{operation} cannot broadcast shapes {' and '.join(map(str, shapes))}: at dimension "
                f"{-back} their sizes are {' and '.join(map(str, sizes))}. Counting from the last "
                "dimension, sizes must match or be 1."
            ) from None


def require_writable(array: Array) -> None:
    if not array.flags.c_contiguous and any(size > 1 and not step for size, step in zip(array.shape, array.strides)):
        raise RuntimeError(
            "Cannot write into a tensor whose elements share one memory location, as those of an expand() "
            "do. Write into a .clone() of it."
        )
    if on_host(array) and not array.flags.writeable:
        raise RuntimeError("Cannot write into a tensor made from a read-only array. Write into a .clone() of it.")


def require_alike(demand: str, expected: Array, found: Array) -> None:
    wanted, given = ((x.shape, str(x.dtype), str(device_of(x))) for x in (expected, found))
    if wanted != given:
        raise RuntimeError(f"{demand} {wanted}, but got {given}.")


def device_error(operation: str, place: device, other: device) -> RuntimeError:
    return RuntimeError(
        f"{operation} needs all tensors on the same device, but found {place} and {other}. "
        f"Move one with .to(), and models too: model.to('{place}')."
    )


def changed_error(name: str, what: str, version: Version) -> RuntimeError:
    count, line = version.writer
    culprit = f"It was changed at {line}" if count == version.count else "autograd.detect_anomaly() finds the line."
    return RuntimeError(
        f"{name} needs {what} to compute the gradient, but that tensor has been modified by an inplace "
        "operation since. Write `y = y + 1` for `y += 1` or `y.add_(1)`, or change a .clone() instead. "
        f"If it is a parameter, call backward() before optimizer.step(). {culprit}"
    )


def released_error(name: str) -> RuntimeError:
    return RuntimeError(
        f"Cannot go backward through the graph a second time: {name} freed its saved tensors in the "
        "first pass. If a tensor is carried over from the previous step, .detach() it. To differentiate one "
        "graph twice, pass retain_graph=True the first time."
    )


def memory_error(operation: str, error: MemoryError) -> OutOfMemoryError:
    """NumPy's or Numba's `error` as one that is also a RuntimeError, which is what PyTorch raises."""
    if isinstance(error, OutOfMemoryError):
        return error
    finding = f" {str(error).rstrip('.')}." if str(error) else ""
    return OutOfMemoryError(  # libraries that retry with a smaller batch look for the words in brackets
        f"{operation} ran out of memory (DefaultCPUAllocator: can't allocate memory).{finding} "
        "Check the sizes, and for shapes that broadcast by mistake, such as (n, 1) with (n,). Or use a smaller batch."
    )


def allocating(operation: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A decorator that gives `memory_error` to a function which makes arrays outside any primitive."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def explained(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                return function(*args, **kwargs)
            except MemoryError as error:
                raise memory_error(operation, error) from None

        return explained

    return decorate


def remedy_for(value: object, otherwise: str = "") -> str:
    """What to do about a `value` that is no dense tensor. A ragged one has advice of its own."""
    return getattr(value, "_remedy", otherwise) or otherwise


def how_to_convert(value: object) -> str:
    """How to get a tensor from a `value` that was given in place of one."""
    if isinstance(value, tuple) and value and hasattr(value[0], "grad_fn"):
        return " Unpack the tuple, as in `output, _ = lstm(x)` or `values, indices = x.max(1)`."
    return "" if value is None else remedy_for(value, f" Convert it with {qualified('tensor')}(...).")


def channels_last_hint(shape: Sequence[int], channels: int, axis: int) -> str:
    """The remedy if the `channels` that belong at `axis` are in the last dimension instead, and otherwise nothing."""
    if shape[-1] != channels or axis >= len(shape) - 1:
        return ""
    order = (*range(axis), len(shape) - 1, *range(axis, len(shape) - 1))
    return f"The channels seem to be last. Move them with .permute{order}, as view() would scramble the values."
