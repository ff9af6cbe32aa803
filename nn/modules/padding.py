"""Layers that add margins. `padding` is one number, or (left, right, top, bottom, front, back) as far as needed."""

from __future__ import annotations

from typing import ClassVar

from minitorch._tensor import Tensor
from minitorch.ops.checks import Sizes

from .. import functional as F
from .module import Module
from .utils import _past_channels, _repeated, _settings

__all__ = [
    "CircularPad1d", "CircularPad2d", "CircularPad3d", "ConstantPad1d", "ConstantPad2d", "ConstantPad3d",
    "ReflectionPad1d", "ReflectionPad2d", "ReflectionPad3d", "ReplicationPad1d", "ReplicationPad2d", "ReplicationPad3d",
    "ZeroPad1d", "ZeroPad2d", "ZeroPad3d",
]  # fmt: skip


class _PadNd(Module):
    _dims: ClassVar[int]
    _mode: ClassVar[str] = "constant"

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = _repeated(padding, 2 * self._dims)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, _past_channels(input, self.padding), self._mode)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, _past_channels(input, self.padding), self._mode, self.value)

    def extra_repr(self) -> str:
        return _settings(self, "padding", "value")


class _ZeroPadNd(_PadNd):
    value = 0.0


class ConstantPad1d(_ConstantPadNd):
    """Pad the (length) with `value`."""

    _dims = 1


class ConstantPad2d(_ConstantPadNd):
    """Pad the (height, width) with `value`."""

    _dims = 2


class ConstantPad3d(_ConstantPadNd):
    """Pad the (depth, height, width) with `value`."""

    _dims = 3


class ZeroPad1d(_ZeroPadNd):
    """Pad the (length) with zeros."""

    _dims = 1


class ZeroPad2d(_ZeroPadNd):
    """Pad the (height, width) with zeros."""

    _dims = 2


class ZeroPad3d(_ZeroPadNd):
    """Pad the (depth, height, width) with zeros."""

    _dims = 3


class ReflectionPad1d(_PadNd):
    """Pad the (length) with a mirror image, in which the edge is not repeated."""

    _dims, _mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    """Pad the (height, width) with a mirror image, in which the edge is not repeated."""

    _dims, _mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    """Pad the (depth, height, width) with a mirror image, in which the edge is not repeated."""

    _dims, _mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    """Pad the (length) with copies of the edge."""

    _dims, _mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    """Pad the (height, width) with copies of the edge."""

    _dims, _mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    """Pad the (depth, height, width) with copies of the edge."""

    _dims, _mode = 3, "replicate"


class CircularPad1d(_PadNd):
    """Pad the (length) with the opposite side."""

    _dims, _mode = 1, "circular"


class CircularPad2d(_PadNd):
    """Pad the (height, width) with the opposite side."""

    _dims, _mode = 2, "circular"


class CircularPad3d(_PadNd):
    """Pad the (depth, height, width) with the opposite side."""

    _dims, _mode = 3, "circular"
