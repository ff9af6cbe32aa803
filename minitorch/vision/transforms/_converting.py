"""Transforms that change an image's form, dtype or range."""

from __future__ import annotations

from typing import TYPE_CHECKING

import minitorch
from minitorch import Tensor
from minitorch.backend.arrays import Array
from minitorch.nn import Module

from . import functional
from ._base import Described
from .functional._converting import PerChannel

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["ConvertImageDtype", "Normalize", "PILToTensor", "ToPILImage", "ToTensor"]


class ToTensor(Described):
    """A PIL image or an array of bytes becomes a float tensor of (channels, height, width) in [0, 1]."""

    def __call__(self, pic: Image | Array) -> Tensor:
        return functional.to_tensor(pic)


class PILToTensor(Described):
    """A PIL image becomes a tensor of (channels, height, width), unscaled."""

    def __call__(self, pic: Image) -> Tensor:
        return functional.pil_to_tensor(pic)


class ToPILImage(Described):
    """A tensor or an array becomes a PIL image."""

    def __init__(self, mode: str | None = None) -> None:
        self.mode = mode

    def __call__(self, pic: Tensor | Array) -> Image:
        return functional.to_pil_image(pic, self.mode)

    def _settings(self) -> dict[str, object]:
        return {"mode": self.mode} if self.mode else {}


class ConvertImageDtype(Module):
    """Change a tensor's dtype, and rescale it to that dtype's range."""

    def __init__(self, dtype: minitorch.dtype) -> None:
        super().__init__()
        self.dtype = dtype

    def forward(self, image: Tensor) -> Tensor:
        return functional.convert_image_dtype(image, self.dtype)


class Normalize(Described, Module):
    """`(image - mean) / std`, with a value of each for every channel."""

    _shown = ("mean", "std")

    def __init__(self, mean: PerChannel, std: PerChannel, inplace: bool = False) -> None:
        super().__init__()
        self.mean, self.std, self.inplace = mean, std, inplace

    def forward(self, tensor: Tensor) -> Tensor:
        return functional.normalize(tensor, self.mean, self.std, self.inplace)
