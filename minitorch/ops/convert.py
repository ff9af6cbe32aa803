"""A tensor in another dtype, or on another device."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..backend import devices, dtypes
from ..tape import basics
from ..tape.primitive import transfer
from ..tape.state import TensorState
from .api import op
from .operands import as_dtype

if TYPE_CHECKING:
    from .._tensor import Tensor


def destination(
    targets: tuple[object, ...], device: devices.DeviceLike | None, dtype: dtypes.dtype | None
) -> tuple[devices.device | None, dtypes.dtype | None]:
    """The device and the dtype that the arguments of a `.to()` ask for."""
    for target in targets:
        if isinstance(target, TensorState):
            device, dtype = devices.device_of(target._array), dtypes.from_storage(target._array.dtype)
        elif isinstance(target, devices.device | str | int):
            device = device if isinstance(target, bool) else target  # a bool is `non_blocking`
        elif target is not None:
            dtype = dtypes.as_dtype(target)
    return None if device is None else devices.resolve(device), dtype and dtypes.as_dtype(dtype)


@op
def to(
    input: Tensor,
    *targets: devices.DeviceLike | dtypes.dtype | Tensor | None,
    device: devices.DeviceLike | None = None,
    dtype: dtypes.dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
) -> Tensor:
    """The tensor on a device, in a dtype, or both, or like another tensor. Gradients flow back through it.

    If nothing has to change, this is the tensor itself, unless `copy` is set. Transfers always finish before
    this returns, which `non_blocking` permits.
    """
    place, kind = destination(targets, device, dtype)
    result = input if kind is None else as_dtype(input, kind)
    if place is not None and place is not (source := devices.device_of(input._array)):
        result = transfer(result, place, source)
    return basics.copy(input, "K") if copy and result is input else result
