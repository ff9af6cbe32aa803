"""The affine map `x @ weight.T + bias`, and the two sums that are its parameters' gradients."""

from ...core.basics import expand
from ...core.primitive import Primitive, Trait
from ...kernels.linear import products as kernels

affine: Primitive = Primitive(
    "linear",
    kernels.affine,
    Trait.BILINEAR,
    grad_fn="AddmmBackward0",
    bilinear_vjp=kernels.affine_gradients,
    x=lambda grad, weight: affine(grad, weight.T, None),
    weight=lambda grad, x: _outer_sum(grad, x),
    bias=lambda grad: _vector_sum(grad),
)
affine.shown_order = (2, 0, 1)  # as in addmm(bias, x, weight.T)
_outer_sum: Primitive = Primitive(
    "outer_sum",
    kernels.outer_sum,
    Trait.BILINEAR,
    grad_fn="MmBackward0",
    x=lambda grad, y: affine(y, grad, None),
    y=lambda grad, x: affine(x, grad.T, None),
)
_vector_sum: Primitive = Primitive(
    "vector_sum",
    kernels.vector_sum,
    Trait.LINEAR,
    grad_fn="SumBackward1",
    x=lambda grad, x_shape: expand(grad, x_shape),
)
