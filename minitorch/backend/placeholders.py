"""What a tensor holds in the place of an array, when its elements are elsewhere or nowhere."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .devices import Array, device


class Placeholder:
    """An array's shape, dtype, strides and device. They are those of `layout`, whose elements are never touched.

    As it is, it stands for a tensor on the meta device. `vmap` has a subclass, for a slice of a batch.
    """

    def __init__(self, layout: Array, device: device) -> None:
        self.layout, self.device = layout, device
        self.shape, self.ndim, self.size, self.dtype = layout.shape, layout.ndim, layout.size, layout.dtype

    def __getattr__(self, name: str) -> Any:
        if name in ("flags", "itemsize", "nbytes", "strides", "transpose"):
            return getattr(self.layout, name)
        raise AttributeError(name) if name.startswith("_") else self.no_values("This operation")

    @property
    def base(self) -> object:
        """What all views of one tensor have in common."""
        link: Any = self.layout
        while getattr(link, "base", None) is not None:
            link = link.base
        return link

    def __len__(self) -> int:
        return len(self.layout)

    def __setitem__(self, index: object, value: object) -> None:
        """There is nothing to write to."""

    def view(self) -> Placeholder:
        return Placeholder(self.layout.view(), self.device)

    def no_values(self, use: str) -> Exception:
        """The error for a `use` that needs elements."""
        return NotImplementedError(
            f"{use} needs a tensor's values, but a tensor on the meta device has only a shape. To give a model "
            "memory, use load_state_dict(weights, assign=True), or to_empty(device='cpu') and then fill it."
        )


def has_values(array: Array) -> bool:
    """Whether `array` is a real one."""
    return not isinstance(array, Placeholder)


class _Hollow(np.ndarray[Any, Any]):
    """An array whose strides reach far beyond its memory. Views of it are safe, and reading it is not."""

    def __repr__(self) -> str:  # which a debugger would call
        return f"<layout {self.shape}>"

    __str__ = __repr__


def hollow(shape: tuple[int, ...], dtype: DTypeLike, strides: tuple[int, ...] | None = None) -> Array:
    """A layout that takes no memory. It is contiguous unless it is given `strides`."""
    element = np.zeros(1, dtype).view(_Hollow)
    if strides is None:
        strides = tuple(int(np.prod(shape[axis + 1 :])) * element.itemsize for axis in range(len(shape)))
    layout = np.lib.stride_tricks.as_strided(element, shape, strides, subok=True)
    return layout if layout.dtype == element.dtype else layout.view(element.dtype)
