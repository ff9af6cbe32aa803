"""Complex numbers and their parts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..tape.primitive import Pointwise
from .api import elementwise

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["conj"]

_conj: Pointwise = Pointwise("ConjBackward0", np.conj, x=lambda grad: _conj(grad))


@elementwise
def conj(input: Tensor) -> Tensor:
    """The complex conjugate. A real tensor is its own."""
    return _conj(input) if input._array.dtype.kind == "c" else input
