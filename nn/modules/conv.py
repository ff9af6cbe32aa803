"""Convolutional layers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.backend.arrays import Shape
from minitorch.ops.checks import Sizes
from minitorch.ops.creation.factories import empty

from .. import functional as F
from .. import init
from ..functional.convolution import margins_for, transposed_lengths
from ..parameter import Parameter
from .module import Module
from .utils import _past_channels, _repeated

__all__ = ["Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d"]


class _ConvNd(Module):
    """The filters and settings of a convolution over `_dims` dimensions, or of its transpose."""

    _dims: ClassVar[int]
    _padding_modes: ClassVar[tuple[str, ...]] = ("zeros", "reflect", "replicate", "circular")
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.kernel_size = _repeated(kernel_size, self._dims)
        self.stride = _repeated(stride, self._dims)
        self.padding: Shape | str = padding if isinstance(padding, str) else _repeated(padding, self._dims)
        self.dilation = _repeated(dilation, self._dims)
        self.output_padding = (0,) * self._dims
        self.groups = groups
        self.padding_mode = padding_mode
        self._check_settings()
        channels = (in_channels, out_channels // groups) if self.transposed else (out_channels, in_channels // groups)
        self.weight = Parameter(empty(*channels, *self.kernel_size, device=device, dtype=dtype))
        self.bias: Parameter | None
        self.register_parameter("bias", Parameter(empty(out_channels, device=device, dtype=dtype)) if bias else None)
        self.reset_parameters()

    def _check_settings(self) -> None:
        if self.groups < 1 or self.in_channels % self.groups or self.out_channels % self.groups:
            raise ValueError(
                f"groups must be positive and divide both in_channels={self.in_channels} and "
                f"out_channels={self.out_channels}, but got {self.groups}."
            )
        if self.padding_mode not in self._padding_modes:
            raise ValueError(f"padding_mode must be one of {self._padding_modes}, but got {self.padding_mode!r}.")
        if isinstance(self.padding, str) and self.padding not in ("same", "valid"):
            raise ValueError(f"padding must be 'same', 'valid' or integers, but got {self.padding!r}.")
        if self.padding == "same" and max(self.stride) > 1:
            raise ValueError(f"padding='same' needs a stride of 1, but got {self.stride}. Give it as a number.")

    def reset_parameters(self) -> None:
        """Draw the weight and the bias uniformly from ±1 / sqrt(n), where `weight[0]` has n elements."""
        count = math.prod(self.weight.shape[1:])
        if count:
            bound = 1 / math.sqrt(count)
            init.uniform_(self.weight, -bound, bound)
            if self.bias is not None:
                init.uniform_(self.bias, -bound, bound)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * self._dims, (1,) * self._dims
        defaults = {"padding": zeros, "dilation": ones, "output_padding": zeros, "groups": 1}
        parts = [f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}"]
        parts += [f"{name}={getattr(self, name)}" for name, usual in defaults.items() if getattr(self, name) != usual]
        if self.bias is None:
            parts.append("bias=False")
        if self.padding_mode != "zeros":
            parts.append(f"padding_mode={self.padding_mode}")
        return ", ".join(parts)


class _Convolution(_ConvNd):
    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """The layer's convolution with any weight, for subclasses that mask or scale theirs."""
        padding = self.padding
        if self.padding_mode != "zeros" and padding != "valid":
            margins = sum(reversed(margins_for(padding, self.kernel_size, self.stride, self.dilation)), ())
            input, padding = F.pad(input, _past_channels(input, margins), self.padding_mode), "valid"
        convolve = (F.conv1d, F.conv2d, F.conv3d)[self._dims - 1]
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)


class _ConvTransposeNd(_ConvNd):
    _padding_modes = ("zeros",)
    transposed = True
    padding: Shape

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, stride, padding, dilation, groups, bias, padding_mode, device, dtype
        )
        self.output_padding = _repeated(output_padding, self._dims)

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        """A stride maps several sizes to one, and `output_size` chooses among them on the way back."""
        extras = self.output_padding if output_size is None else self._padding_for(input, tuple(output_size))
        convolve = (F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)[self._dims - 1]
        return convolve(input, self.weight, self.bias, self.stride, self.padding, extras, self.groups, self.dilation)

    def _padding_for(self, input: Tensor, output_size: Shape) -> Shape:
        dims = self._dims
        if input.is_nested:
            raise TypeError("output_size cannot describe ragged rows. Set output_padding, or pad with .to_tensor().")
        if len(output_size) not in (dims, input.ndim):
            raise ValueError(f"output_size must have {dims} or {input.ndim} entries, but got {output_size}.")
        least = transposed_lengths(input.shape[-dims:], self.kernel_size, self.stride, self.dilation, self.padding)
        extras = tuple(asked - length for asked, length in zip(output_size[-dims:], least))
        if not all(0 <= extra < step for extra, step in zip(extras, self.stride)):
            most = tuple(length + step - 1 for length, step in zip(least, self.stride))
            raise ValueError(f"For this input, output_size can be from {least} to {most}, but got {output_size}.")
        return extras


class Conv1d(_Convolution):
    """Learned filters that slide over (batch, channels, length), or along ragged rows of (batch, None, channels)."""

    _dims = 1


class Conv2d(_Convolution):
    """Learned filters that slide over (batch, channels, height, width).

    With `x` the padded input, and one group:

        out[n, o, i, j] = bias[o] + sum over c, u, v of
            weight[o, c, u, v] * x[n, c, i * stride + u * dilation, j * stride + v * dilation]

    Args:
        in_channels: The channels of the input, C_in: 3 for a colour image.
        out_channels: The number of filters, C_out.
        kernel_size: The size of a filter. This and the next three are one integer, or a pair (height, width).
        stride: How far a filter moves at each step.
        padding: How much is added at each edge. Or "valid" for none, or "same" to keep H and W at a stride of 1.
        dilation: The distance between the pixels that a filter reads.
        groups: Splits C_in and C_out into this many groups. A filter reads only the channels of its own.
        bias: Whether to learn a number to add to each output channel.
        padding_mode: What the padding holds: "zeros", "reflect", "replicate" or "circular".
        device, dtype: Those of the parameters.

    Shape:
        (N, C_in, H, W) -> (N, C_out, H_out, W_out), where N may be left out
        H_out = (H + 2 * padding - dilation * (kernel_size - 1) - 1) // stride + 1, and W_out likewise
        `weight` is (C_out, C_in / groups, kernel height, kernel width), and `bias` (C_out,).

    Example:
        >>> layer = nn.Conv2d(3, 8, kernel_size=5)
        >>> tuple(layer(torch.zeros(2, 3, 28, 28)).shape)
        (2, 8, 24, 24)
    """

    _dims = 2


class Conv3d(_Convolution):
    """Learned filters that slide over (batch, channels, depth, height, width)."""

    _dims = 3


class ConvTranspose1d(_ConvTransposeNd):
    """The transpose of `Conv1d`, which enlarges its input by the stride."""

    _dims = 1


class ConvTranspose2d(_ConvTransposeNd):
    """The transpose of `Conv2d`, which enlarges its input by the stride."""

    _dims = 2


class ConvTranspose3d(_ConvTransposeNd):
    """The transpose of `Conv3d`, which enlarges its input by the stride."""

    _dims = 3
