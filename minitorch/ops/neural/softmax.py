"""Scores as probabilities."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...backend import dtypes
from ...core.primitive import Primitive, Trait
from ...kernels.attention import softmax as kernels
from ..api import op
from ..checks import axes_of, integer
from ..elementwise.pointwise import _exp
from ..operands import as_dtype
from ..reduction.sums import _sum

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["log_softmax", "softmax"]

_softmax_gradient: Primitive = Primitive(
    "softmax_gradient",
    kernels.softmax_gradient,
    Trait.STACKS,
    grad_fn="SoftmaxBackwardDataBackward0",
    x=lambda grad, y, axes: _softmax_gradient(grad, y, axes),
    y=lambda grad, x, y, axes: grad * (x - _sum(x * y, axes, True)) - x * _sum(grad * y, axes, True),
)
_softmax = Primitive(
    "softmax", kernels.softmax, Trait.STACKS, x=lambda grad, axes, out: _softmax_gradient(grad, out, axes)
)
_log_softmax = Primitive(
    "log_softmax",
    kernels.log_softmax,
    Trait.STACKS,
    x=lambda grad, axes, out: grad - _exp(out) * _sum(grad, axes, True),
)


def _along(primitive: Primitive, name: str, input: Tensor, dim: int, dtype: dtypes.dtype | None) -> Tensor:
    input = input if dtype is None else as_dtype(input, dtypes.as_dtype(dtype))
    if not input.dtype.is_floating_point:
        raise NotImplementedError(
            f"{name}() needs a floating-point tensor, but got {input.dtype}. Convert it with .float()."
        )
    return primitive(input, axes_of(integer(dim, "dim"), input._array.ndim))


@op
def softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """`exp(x) / sum(exp(x))` along `dim`."""
    return _along(_softmax, "softmax", input, dim, dtype)


@op
def log_softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """`x - log(sum(exp(x)))` along `dim`, which stays finite where the log of `softmax` would not."""
    return _along(_log_softmax, "log_softmax", input, dim, dtype)
