"""What the transform classes share."""

from __future__ import annotations

import enum
from typing import ClassVar

import minitorch


class Described:
    """Prints as `Name(setting=value, ...)`, for the attributes named in `_shown`."""

    _shown: ClassVar[tuple[str, ...]] = ()

    def _settings(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self._shown}

    def __repr__(self) -> str:
        parts = [
            f"{name}={value.value if isinstance(value, enum.Enum) else value}"
            for name, value in self._settings().items()
        ]
        return f"{type(self).__name__}({', '.join(parts)})"


def uniform(low: float = 0.0, high: float = 1.0) -> float:
    """One float32 from minitorch's random stream, so that `manual_seed` fixes every augmentation."""
    return float(minitorch.empty(1).uniform_(low, high))
