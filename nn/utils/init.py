"""Making a layer without filling it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from minitorch.backend.devices import DeviceLike

from ..modules.module import Module

__all__ = ["skip_init"]

M = TypeVar("M", bound=Module)


def skip_init(module_cls: Callable[..., M], *args: Any, device: DeviceLike = "cpu", **kwargs: Any) -> M:
    """`module_cls(*args, **kwargs)` with unfilled parameters, and no numbers drawn. The class must take `device`."""
    return module_cls(*args, device="meta", **kwargs).to_empty(device=device)
