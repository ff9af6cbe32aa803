"""Reading and showing the settings of a layer, and fitting them to its input."""

from __future__ import annotations

from collections.abc import Iterable

from minitorch._tensor import Tensor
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


def _past_channels(input: Tensor, margins: tuple[int, ...]) -> tuple[int, ...]:
    """A 1-d layer's margins as `pad` takes them. In (batch, None, channels), the length is not the last dimension."""
    has_channels_last = input.is_nested and input.shape[-2] is None and input.shape[-1] is not None
    return (0, 0, *margins) if has_channels_last and len(margins) == 2 else margins


def _channels(input: Tensor, dim: int = 1) -> int:
    """The size of dimension `dim`, where the channels are, unless the input is (batch, None, channels)."""
    return input.shape[-1] if input.shape[dim] is None else input.shape[dim]
