"""Comparing tensors in tests."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from ._tensor import Tensor
from .backend import dtypes
from .backend.namespaces import publish
from .ops.api import Structured
from .ops.creation.factories import as_tensor

__all__ = ["assert_close"]

_TOLERANCES = {
    dtypes.float16: (1e-3, 1e-5),
    dtypes.bfloat16: (1.6e-2, 1e-5),
    dtypes.float32: (1.3e-6, 1e-5),
    dtypes.float64: (1e-7, 1e-7),
    dtypes.complex64: (1.3e-6, 1e-5),
    dtypes.complex128: (1e-7, 1e-7),
}


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless `|actual - expected| <= atol + rtol * |expected|` everywhere.

    The two are tensors, dense or ragged, arrays or numbers, or nested sequences and mappings of them. The tolerances
    default to ones that suit the dtype, and to 0 for integers. `msg` replaces the message, or is a function that
    rewrites it.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("Give both rtol and atol, or neither.")
    checked = ["shape", *["device"] * check_device, *["dtype"] * check_dtype]
    try:
        for ours, theirs, place in _pairs(actual, expected, ""):
            for name in checked:
                _require_equal(name, getattr(ours, name), getattr(theirs, name), place)
            if check_stride:
                _require_equal("stride", ours.stride(), theirs.stride(), place)
            usual = max(_TOLERANCES.get(tensor.dtype, (0.0, 0.0)) for tensor in (ours, theirs))
            _compare(ours, theirs, *(usual if rtol is None or atol is None else (rtol, atol)), equal_nan, place)
    except AssertionError as error:
        raise AssertionError(msg(str(error)) if callable(msg) else msg or str(error)) from None


def _require_equal(what: str, ours: object, theirs: object, place: str) -> None:
    if ours != theirs:
        raise AssertionError(f"Expected the {what} {theirs}, but got {ours}{place and f' in item {place}'}.")


def _pairs(actual: Any, expected: Any, place: str) -> Iterator[tuple[Tensor, Tensor, str]]:
    def both(kind: Any) -> bool:
        return isinstance(actual, kind) and isinstance(expected, kind)

    if both(Mapping):
        _require_equal("keys", set(actual), set(expected), place)
        for key in actual:
            yield from _pairs(actual[key], expected[key], f"{place}[{key!r}]")
    elif (is_ragged := both(Structured) and not actual.is_sparse) or (both(Sequence) and not isinstance(actual, str)):
        _require_equal("length", len(actual), len(expected), place)
        if is_ragged:
            _require_equal("shape", actual.shape, expected.shape, place)
        for index, pair in enumerate(zip(actual, expected)):
            yield from _pairs(pair[0], pair[1], f"{place}[{index}]")
    elif both(Tensor) or both(np.ndarray):
        yield as_tensor(actual), as_tensor(expected), place
    elif both(Number):
        yield as_tensor(np.array(actual)), as_tensor(np.array(expected)), place
    elif not both(type(None)):
        raise TypeError(f"Cannot compare a {type(actual).__name__} with a {type(expected).__name__}.")


def _compare(actual: Tensor, expected: Tensor, rtol: float, atol: float, equal_nan: bool, place: str) -> None:
    wide = dtypes.complex128 if actual.is_complex() or expected.is_complex() else dtypes.float64
    ours, theirs = (tensor.to(wide).numpy(force=True) for tensor in (actual, expected))
    if rtol == atol == 0 and not {actual.dtype, expected.dtype} & _TOLERANCES.keys():
        wrong = np.asarray(actual.numpy(force=True) != expected.numpy(force=True))  # float64 would round an int64
    else:
        wrong = ~np.isclose(ours, theirs, rtol, atol, equal_nan)
    if wrong.any():
        with np.errstate(all="ignore"):
            gaps = np.where(wrong, np.abs(ours - theirs), -1)
        worst = tuple(map(int, np.unravel_index(gaps.argmax(), gaps.shape)))
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} elements differ{place and f' in item {place}'}, with rtol={rtol} and "
            f"atol={atol}. The furthest, at {worst}, is {ours[worst]:.9g} where {theirs[worst]:.9g} was expected."
        )


publish(__name__)
