"""The two transforms that together take the place of `ToTensor`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

import minitorch
from minitorch import Tensor
from minitorch.backend.arrays import Array
from minitorch.nn import Module

from .. import functional
from .._base import Described

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["ToDtype", "ToImage"]


class ToImage(Described, Module):
    """A PIL image or an array becomes a tensor of (channels, height, width), unscaled. A tensor stays as it is."""

    def forward(self, image: Image | Array | Tensor) -> Tensor:
        if isinstance(image, Tensor):
            return image[None] if image.ndim == 2 else image
        if isinstance(image, np.ndarray):
            return minitorch.as_tensor(np.atleast_3d(image)).permute(2, 0, 1).contiguous()
        return functional.pil_to_tensor(image)


class ToDtype(Described, Module):
    """Change a tensor's dtype, and with `scale` its range too."""

    _shown = ("scale",)

    def __init__(self, dtype: minitorch.dtype, scale: bool = False) -> None:
        super().__init__()
        if not isinstance(dtype, minitorch.dtype):
            raise ValueError(f"dtype must be one dtype, such as minitorch.float32, but got {dtype!r}.")
        self.dtype, self.scale = dtype, scale

    def forward(self, image: Image | Array | Tensor) -> Image | Array | Tensor:
        if not isinstance(image, Tensor):
            return image
        return functional.convert_image_dtype(image, self.dtype) if self.scale else image.to(self.dtype)
