"""Layers that shrink an image by summarising its windows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from minitorch._tensor import Tensor
from minitorch.ops.checks import Sizes

from .. import functional as F
from .module import Module
from .utils import _repeated, _settings, _single

__all__ = [
    "AdaptiveAvgPool1d", "AdaptiveAvgPool2d", "AdaptiveAvgPool3d", "AdaptiveMaxPool1d", "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d", "AvgPool1d", "AvgPool2d", "AvgPool3d", "FractionalMaxPool2d", "FractionalMaxPool3d",
    "LPPool1d", "LPPool2d", "LPPool3d", "MaxPool1d", "MaxPool2d", "MaxPool3d", "MaxUnpool1d", "MaxUnpool2d",
    "MaxUnpool3d",
]  # fmt: skip


class _MaxPoolNd(Module):
    _dims: ClassVar[int]

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = kernel_size if stride is None else stride
        self.padding = padding
        self.dilation = dilation
        self.return_indices = return_indices
        self.ceil_mode = ceil_mode

    def forward(self, input: Tensor) -> Any:
        pool = (F.max_pool1d, F.max_pool2d, F.max_pool3d)[self._dims - 1]
        return pool(
            input, self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode, self.return_indices
        )

    def extra_repr(self) -> str:
        return _settings(self, "kernel_size", "stride", "padding", "dilation", "ceil_mode")


class MaxPool1d(_MaxPoolNd):
    """The maximum of each window over (length)."""

    _dims = 1


class MaxPool2d(_MaxPoolNd):
    """The maximum of each window over (height, width).

    With `x` the padded input:

        out[n, c, i, j] = max over u, v of x[n, c, i * stride + u * dilation, j * stride + v * dilation]

    Args:
        kernel_size: The size of a window. This and the next three are one integer, or a pair (height, width).
        stride: How far the window moves at each step. By default `kernel_size`.
        padding: How much -inf is added at each edge.
        dilation: The distance between the pixels of a window.
        return_indices: Whether to return also where each maximum was, as `row * W + column`.
        ceil_mode: Whether to keep a last window that hangs over the edge, which rounds H_out and W_out up.

    Shape:
        (N, C, H, W) -> (N, C, H_out, W_out), where N may be left out
        H_out = (H + 2 * padding - dilation * (kernel_size - 1) - 1) // stride + 1, and W_out likewise

    Example:
        >>> nn.MaxPool2d(2)(torch.tensor([[[1.0, 2.0, 8.0, 3.0], [4.0, 0.0, 5.0, 6.0]]]))
        tensor([[[4., 8.]]])
    """

    _dims = 2


class MaxPool3d(_MaxPoolNd):
    """The maximum of each window over (depth, height, width)."""

    _dims = 3


class _FractionalMaxPoolNd(Module):
    _dims: ClassVar[int]
    _random_samples: Tensor | None

    def __init__(
        self,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"Pass either output_size or output_ratio, but got {output_size} and {output_ratio}.")
        ratios = [output_ratio] if isinstance(output_ratio, int | float) else output_ratio or ()
        if not all(0 < ratio < 1 for ratio in ratios):
            raise ValueError(f"output_ratio must lie between 0 and 1, but got {output_ratio}.")
        self.kernel_size = _repeated(kernel_size, self._dims)
        self.output_size = output_size
        self.output_ratio = output_ratio
        self.return_indices = return_indices
        self.register_buffer("_random_samples", _random_samples)

    def forward(self, input: Tensor) -> Any:
        pool = F.fractional_max_pool2d if self._dims == 2 else F.fractional_max_pool3d
        return pool(
            input, self.kernel_size, self.output_size, self.output_ratio, self.return_indices, self._random_samples
        )


class FractionalMaxPool2d(_FractionalMaxPoolNd):
    """The maxima of randomly spaced windows over (height, width), which shrink it by any ratio."""

    _dims = 2


class FractionalMaxPool3d(_FractionalMaxPoolNd):
    """The maxima of randomly spaced windows over (depth, height, width), which shrink it by any ratio."""

    _dims = 3


class _MaxUnpoolNd(Module):
    _dims: ClassVar[int]

    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        super().__init__()
        self.kernel_size = _repeated(kernel_size, self._dims)
        self.stride = self.kernel_size if stride is None else _repeated(stride, self._dims)
        self.padding = _repeated(padding, self._dims)

    def forward(self, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        unpool = (F.max_unpool1d, F.max_unpool2d, F.max_unpool3d)[self._dims - 1]
        return unpool(input, indices, self.kernel_size, self.stride, self.padding, output_size)

    def extra_repr(self) -> str:
        return _settings(self, "kernel_size", "stride", "padding")


class MaxUnpool1d(_MaxUnpoolNd):
    """Zeros, with each result of `MaxPool1d` back where it was found."""

    _dims = 1


class MaxUnpool2d(_MaxUnpoolNd):
    """Zeros, with each result of `MaxPool2d` back where it was found."""

    _dims = 2


class MaxUnpool3d(_MaxUnpoolNd):
    """Zeros, with each result of `MaxPool3d` back where it was found."""

    _dims = 3


class _AvgPoolNd(Module):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = kernel_size if stride is None else stride
        self.padding = padding
        self.ceil_mode = ceil_mode
        self.count_include_pad = count_include_pad
        self.divisor_override = divisor_override

    def _options(self) -> tuple[Sizes, Sizes, Sizes, bool, bool]:
        return self.kernel_size, self.stride, self.padding, self.ceil_mode, self.count_include_pad

    def extra_repr(self) -> str:
        return _settings(self, "kernel_size", "stride", "padding")


class AvgPool1d(_AvgPoolNd):
    """The mean of each window along the last dimension."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        stride = None if stride is None else _single(stride)
        super().__init__(_single(kernel_size), stride, _single(padding), ceil_mode, count_include_pad)

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool1d(input, *self._options())


class AvgPool2d(_AvgPoolNd):
    """The mean of each window over the last 2 dimensions."""

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool2d(input, *self._options(), self.divisor_override)


class AvgPool3d(_AvgPoolNd):
    """The mean of each window over the last 3 dimensions."""

    def forward(self, input: Tensor) -> Tensor:
        return F.avg_pool3d(input, *self._options(), self.divisor_override)


class _LPPoolNd(Module):
    _dims: ClassVar[int]

    def __init__(
        self, norm_type: float, kernel_size: Sizes, stride: Sizes | None = None, ceil_mode: bool = False
    ) -> None:
        super().__init__()
        self.norm_type = norm_type
        self.kernel_size = kernel_size
        self.stride = stride
        self.ceil_mode = ceil_mode

    def forward(self, input: Tensor) -> Tensor:
        pool = (F.lp_pool1d, F.lp_pool2d, F.lp_pool3d)[self._dims - 1]
        return pool(input, float(self.norm_type), self.kernel_size, self.stride, self.ceil_mode)

    def extra_repr(self) -> str:
        return _settings(self, "norm_type", "kernel_size", "stride", "ceil_mode")


class LPPool1d(_LPPoolNd):
    """`(Σ xᵖ) ** (1 / p)` for each window over (length)."""

    _dims = 1


class LPPool2d(_LPPoolNd):
    """`(Σ xᵖ) ** (1 / p)` for each window over (height, width)."""

    _dims = 2


class LPPool3d(_LPPoolNd):
    """`(Σ xᵖ) ** (1 / p)` for each window over (depth, height, width)."""

    _dims = 3


class _AdaptiveMaxPoolNd(Module):
    _dims: ClassVar[int]

    def __init__(self, output_size: int | Sequence[int | None], return_indices: bool = False) -> None:
        super().__init__()
        self.output_size = output_size
        self.return_indices = return_indices

    def forward(self, input: Tensor) -> Any:
        pool = (F.adaptive_max_pool1d, F.adaptive_max_pool2d, F.adaptive_max_pool3d)[self._dims - 1]
        return pool(input, self.output_size, self.return_indices)

    def extra_repr(self) -> str:
        return _settings(self, "output_size")


class AdaptiveMaxPool1d(_AdaptiveMaxPoolNd):
    """Max pooling to a fixed (length), whatever the input's."""

    _dims = 1


class AdaptiveMaxPool2d(_AdaptiveMaxPoolNd):
    """Max pooling to a fixed (height, width), whatever the input's."""

    _dims = 2


class AdaptiveMaxPool3d(_AdaptiveMaxPoolNd):
    """Max pooling to a fixed (depth, height, width), whatever the input's."""

    _dims = 3


class _AdaptiveAvgPoolNd(Module):
    _dims: ClassVar[int]

    def __init__(self, output_size: int | Sequence[int | None]) -> None:
        super().__init__()
        self.output_size = output_size

    def forward(self, input: Tensor) -> Tensor:
        pool = (F.adaptive_avg_pool1d, F.adaptive_avg_pool2d, F.adaptive_avg_pool3d)[self._dims - 1]
        return pool(input, self.output_size)

    def extra_repr(self) -> str:
        return _settings(self, "output_size")


class AdaptiveAvgPool1d(_AdaptiveAvgPoolNd):
    """Average pooling to a fixed (length), whatever the input's."""

    _dims = 1


class AdaptiveAvgPool2d(_AdaptiveAvgPoolNd):
    """Average pooling to a fixed (height, width), whatever the input's."""

    _dims = 2


class AdaptiveAvgPool3d(_AdaptiveAvgPoolNd):
    """Average pooling to a fixed (depth, height, width), whatever the input's."""

    _dims = 3
