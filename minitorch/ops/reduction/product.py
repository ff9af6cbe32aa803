"""The product of elements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...backend import dtypes
from ...core.basics import named
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.precision import widening
from ..api import op
from ..checks import integer
from .scan import _cumprod, _reversed, _shifted
from .sums import _accumulating, _axes, _kept

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["prod"]


def _product_of_others(x: Value, axis: int) -> Value:
    before = _cumprod(_shifted(x, axis, 1, 1), axis)
    after = _reversed(_cumprod(_shifted(_reversed(x, axis), axis, 1, 1), axis), axis)
    return before * after


_prod = Primitive(
    "prod",
    widening(lambda x, axis, keepdim: x.prod(axis, x.dtype, keepdims=keepdim)),
    Trait.STACKS,
    grad_fn="ProdBackward1",
    x=lambda grad, x, axis: _kept(grad, (axis,), x.shape) * _product_of_others(x, axis),
)


@op
def prod(input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: dtypes.dtype | None = None) -> Tensor:
    """The product, along one dimension or of everything. Integers and booleans multiply as int64."""
    input = _accumulating(input, dtype)
    axes = _axes(input, dim if dim is None else integer(dim, "dim"), keepdim)
    if len(axes) == 1:
        result = _prod(input, axes[0], keepdim)
    else:
        result = _prod(input.reshape(-1), 0, False)
        result = _kept(result, axes, input._array.shape) if keepdim else result
    return named(result, "ProdBackward0" if dim is None else "ProdBackward1")
