"""The private functions of PyTorch that libraries really call. Only the alias has them, under PyTorch's names."""

from __future__ import annotations

import datetime
import functools
import typing
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .._tensor import Tensor
from ..backend import devices, dtypes, formats
from ..nn.modules import state
from ..ops.creation.factories import empty
from ..ops.elementwise.convert import destination


def no(*args: object, **kwargs: object) -> bool:
    """The answer to a question about a compiler, an exporter or a launcher, none of which ever runs here."""
    return False


def nothing(*args: object, **kwargs: object) -> None:
    """A notice to PyTorch's compiler or its telemetry, which nothing here would read."""


def unmarked(target: object = None, *args: object, **options: object) -> object:
    """A decorator, with or without parentheses, that marks a function for PyTorch's compilers."""
    return unmarked if target is None else target


class Placement:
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


_PLACEMENTS: dict[str, object] = {name: type(name, (Placement,), {}) for name in ("Partial", "Replicate", "Shard")}
_FOR_EACH = "abs add addcdiv addcmul clamp_max clamp_min div exp lerp mul neg pow reciprocal sign sqrt sub"

# For each module, by its real path below `minitorch`, the names that it gains.
WORKING: dict[str, dict[str, object]] = {
    "": {
        "_assert": functools.partial(check_with, AssertionError),
        **dict.fromkeys(["_assert_async", "_check", "_check_tensor_all"], functools.partial(check_with, RuntimeError)),
        **dict.fromkeys(["_check_with", "_check_tensor_all_with"], check_with),
        **{f"_foreach_{name}{end}": for_each(name + end) for name in _FOR_EACH.split() for end in ("", "_")},
        **{f"_foreach_{name}": for_each(name) for name in ("copy_", "maximum", "minimum", "norm", "zero_")},
        "_foreach_maximum_": for_each("clamp_min_"),
        "_foreach_minimum_": for_each("clamp_max_"),
        "legacy_contiguous_format": formats.contiguous_format,
    },
    "_C": {"_get_tracing_state": nothing, "_log_api_usage_once": nothing},
    "_C._nn": {"_parse_to": parse_to},
    "compat.compiler": {"mark_static_address": nothing},
    "distributed": {"is_torchelastic_launched": no},
    "distributed.constants": {"default_pg_timeout": datetime.timedelta(minutes=30)},
    "distributed.tensor": _PLACEMENTS,
    "distributed.tensor.placement_types": _PLACEMENTS,
    "distributions.utils": {"_standard_normal": standard_normal},
    "fx": {"wrap": unmarked},
    "jit": {"interface": unmarked, "script_if_tracing": unmarked},
    "jit.annotations": {name: getattr(typing, name) for name in ("Dict", "List", "Optional", "Tuple")},
    "nn.modules.module": {"_EXTRA_STATE_KEY_SUFFIX": state.EXTRA, "_IncompatibleKeys": state.IncompatibleKeys},
    "ops": {"load_library": load_library},
    "profiler": {"kineto_available": no},
    "types": {"Number": int | float | bool},
}
