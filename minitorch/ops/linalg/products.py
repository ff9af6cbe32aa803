"""The products that sum over nothing: cross and Kronecker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...backend.domains import Domain
from ..api import op
from ..checks import axis_of, require_same_dtype
from ..elementwise.arithmetic import mul, sub
from ..shape.join import _cat, _pieces
from ..shape.reshaping import _reshape

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["cross", "kron"]


@op
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross product of the 3-vectors along `dim`: by default, the first dimension of size 3."""
    left, right = input._array.shape, other._array.shape
    if not left:
        raise IndexError("cross() needs vectors of size 3, but got a 0-d tensor.")
    axis = (left.index(3) if 3 in left else 0) if dim is None else axis_of(dim, len(left))
    if len(left) != len(right) or not left[axis : axis + 1] == right[axis : axis + 1] == (3,):
        raise RuntimeError(
            f"cross() needs tensors with equally many dimensions and size 3 in dimension {axis}, but got shapes "
            f"{left} and {right}."
        )
    require_same_dtype("cross", input, other)
    Domain.NUMBERS.require(input._array.dtype, "cross")
    a, b = _pieces(input, axis, (1, 1, 1)), _pieces(other, axis, (1, 1, 1))
    components = [sub(mul(a[i], b[j]), mul(a[j], b[i])) for i, j in ((1, 2), (2, 0), (0, 1))]
    return _cat.named("LinalgCrossBackward0")(axis, (1, 1, 1), *components)


@op
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: `input`, with each element replaced by that element times all of `other`."""
    ndim = max(input.ndim, other.ndim)
    left, right = ((1,) * (ndim - x.ndim) + x._array.shape for x in (input, other))
    blocks = _reshape(input, tuple([size for count in left for size in (count, 1)]))
    within = _reshape(other, tuple([size for count in right for size in (1, count)]))
    return _reshape.named("UnsafeViewBackward0")(mul(blocks, within), tuple([m * n for m, n in zip(left, right)]))


def powers(x: Tensor, count: int) -> Tensor:
    """`1, x, x², ...` along a new last dimension of length `count`."""
    factors = x.unsqueeze(-1).expand(*x.shape, count).clone()
    factors[..., :1] = 1
    return factors.cumprod(-1)


@op
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """The Vandermonde matrix of a vector: `N` columns of its powers, the highest first unless `increasing`."""
    if x.ndim != 1 or (N or 0) < 0:
        raise RuntimeError(f"vander() needs a vector and N of at least 0, but got shape {x._array.shape} and N={N}.")
    matrix = powers(x, len(x) if N is None else N)
    return matrix if increasing else matrix.flip(1)
