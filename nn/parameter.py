"""The kinds of tensor that a module holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NoReturn

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.backend.errors import how_to_convert
from minitorch.backend.namespaces import publish
from minitorch.core.primitive import effect
from minitorch.ops.creation.factories import empty

__all__ = ["Buffer", "Parameter", "UninitializedBuffer", "UninitializedParameter"]


@effect
def _share(tensor: Tensor, data: Tensor) -> None:
    tensor._array, tensor._writes = data._array, data._writes
    tensor._node = tensor._view = None


class Parameter(Tensor):
    """A tensor that becomes one of a module's `parameters()` when it is assigned to an attribute.

    The results of operations on it are plain tensors.

    Args:
        data: A tensor with the first values, whose shape it takes and whose memory it shares.
        requires_grad: Whether it gets gradients. False freezes it.

    Example:
        >>> model = nn.Module()
        >>> model.scale = nn.Parameter(torch.ones(3))
        >>> [name for name, _ in model.named_parameters()]
        ['scale']
    """

    _survives_ops = False

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        data = empty(0) if data is None else data
        if not isinstance(data, Tensor):
            remedy = how_to_convert(data)
            raise TypeError(f"Parameter expects a Tensor, but got {type(data).__name__}.{remedy}")
        _share(self, data)
        self.requires_grad = requires_grad

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class Buffer(Tensor):
    """A tensor that becomes one of a module's `buffers()` when it is assigned to an attribute."""

    _survives_ops = False

    def __init__(self, data: Tensor | None = None, *, persistent: bool = True) -> None:
        data = empty(0) if data is None else data
        _share(self, data)
        self.persistent = persistent


class Uninitialized(Tensor):
    """A tensor of a lazy layer, which has no elements until the layer has seen an input."""

    _survives_ops = False
    _becomes: ClassVar[type[Tensor]]

    def materialize(
        self, shape: Sequence[int], device: devices.DeviceLike | None = None, dtype: dtypes.dtype | None = None
    ) -> None:
        """Become an ordinary, unfilled tensor of `shape`. It stays the object that an optimizer may hold."""
        self.data = empty(shape, device=device or self.device, dtype=dtype or self.dtype)
        object.__setattr__(self, "__class__", self._becomes)

    @property
    def shape(self) -> NoReturn:
        raise RuntimeError("A lazy layer's tensors have no shape yet. Run one batch through the model first.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class UninitializedParameter(Uninitialized, Parameter):
    """A parameter that awaits its shape."""

    _becomes = Parameter

    def __init__(
        self, requires_grad: bool = True, device: devices.DeviceLike | None = None, dtype: dtypes.dtype | None = None
    ) -> None:
        super().__init__(empty(0, device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(Uninitialized):
    """A buffer that awaits its shape."""

    _becomes = Tensor

    def __init__(self, device: devices.DeviceLike | None = None, dtype: dtypes.dtype | None = None) -> None:
        self.data = empty(0, device=device, dtype=dtype)


publish(__name__)
