"""The range and precision of each dtype."""

from __future__ import annotations

from . import dtypes


class _Limits:
    dtype: str

    def __repr__(self) -> str:
        shown = (f"{name}={value:g}" for name, value in vars(self).items() if name not in ("bits", "dtype"))
        return f"{type(self).__name__}({', '.join(shown)}, dtype={self.dtype})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Limits) and self.dtype == other.dtype

    def __hash__(self) -> int:
        return hash(self.dtype)


class finfo(_Limits):
    """The limits of a floating-point dtype, by default the default one.

    `min` and `max` are its finite ends, `eps` the gap above 1, and `tiny` or `smallest_normal` the least
    positive number with full precision.
    """

    def __init__(self, type: dtypes.dtype | None = None) -> None:
        kind = dtypes.as_dtype(type or dtypes.get_default_dtype())
        if not (kind.is_floating_point or kind.is_complex):
            raise TypeError(f"finfo() describes floating-point dtypes, but got {kind}. Use iinfo().")
        limits = kind._float_limits()
        self.resolution = 10.0 ** -int(limits.precision)
        self.min, self.max, self.eps = float(limits.min), float(limits.max), float(limits.eps)
        self.smallest_normal = self.tiny = float(limits.smallest_normal)
        self.bits = int(limits.bits)
        self.dtype = kind.to_real()._name


class iinfo(_Limits):
    """The limits of an integer dtype: `min`, `max` and `bits`."""

    def __init__(self, type: dtypes.dtype) -> None:
        kind = dtypes.as_dtype(type)
        if kind._category not in (dtypes.Category.INTEGER, dtypes.Category.QUANTIZED):
            raise TypeError(f"iinfo() describes integer dtypes, but got {kind}. For floats use finfo().")
        self.bits = 8 * kind.itemsize
        self.min = -(1 << self.bits - 1) if kind.is_signed else 0
        self.max = self.min + (1 << self.bits) - 1
        self.dtype = kind._name
