"""A float32 tanh in plain arithmetic, which a Numba twin can put inside its own loop and repeat bit for bit."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..dispatch import numba_may_load
from ..precision import polynomial

# tanh(x) = x · P(x²) / Q(x²), fitted for the least relative error up to 9. In float32 that error is below 4e-7.
NUMERATOR = (1.0, 0.13383982, 0.003498997, 2.0661277e-05, 1.3419838e-08)
DENOMINATOR = (1.0, 0.46717304, 0.02589021, 0.000329104, 7.804736e-07)
SATURATION = 8.024829  # where the ratio rounds to exactly 1


def tanh(x: Array, out: Array) -> None:
    """Write `tanh(x)` into `out`, which may be `x`. Where there is no twin to agree with, NumPy's is quicker."""
    if x.dtype.char != "f" or type(x) is not np.ndarray or not numba_may_load():
        np.tanh(x, out=out)
        return
    x.clip(-SATURATION, SATURATION, out)
    square = out * out
    out *= polynomial(square, NUMERATOR)
    out /= polynomial(square, DENOMINATOR)
