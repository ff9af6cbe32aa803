"""The two forms of an image: Pillow's, and a tensor of (..., channels, height, width)."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import TYPE_CHECKING, TypeGuard, TypeVar

from .._tensor import Tensor
from ..backend.extras import require

if TYPE_CHECKING:
    from PIL.Image import Image

Picture = TypeVar("Picture", Tensor, "Image")
"""Either form. A function that takes one gives the same form back."""


def pillow(part: str = "Image") -> ModuleType:
    """A module of Pillow, which is imported on first use."""
    return sys.modules.get(f"PIL.{part}") or require(f"PIL.{part}", "vision", "Working with PIL images")


def is_pil(value: object) -> TypeGuard[Image]:
    """Whether `value` is a PIL image. It cannot be one unless something has imported Pillow."""
    return "PIL.Image" in sys.modules and isinstance(value, pillow().Image)


def dimensions(image: Tensor | Image) -> tuple[int, int, int]:
    """The channels, height and width. It also refuses what is not an image."""
    if isinstance(image, Tensor):
        if image.ndim < 2:
            raise TypeError(f"An image tensor is (..., height, width), but got the shape {tuple(image.shape)}.")
        channels, height, width = (1, *image.shape)[-3:]
        return channels, height, width
    if not is_pil(image):
        raise TypeError(
            f"Expected a PIL image or a tensor, but got {type(image).__name__}. Put ToTensor() or ToPILImage() first."
        )
    return len(image.getbands()), image.height, image.width
