"""Products of matrices and vectors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend.arrays import Array, Shape
from ...core.basics import named, zeros_like
from ...core.mutation import update
from ...core.primitive import Primitive, Trait
from ...core.state import TensorState, Value
from ...kernels.linear.products import product
from ..api import in_place, op
from ..checks import broadcasts_to, require_same_dtype
from ..elementwise.arithmetic import add, mul
from ..elementwise.compare import _where
from ..elementwise.complex import conj
from ..legacy_args import factors_may_lead
from ..operands import Number, as_dtype, promote
from ..reduction.sums import _sum
from ..shape.reshaping import _reshape

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["addbmm", "addmm", "addmv", "addr", "baddbmm", "bmm", "dot", "ger", "matmul", "mm", "mv", "outer", "vdot"]


# Both operands have at least two dimensions here. `matmul` makes vectors into matrices first.
_matmul: Primitive = Primitive(
    "matmul",
    product,
    Trait.BILINEAR,
    grad_fn="MmBackward0",
    bilinear_vjp=lambda grad, x, y, _: (product(grad, y.swapaxes(-1, -2)), product(x.swapaxes(-1, -2), grad)),
    x=lambda grad, y: _matmul(grad, y.swapaxes(-1, -2)),
    y=lambda grad, x: _matmul(x.swapaxes(-1, -2), grad),
)
_NAMES = {(1, 1): "DotBackward0", (2, 1): "MvBackward0", (1, 2): "SqueezeBackward4"}


def _multiply(input: Tensor, other: Tensor, function: str) -> Tensor:
    """`input @ other`, with errors in the name of `function`."""
    left, right = input._array.shape, other._array.shape
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else -1]:
        raise RuntimeError(
            f"{function}() shapes cannot be multiplied: {left} and {right}. "
            + ("The first needs as many columns as the second has rows." if left and right else "Use * for a number.")
        )
    if input._array.dtype is not other._array.dtype:
        require_same_dtype(function, input, other)
    if len(left) == len(right) == 2:
        return _matmul(input, other)
    if len(left) > 2 and len(right) > 2:
        batch_shape(function, left, right)
        return _matmul.named("UnsafeViewBackward0")(input, other)
    matrix = other if len(right) > 1 else _reshape(other, (*right, 1))
    if len(right) <= 2:  # one tall product is faster than a batch of short ones
        batch, rows = left[:-2], _reshape(input, (math.prod(left[:-1]), left[-1]))
    else:
        batch, rows = right[:-2], input if len(left) > 1 else _reshape(input, (1, *left))
    shape = (*batch, *left[-2:-1], *(right[-1:] if len(right) > 1 else ()))
    return _reshape.named(_NAMES.get((len(left), len(right)), "UnsafeViewBackward0"))(_matmul(rows, matrix), shape)


def batch_shape(function: str, left: Shape, right: Shape) -> Shape:
    """What the dimensions before the last two broadcast to."""
    try:
        return left[:-2] if left[:-2] == right[:-2] else np.broadcast_shapes(left[:-2], right[:-2])
    except ValueError:
        raise RuntimeError(f"{function}() cannot broadcast the batch dimensions of {left} and {right}.") from None


def _exactly(function: str, ranks: Sequence[int], input: Tensor, other: Tensor) -> Tensor:
    """The product of operands that have just these numbers of dimensions, and that do not broadcast."""
    left, right = input._array.shape, other._array.shape
    if (len(left), len(right)) != ranks or left[:-2] != right[:-2]:
        error = IndexError if not left and function in ("mv", "baddbmm", "addbmm") else RuntimeError  # as in PyTorch
        raise error(
            f"{function}() expects a {ranks[0]}-D and a {ranks[1]}-D tensor"
            f"{' with the same batch size' if ranks[0] == 3 else ''}, but got shapes {left} and {right}. "
            "matmul() takes any number of dimensions, and broadcasts."
        )
    return _multiply(input, other, function)


@op
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product `input @ other`.

        out[..., i, j] = sum over k of input[..., i, k] * other[..., k, j]

    Args:
        input: The left factor. A vector here is a row.
        other: The right factor. A vector here is a column.

    Shape:
        (..., N, K) and (..., K, M) -> (..., N, M). Dimensions before the last two are batches, which broadcast.
        (N, K) and (K,) -> (N,); (K,) and (K, M) -> (M,); (K,) and (K,) -> ()

    Example:
        >>> torch.matmul(torch.tensor([[1, 2], [3, 4]]), torch.tensor([10, 1]))
        tensor([12, 34])
    """
    return _multiply(input, other, "matmul")


def matmul_operator(left: Tensor | Array, right: Tensor | Array) -> Tensor:
    """`left @ right`. A NumPy array counts as a tensor, and any other type gets its own turn."""
    operands: Sequence[Any] = (left, right)
    if not (isinstance(left, TensorState) and isinstance(right, TensorState)):
        if not all(isinstance(operand, TensorState | np.ndarray) for operand in operands):
            return NotImplemented  # type: ignore[no-any-return]
        operands = promote(operands)
    return _multiply(operands[0], operands[1], "matmul")


@op
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _exactly("mm", (2, 2), input, mat2)


@op
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices: `(b, n, m)` and `(b, m, p)` give `(b, n, p)`."""
    return named(_exactly("bmm", (3, 3), input, mat2), "BmmBackward0")


@op
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _exactly("mv", (2, 1), input, vec)


@op
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """`sum(input * tensor)` of two vectors."""
    return _exactly("dot", (1, 1), input, tensor)


@op
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """`sum(conj(input) * other)` of two vectors."""
    return named(_exactly("vdot", (1, 1), conj(input), other), "VdotBackward0")


@op
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix whose element `[i, j]` is `input[i] * vec2[j]`."""
    if input._array.ndim != 1 or vec2._array.ndim != 1:
        raise RuntimeError(
            f"outer() expects two vectors, but got shapes {input._array.shape} and {vec2._array.shape}. "
            "Flatten them first."
        )
    return mul(_reshape(input, (input._array.size, 1)), vec2)


ger = outer


def _plus(function: str, input: Tensor, product: Value, beta: Number, alpha: Number) -> Tensor:
    """`beta * input + alpha * product`. If `beta` is 0 then `input` is ignored, even its NaNs."""
    require_same_dtype(function, input, product)
    if not broadcasts_to(input._array.shape, product._array.shape):
        raise RuntimeError(
            f"{function}() cannot broadcast the input of shape {input._array.shape} to the product's "
            f"{product._array.shape}."
        )
    if input._array.dtype.kind in "iu":
        beta, alpha = int(beta.real), int(alpha.real)
    if beta == 0:
        input = _where(zeros_like(input) != 0, input, zeros_like(input))
    elif beta != 1:
        input = as_dtype(mul(input, beta), input.dtype)
    return named(add(input, product, alpha=alpha), f"{function.capitalize()}Backward0")


@op
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`."""
    return _plus("addmm", input, _exactly("addmm", (2, 2), mat1, mat2), beta, alpha)


@op
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    return _plus("addmv", input, _exactly("addmv", (2, 1), mat, vec), beta, alpha)


@op
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    return _plus("baddbmm", input, _exactly("baddbmm", (3, 3), batch1, batch2), beta, alpha)


@op
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    return _plus("addbmm", input, _sum(_exactly("addbmm", (3, 3), batch1, batch2), (0,), False), beta, alpha)


@op
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    input, product = promote((input, outer(vec1, vec2)))
    return _plus("addr", input, product, beta, alpha)


@factors_may_lead
def addmm_(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`addmm`, in place."""
    return update(input, addmm, mat1, mat2, beta=beta, alpha=alpha)


@factors_may_lead
def addmv_(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`addmv`, in place."""
    return update(input, addmv, mat, vec, beta=beta, alpha=alpha)


baddbmm_ = in_place(baddbmm)
addbmm_ = in_place(addbmm)
addr_ = in_place(addr)
