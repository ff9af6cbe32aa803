"""Complex numbers and their parts.

The gradient of a real loss L for z = x + iy is dL/dx + i dL/dy, so that a step against it lowers L.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from ...backend.arrays import Array, filled
from ...backend.domains import Domain
from ...core.primitive import Primitive, Trait
from ...core.state import Value, is_tensor
from ..api import elementwise_op, op
from ..checks import require_same_dtype
from .compare import _where
from .primitives import apply, elementwise, zero_gradient

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "angle", "complex", "conj", "conj_physical", "imag", "real", "resolve_conj", "resolve_neg", "view_as_complex",
    "view_as_real",
]  # fmt: skip


def _is_complex(value: Value) -> bool:
    """Whether a tensor, or an array in a vjp, is complex."""
    return bool((value._array.dtype if is_tensor(value) else cast("Array", value).dtype).kind == "c")


_conj: Primitive = Primitive("conj", np.conj, Trait.ELEMENTWISE, x=lambda grad: _conj(grad))


@elementwise_op
def conj(input: Tensor) -> Tensor:
    """The complex conjugate, computed at once. A real tensor is its own."""
    return _conj(input) if _is_complex(input) else input


conj_physical = conj


@elementwise_op
def resolve_conj(input: Tensor) -> Tensor:
    """`input` itself: no conjugation is ever left pending."""
    return input


@elementwise_op
def resolve_neg(input: Tensor) -> Tensor:
    """`input` itself: no negation is ever left pending."""
    return input


_real = Primitive(
    "real",
    lambda x: x.real,
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    grad_fn="SelectBackward0",
    x=lambda grad: _complex(grad, 0),
)


@elementwise_op
def real(input: Tensor) -> Tensor:
    """The real parts, as a view. A real tensor is its own."""
    return _real(input) if _is_complex(input) else input


_imag = Primitive(
    "imag",
    lambda x: x.imag,
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    grad_fn="SelectBackward0",
    x=lambda grad: _complex(0, grad),
)


@elementwise_op
def imag(input: Tensor) -> Tensor:
    """The imaginary parts of a complex tensor, as a view."""
    _require_complex(input, "imag")
    return _imag(input)


def _joined(x: Array, y: Array) -> Array:
    """`x + iy` without the product, which would turn an infinite `y` into a NaN real part."""
    shape = np.broadcast_shapes(getattr(x, "shape", ()), getattr(y, "shape", ()))
    part = y if isinstance(x, int) else x
    joined = filled(shape, 0, part, np.promote_types(part.dtype, np.complex64))
    joined.real[...], joined.imag[...] = x, y
    return joined


_complex: Primitive = Primitive(
    "complex", _joined, Trait.ELEMENTWISE, holomorphic=False, x=lambda grad: _real(grad), y=lambda grad: _imag(grad)
)


@elementwise_op
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + i * imag`, from two float32 or two float64 tensors."""
    _require_parts("complex", real, imag)
    return _complex(real, imag)


_angle = elementwise(
    "angle",
    Domain.AS_FLOAT_OR_COMPLEX,
    lambda x: np.arctan2(x.imag, x.real) if x.dtype.kind == "c" else np.arctan2(np.zeros_like(x), x + 0),
    x=lambda grad, x: _where(x == 0, 0, grad * 1j / _conj(x)) if _is_complex(x) else zero_gradient(grad),
)


@elementwise_op
def angle(input: Tensor) -> Tensor:
    """The angle from the positive real axis, in radians from -π to π."""
    return apply(_angle, input)


_view_as_real: Primitive = Primitive(
    "view_as_real",
    lambda x: x[..., None].view(x.real.dtype),
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    x=lambda grad: _complex(grad[..., 0], grad[..., 1]),
)


@op
def view_as_real(input: Tensor) -> Tensor:
    """A complex tensor's memory as floats, with a new last dimension for the real and the imaginary part."""
    _require_complex(input, "view_as_real")
    return _view_as_real(input)


def _paired(x: Array) -> Array:
    adjacent = x if x.strides[-1] == x.itemsize else x.copy(order="C")  # a gradient can have any layout
    return adjacent.view(np.promote_types(x.dtype, np.complex64))[..., 0]


_view_as_complex = Primitive(
    "view_as_complex",
    _paired,
    Trait.VIEW | Trait.LINEAR | Trait.STACKS,
    x=lambda grad: _view_as_real(grad),
    holomorphic=False,
)


@op
def view_as_complex(input: Tensor) -> Tensor:
    """The memory of a float tensor whose last dimension holds real and imaginary parts, as complex numbers."""
    _require_parts("view_as_complex", input)
    if input.shape[-1:] != (2,):
        raise RuntimeError(f"view_as_complex() needs a last dimension of size 2, but got shape {input._array.shape}.")
    if input.numel() and input.stride(-1) != 1:
        raise RuntimeError("view_as_complex() needs the two parts side by side in memory. Call .contiguous() first.")
    return _view_as_complex(input)


def _require_complex(input: Tensor, function: str) -> None:
    if not _is_complex(input):
        raise RuntimeError(f"{function}() needs a complex tensor, but got {input.dtype}. Convert it with .cfloat().")


def _require_parts(function: str, first: Tensor, *others: Tensor) -> None:
    if first._array.dtype.char not in "fd":
        error = NotImplementedError if first.dtype.is_floating_point else RuntimeError
        raise error(f"{function}() needs float32 or float64, but got {first.dtype}. Convert it with .float().")
    require_same_dtype(function, first, *others)
