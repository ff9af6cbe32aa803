"""A tensor in another dtype, or on another device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...backend import devices, dtypes, formats, spelling
from ...backend.spelling import qualified
from ...core import basics
from ...core.primitive import Primitive, Trait, transfer
from ...core.state import TensorState
from ..api import op
from ..operands import as_dtype

if TYPE_CHECKING:
    from ..._tensor import Tensor

_reformat = Primitive(
    "reformat", formats.formatted, Trait.ELEMENTWISE, grad_fn="ToCopyBackward0", array=lambda grad: grad
)


def cast(input: Tensor, kind: dtypes.dtype, memory_format: formats.memory_format | None = None) -> Tensor:
    """`input` in the dtype `kind` and in `memory_format`: itself if nothing has to change."""
    result = as_dtype(input, kind)
    if memory_format is None or memory_format is formats.preserve_format:
        return result
    return result if formats.has_format(result._array, memory_format) else _reformat(result, memory_format)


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
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """The tensor on a device, in a dtype, or both, or like another tensor. Gradients flow back through it.

    If nothing has to change, this is the tensor itself. `input` never changes, so write `x = x.to(...)`.

    Args:
        input: The tensor to convert.
        targets: A device, a dtype, both in that order, or a tensor that has the two.
        device, dtype: The same, by name.
        non_blocking: Changes nothing: transfers always finish before this returns.
        copy: Whether to make a new tensor even if nothing has to change.
        memory_format: The order of the elements in memory. By default it is kept.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.tensor([1, 2]).to("cpu", torch.float32)
        tensor([1., 2.])
    """
    place, kind = destination(targets, device, dtype)
    result = input if kind is None and memory_format is None else cast(input, kind or input.dtype, memory_format)
    if place is not None and place is not (source := devices.device_of(input._array)):
        result = transfer(result, place, source)
    return basics.copy(input, "K") if copy and result is input else result


def cpu(input: Tensor, memory_format: formats.memory_format | None = None) -> Tensor:
    """The tensor on the CPU: itself if it is there already.

    Args:
        input: A tensor on the CPU or a GPU. It stays where it is.
        memory_format: The order of the elements in memory. By default it is kept.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.ones(2).cpu().numpy()
        array([1., 1.], dtype=float32)
    """
    return to(input, devices.CPU, memory_format=memory_format)


def cuda(
    input: Tensor,
    device: devices.DeviceLike | None = None,
    non_blocking: bool = False,
    memory_format: formats.memory_format | None = None,
) -> Tensor:
    """The tensor on a GPU: itself if it is there already.

    Args:
        input: The tensor to copy over. It stays where it is, so write `x = x.cuda()`.
        device: Which GPU, such as `1` or `"cuda:1"`. By default the current one.
        non_blocking: Changes nothing: transfers always finish before this returns.
        memory_format: The order of the elements in memory. By default it is kept.

    Shape:
        (...) -> (...)

    Example:
        >>> x = torch.ones(2)
        >>> if torch.cuda.is_available():
        ...     x = x.cuda()
        >>> x.sum().item()
        2.0
    """
    place = devices.device("cuda" if device is None else device)
    if place.type != "cuda":
        raise RuntimeError(f"cuda() needs a CUDA device, but got '{place}'. Use .to() for any device.")
    return to(input, place, non_blocking=non_blocking, memory_format=memory_format)


def pin_memory(input: Tensor) -> Tensor:
    """The tensor itself. Pinning lets a transfer run in the background, and here transfers always finish first."""
    if not devices.on_host(input._array):
        raise RuntimeError(f"Only a tensor on the CPU can be pinned, but this one is on {input.device}.")
    return input


def is_pinned(input: Tensor) -> bool:
    """Whether the tensor lies in page-locked memory, which minitorch never allocates."""
    return False


@op
def type_as(input: Tensor, other: Tensor) -> Tensor:
    """The tensor with the dtype and device of `other`."""
    return to(input, other)


def tensor_type(spelled: object) -> tuple[str, dtypes.dtype]:
    """The device and dtype meant by a class such as `FloatTensor`, or by a name such as "torch.cuda.FloatTensor"."""
    if not isinstance(spelled, str):
        if not isinstance(kind := getattr(spelled, "dtype", None), dtypes.dtype) or isinstance(spelled, TensorState):
            raise TypeError(f"Expected a dtype, or a tensor type such as FloatTensor, but got {spelled!r}.")
        return "cuda" if getattr(spelled, "is_cuda", False) else "cpu", kind
    package, _, name = spelled.partition(".")
    kinds = {name: kind for kind, name in dtypes.TENSOR_TYPES.items()} | {"Tensor": dtypes.get_default_dtype()}
    if package not in ("torch", "minitorch") or name.removeprefix("cuda.") not in kinds:
        raise ValueError(
            f"Unknown tensor type {spelled!r}. Use a name such as '{spelling.prefix}FloatTensor', or a dtype."
        )
    return "cuda" if name.startswith("cuda.") else "cpu", kinds[name.removeprefix("cuda.")]


def type(input: Tensor, dtype: object = None, non_blocking: bool = False) -> Any:
    """The tensor converted to a dtype or to a type such as `LongTensor`. With no argument, the name of its type."""
    if dtype is None:
        return qualified("cuda." * input.is_cuda + dtypes.TENSOR_TYPES[input.dtype])
    if isinstance(dtype, dtypes.dtype) or dtype in (bool, int, float, complex):
        return as_dtype(input, dtypes.as_dtype(dtype))
    return to(input, *tensor_type("minitorch.Tensor" if dtype is input._plain else dtype), non_blocking=non_blocking)
