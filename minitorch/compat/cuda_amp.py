"""`cuda.amp`, the older spelling of `amp`, which takes no device."""

from __future__ import annotations

from typing import Any

from ..backend import dtypes
from ..backend.namespaces import publish
from . import amp

__all__ = ["GradScaler", "autocast"]


class autocast(amp.autocast):
    """`amp.autocast("cuda", ...)`."""

    def __init__(self, enabled: bool = True, dtype: dtypes.dtype = dtypes.float16, cache_enabled: bool = True) -> None:
        super().__init__("cuda", dtype, enabled, cache_enabled)


class GradScaler(amp.GradScaler):
    """`amp.GradScaler("cuda", ...)`."""

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__("cuda", *args, **named)


publish(__name__)
