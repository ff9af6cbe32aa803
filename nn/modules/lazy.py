"""Layers that learn the size of their input from the first batch, and then turn into the ordinary layer."""

from __future__ import annotations

from typing import Any, ClassVar

from minitorch._tensor import Tensor

from ..parameter import Parameter, Uninitialized, UninitializedBuffer, UninitializedParameter
from . import batchnorm, conv, instancenorm, linear
from .module import Module
from .utils import _channels

__all__ = [
    "LazyBatchNorm1d", "LazyBatchNorm2d", "LazyBatchNorm3d", "LazyConv1d", "LazyConv2d", "LazyConv3d",
    "LazyConvTranspose1d", "LazyConvTranspose2d", "LazyConvTranspose3d", "LazyInstanceNorm1d", "LazyInstanceNorm2d",
    "LazyInstanceNorm3d", "LazyLinear",
]  # fmt: skip


class _Lazy(Module):
    """Goes before an ordinary layer in the bases of a class, which then takes all its arguments but the first."""

    _size_name: ClassVar[str]  # of that first argument
    _size_dim: ClassVar[int]  # the dimension of the input that gives it

    def __init_subclass__(cls, size: str = "", dim: int = 0) -> None:
        if size:
            cls._size_name, cls._size_dim = size, dim

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, *args, **kwargs)  # type: ignore[call-arg]
        self._arguments = args, kwargs
        for name, tensor in self._tensors().items():
            kind = UninitializedParameter if isinstance(tensor, Parameter) else UninitializedBuffer
            if tensor.ndim:
                setattr(self, name, kind(device=tensor.device, dtype=tensor.dtype))
        self._hook = self.register_forward_pre_hook(_Lazy._settle, with_kwargs=True)

    def _tensors(self) -> dict[str, Tensor]:
        return dict([*self.named_parameters(), *self.named_buffers()])

    def reset_parameters(self) -> None:
        """Start afresh, once there is anything to draw."""
        if getattr(self, self._size_name):
            super().reset_parameters()  # type: ignore[misc]

    def has_uninitialized_params(self) -> bool:
        """Whether any tensor still awaits its shape. Loading a `state_dict` gives it one too."""
        return any(isinstance(tensor, Uninitialized) for tensor in self._tensors().values())

    def _settle(self, args: tuple[Tensor, ...], kwargs: dict[str, Tensor]) -> None:
        input = (*args, *kwargs.values())[0]
        size = _channels(input, self._size_dim) if -input.ndim <= self._size_dim < input.ndim else 0
        if not size:
            raise RuntimeError(f"{type(self).__name__} finds no {self._size_name} in shape {tuple(input.shape)}.")
        ordinary: Any = next(kind for kind in type(self).__mro__ if not issubclass(kind, _Lazy))
        if self.has_uninitialized_params():
            fresh = ordinary(size, *self._arguments[0], **self._arguments[1]).state_dict()
            waiting = {name for name, tensor in self._tensors().items() if isinstance(tensor, Uninitialized)}
            self.load_state_dict({name: fresh[name] for name in waiting}, strict=False)
        setattr(self, self._size_name, size)
        self._hook.remove()
        del self._hook, self._arguments
        if type(self).__module__ == __name__:  # a user's subclass keeps its own methods
            self.__class__ = ordinary


class LazyLinear(_Lazy, linear.Linear, size="in_features", dim=-1):
    """`Linear` without `in_features`."""


class LazyConv1d(_Lazy, conv.Conv1d, size="in_channels", dim=-2):
    """`Conv1d` without `in_channels`."""


class LazyConv2d(_Lazy, conv.Conv2d, size="in_channels", dim=-3):
    """`Conv2d` without `in_channels`."""


class LazyConv3d(_Lazy, conv.Conv3d, size="in_channels", dim=-4):
    """`Conv3d` without `in_channels`."""


class LazyConvTranspose1d(_Lazy, conv.ConvTranspose1d, size="in_channels", dim=-2):
    """`ConvTranspose1d` without `in_channels`."""


class LazyConvTranspose2d(_Lazy, conv.ConvTranspose2d, size="in_channels", dim=-3):
    """`ConvTranspose2d` without `in_channels`."""


class LazyConvTranspose3d(_Lazy, conv.ConvTranspose3d, size="in_channels", dim=-4):
    """`ConvTranspose3d` without `in_channels`."""


class LazyBatchNorm1d(_Lazy, batchnorm.BatchNorm1d, size="num_features", dim=1):
    """`BatchNorm1d` without `num_features`."""


class LazyBatchNorm2d(_Lazy, batchnorm.BatchNorm2d, size="num_features", dim=1):
    """`BatchNorm2d` without `num_features`."""


class LazyBatchNorm3d(_Lazy, batchnorm.BatchNorm3d, size="num_features", dim=1):
    """`BatchNorm3d` without `num_features`."""


class _LazyInstanceNorm(_Lazy):
    """Unlike the ordinary layer, it has a weight and running statistics by default."""

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, *args, **kwargs)


class LazyInstanceNorm1d(_LazyInstanceNorm, instancenorm.InstanceNorm1d, size="num_features", dim=-2):
    """`InstanceNorm1d` without `num_features`."""


class LazyInstanceNorm2d(_LazyInstanceNorm, instancenorm.InstanceNorm2d, size="num_features", dim=-3):
    """`InstanceNorm2d` without `num_features`."""


class LazyInstanceNorm3d(_LazyInstanceNorm, instancenorm.InstanceNorm3d, size="num_features", dim=-4):
    """`InstanceNorm3d` without `num_features`."""
