"""What the transform classes share."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import ClassVar, TypeAlias

import minitorch
from minitorch.nn import Module

Span: TypeAlias = float | Sequence[float]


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


class Sometimes(Described, Module):
    """A transform that acts with probability `p`."""

    _shown: ClassVar[tuple[str, ...]] = ("p",)

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        if not 0 <= p <= 1:
            raise ValueError(f"p is a probability, between 0 and 1, but got {p}.")
        self.p = p

    def _acts(self) -> bool:
        return uniform() < self.p


def uniform(low: float = 0.0, high: float = 1.0) -> float:
    """One float32 from minitorch's random stream, so that `manual_seed` fixes every augmentation."""
    return float(minitorch.empty(1).uniform_(low, high))


def up_to(largest: int) -> int:
    """One integer from 0 to `largest`, both included."""
    return int(minitorch.randint(largest + 1, (1,)))


def check_span(span: Sequence[float], name: str, least: float = -math.inf, most: float = math.inf) -> None:
    """Refuse anything but (low, high) within the limits."""
    if not isinstance(span, Sequence):
        raise TypeError(f"{name} must be a pair (low, high), but got {span!r}.")
    if len(span) != 2 or not least <= span[0] <= span[1] <= most:
        raise ValueError(f"{name} must be a pair with {least} <= low <= high <= {most}, but got {span!r}.")
