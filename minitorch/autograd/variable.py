"""`Variable`, from the days when tensors had to be wrapped to take part in differentiation."""

from __future__ import annotations

import warnings

from .._tensor import Tensor
from ..backend import spelling
from ..backend.errors import how_to_convert
from ..backend.namespaces import publish

__all__ = ["Variable"]


class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_AnyTensor):
    """`Variable(data)` is a new leaf on the memory of `data`. Every tensor counts as an instance."""

    def __new__(  # type: ignore[misc]  # what comes back is a plain Tensor
        cls, data: Tensor | None = None, requires_grad: bool = False, volatile: bool = False
    ) -> Tensor:
        data = Tensor() if data is None else data
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable() wraps a tensor, but got {type(data).__name__}.{how_to_convert(data)}")
        if volatile:
            warnings.warn(f"volatile=True has no effect. Use `with {spelling.prefix}no_grad():` instead.", stacklevel=2)
            if requires_grad:
                raise ValueError("A Variable cannot both be volatile and require grad. Drop volatile=True.")
        return data.detach().requires_grad_(requires_grad)


publish(__name__)
