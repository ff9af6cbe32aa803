"""Convolution and im2col. Each primitive's vjps are others of these, so derivatives of every order use the kernels."""

from __future__ import annotations

from ...core.basics import expand
from ...core.primitive import Primitive, Trait
from ...kernels.conv import convolution as kernels
from ...kernels.conv.im2col import fold, unfold

_channel_sums = Primitive(
    "channel_sums",
    kernels.channel_sums,
    Trait.LINEAR,
    grad_fn="SumBackward1",
    y=lambda grad, y_shape: expand(grad.reshape(-1, *[1] * (len(y_shape) - 2)), y_shape),
)
convolve: Primitive = Primitive(
    "convolve",
    kernels.convolve,
    Trait.BILINEAR,
    grad_fn="ConvolutionBackward0",
    x=lambda grad, weight, window, groups: convolve_back(grad, weight, None, window, groups),
    weight=lambda grad, x, window, groups: _filter_gradient(x, grad, window, groups),
    bias=lambda grad: _channel_sums(grad),
)
convolve_back: Primitive = Primitive(
    "convolve_back",
    kernels.convolve_back,
    Trait.BILINEAR,
    grad_fn="ConvolutionBackward0",
    y=lambda grad, weight, window, groups: convolve(grad, weight, None, window, groups),
    weight=lambda grad, y, window, groups: _filter_gradient(grad, y, window, groups),
    bias=lambda grad: _channel_sums(grad),
)
_filter_gradient: Primitive = Primitive(
    "filter_gradient",
    kernels.filter_gradient,
    Trait.BILINEAR,
    grad_fn="ConvolutionBackwardBackward0",
    x=lambda grad, y, window, groups: convolve_back(y, grad, None, window, groups),
    y=lambda grad, x, window, groups: convolve(x, grad, None, window, groups),
)
im2col: Primitive = Primitive("im2col", unfold, Trait.LINEAR, x=lambda grad, window: col2im(grad, window))
col2im: Primitive = Primitive("col2im", fold, Trait.LINEAR, x=lambda grad, window: im2col(grad, window))
