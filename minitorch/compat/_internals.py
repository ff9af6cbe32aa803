"""The private functions of PyTorch that libraries really call. Only the alias has them, under PyTorch's names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .._tensor import Tensor
from ..backend import devices, dtypes, formats
from ..ops.creation.factories import empty
from ..ops.elementwise.convert import destination


def no(*args: object, **kwargs: object) -> bool:
    """The answer to a question about a compiler, an exporter or a launcher, none of which ever runs here."""
    return False


def nothing(*args: object, **kwargs: object) -> None:
    """A notice to one of them."""


def unmarked(target: object = None, *args: object, **options: object) -> object:
    """A decorator, with or without parentheses, whose mark only they would read."""
    return unmarked if target is None else target


class Description:
    """How a tensor would be spread over devices. Only placeholders take one."""

    def __init__(self, *args: object, **kwargs: object) -> None: ...


def load_library(path: str) -> NoReturn:
    raise OSError(f"minitorch cannot load {path}, or any other library that is compiled against PyTorch.")


def parse_to(
    *targets: object,
    device: devices.DeviceLike | None = None,
    dtype: dtypes.dtype | None = None,
    non_blocking: bool = False,
    memory_format: formats.memory_format | None = None,
) -> tuple[object, ...]:
    """The four settings that the arguments of a `.to()` come to."""
    return *destination(targets, device, dtype), non_blocking or any(each is True for each in targets), memory_format


def check_with(error: type[Exception], cond: object, message: str | Callable[[], str] | None = None) -> None:
    """Raise `error` unless `cond` holds, in every element if it is a tensor."""
    if not (cond.all() if isinstance(cond, Tensor) else cond):
        raise error(message() if callable(message) else message or "A condition that a library checks is false.")


def for_each(method: str) -> Callable[..., Sequence[Tensor]]:
    """A method of tensors for a list of them. An argument is either a list, with an item for each, or shared."""

    def apply(tensors: Sequence[Tensor], *args: Any, **options: Any) -> Sequence[Tensor]:
        columns = [arg if isinstance(arg, list | tuple) else [arg] * len(tensors) for arg in args]
        return tuple(getattr(tensor, method)(*own, **options) for tensor, *own in zip(tensors, *columns, strict=True))

    return apply


def standard_normal(shape: Sequence[int], dtype: dtypes.dtype, device: devices.DeviceLike) -> Tensor:
    return empty(shape, dtype=dtype, device=device).normal_()
