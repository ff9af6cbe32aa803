"""Reading and showing the settings of a layer."""

from __future__ import annotations

from collections.abc import Iterable

from minitorch.backend.arrays import Shape
from minitorch.ops.checks import Sizes

__all__: list[str] = []


def _repeated(value: Sizes, count: int) -> Shape:
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


def _single(value: Sizes) -> Shape:
    return _repeated(value, 1)


def _pair(value: Sizes) -> Shape:
    return _repeated(value, 2)


def _triple(value: Sizes) -> Shape:
    return _repeated(value, 3)


def _settings(layer: object, *names: str) -> str:
    """`name=value` for each of a layer's attributes, as its repr shows them."""
    return ", ".join(f"{name}={getattr(layer, name)}" for name in names)
