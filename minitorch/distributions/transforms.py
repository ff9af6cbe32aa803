"""Invertible functions, applied element by element, that turn one distribution into another."""

from __future__ import annotations

import math

from .. import broadcast_shapes, finfo
from .._tensor import Tensor
from . import constraints
from .utils import broadcast_all, softplus

__all__ = ["AffineTransform", "ExpTransform", "SigmoidTransform", "TanhTransform", "Transform"]


class Transform:
    """A function `y = f(x)`. A subclass defines `_call`, `_inverse` and `log_abs_det_jacobian`.

    With `cache_size=1` the last pair is remembered, so `inv(y)` is exact even where `f` has saturated.
    """

    codomain = constraints.real

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"A transform remembers its last call or none: cache_size cannot be {cache_size}.")
        self._cache_size = cache_size
        self._last: tuple[Tensor, Tensor] | None = None

    def __call__(self, x: Tensor) -> Tensor:
        y = self._call(x)
        self._last = (x, y) if self._cache_size else None
        return y

    @property
    def inv(self) -> Transform:
        """The inverse function."""
        return _Inverse(self)

    @property
    def sign(self) -> Tensor | int:
        """1 where the function rises, and -1 where it falls."""
        return 1

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """`log|dy/dx|`."""
        raise NotImplementedError

    def forward_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The shape of the result for an input of `shape`."""
        return shape

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError


class _Inverse(Transform):
    def __init__(self, original: Transform) -> None:
        super().__init__()
        self.original = original

    @property
    def sign(self) -> Tensor | int:
        return self.original.sign

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self.original.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return self.original.forward_shape(shape)

    def _call(self, x: Tensor) -> Tensor:
        last = self.original._last
        return last[0] if last is not None and last[1] is x else self.original._inverse(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.original(y)


class AffineTransform(Transform):
    """`y = loc + scale * x`."""

    def __init__(self, loc: Tensor | float, scale: Tensor | float, *, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale

    @property
    def sign(self) -> Tensor | int:
        return self.scale.sign() if isinstance(self.scale, Tensor) else -1 if self.scale < 0 else 1

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return broadcast_all(x, self.scale)[1].abs().log()

    def forward_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return broadcast_shapes(shape, *(x.shape for x in (self.loc, self.scale) if isinstance(x, Tensor)))

    def _call(self, x: Tensor) -> Tensor:
        return x * self.scale + self.loc

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale


class ExpTransform(Transform):
    """`y = exp(x)`."""

    codomain = constraints.positive

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()


class SigmoidTransform(Transform):
    """`y = sigmoid(x)`, kept just inside 0 and 1."""

    codomain = constraints.unit_interval

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -softplus(x) - softplus(-x)

    def _call(self, x: Tensor) -> Tensor:
        return self._inside(x.sigmoid())

    def _inverse(self, y: Tensor) -> Tensor:
        return self._inside(y).logit()

    def _inside(self, y: Tensor) -> Tensor:
        return y.clamp(finfo(y.dtype).tiny, 1 - finfo(y.dtype).eps)


class TanhTransform(Transform):
    """`y = tanh(x)`. Large `x` round to 1, which has no inverse, so pass `cache_size=1` to score samples."""

    codomain = constraints.interval(-1.0, 1.0)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return math.log(4) - softplus(2 * x) - softplus(-2 * x)

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()
