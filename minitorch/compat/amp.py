"""Mixed precision's interface. Every operation keeps the dtype of its inputs, so no loss needs scaling."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ..backend import dtypes
from ..backend.namespaces import publish

if TYPE_CHECKING:
    from ..optim import Optimizer

__all__ = ["GradScaler", "autocast", "get_autocast_dtype", "is_autocast_available", "is_autocast_enabled"]

Outputs = TypeVar("Outputs")


class autocast(contextlib.ContextDecorator):
    """A `with` block, or a decorator, that permits lower precision. minitorch makes no use of the permission."""

    def __init__(
        self,
        device_type: str,
        dtype: dtypes.dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if not isinstance(device_type, str):
            raise ValueError(f"device_type must be a string such as 'cuda', but got {device_type!r}. Use its .type.")

    def __enter__(self) -> autocast:
        return self

    def __exit__(self, *exception: object) -> None:
        return None


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """False, even inside `autocast`."""
    return False


def is_autocast_available(device_type: str) -> bool:
    """False: no device computes in a lower precision inside `autocast`."""
    return False


def get_autocast_dtype(device_type: str) -> dtypes.dtype:
    """The dtype that `autocast` would permit by default on that kind of device."""
    return dtypes.bfloat16 if device_type == "cpu" else dtypes.float16


class GradScaler:
    """A scaler whose scale is always 1, as PyTorch's is with `enabled=False`."""

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 65536.0,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        """The arguments only steer scaling."""

    def scale(self, outputs: Outputs) -> Outputs:
        """`outputs` as they are."""
        return outputs

    def unscale_(self, optimizer: Optimizer) -> None:
        """Nothing, since the gradients were never scaled."""

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> object:
        """`optimizer.step(...)`."""
        return optimizer.step(*args, **kwargs)

    def update(self, new_scale: float | None = None) -> None:
        """Nothing, since the scale stays 1."""

    def get_scale(self) -> float:
        """1.0."""
        return 1.0

    def is_enabled(self) -> bool:
        """False."""
        return False

    def state_dict(self) -> dict[str, object]:
        """An empty dict."""
        return {}

    def load_state_dict(self, state_dict: Mapping[str, object]) -> None:
        """Nothing, since a saved scale has no use here."""


publish(__name__)
