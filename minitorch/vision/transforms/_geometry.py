"""Transforms that resize, crop, pad, flip or erase."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import minitorch
from minitorch import Tensor
from minitorch.nn import Module

from .._pictures import Picture, dimensions
from . import functional
from ._base import Described, Sometimes, check_span, uniform, up_to
from .functional._geometry import checked_margins
from .functional._resampling import BILINEAR, InterpolationMode, as_mode
from .functional._shared import Fill, Size, fill_values, pair

__all__ = [
    "CenterCrop",
    "Pad",
    "RandomCrop",
    "RandomErasing",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomVerticalFlip",
    "Resize",
]


class Resize(Described, Module):
    """Resize to (height, width), or with one number so that the shorter side has that length."""

    _shown = ("size", "interpolation", "max_size", "antialias")

    def __init__(
        self,
        size: Size,
        interpolation: InterpolationMode | int = BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        pair(size, "size")
        self.size, self.interpolation, self.max_size, self.antialias = size, as_mode(interpolation), max_size, antialias

    def forward(self, img: Picture) -> Picture:
        return functional.resize(img, self.size, self.interpolation, self.max_size, self.antialias)


class CenterCrop(Described, Module):
    """Cut (height, width) out of the middle."""

    _shown = ("size",)

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = pair(size, "size")

    def forward(self, img: Picture) -> Picture:
        return functional.center_crop(img, self.size)


class Pad(Described, Module):
    """Add a border, as `functional.pad` describes."""

    _shown = ("padding", "fill", "padding_mode")

    def __init__(self, padding: Size, fill: Fill = 0, padding_mode: str = "constant") -> None:
        super().__init__()
        checked_margins(padding, padding_mode)
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def forward(self, img: Picture) -> Picture:
        return functional.pad(img, self.padding, self.fill, self.padding_mode)


class RandomCrop(Described, Module):
    """Pad, and then cut (height, width) from a random place."""

    _shown = ("size", "padding")

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Fill = 0,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__()
        self.size, self.padding, self.pad_if_needed = pair(size, "size"), padding, pad_if_needed
        self.fill, self.padding_mode = fill, padding_mode

    @staticmethod
    def get_params(img: Picture, output_size: tuple[int, int]) -> tuple[int, int, int, int]:
        """Draw the top, left, height and width of a crop."""
        (_, rows, columns), (height, width) = dimensions(img), output_size
        if height > rows or width > columns:
            raise ValueError(
                f"Cannot crop {(height, width)} out of an image of {(rows, columns)}. Pass pad_if_needed=True."
            )
        if (height, width) == (rows, columns):
            return 0, 0, height, width
        return up_to(rows - height), up_to(columns - width), height, width

    def forward(self, img: Picture) -> Picture:
        if self.padding is not None:
            img = functional.pad(img, self.padding, self.fill, self.padding_mode)
        if self.pad_if_needed:
            _, rows, columns = dimensions(img)
            lacking = max(self.size[1] - columns, 0), max(self.size[0] - rows, 0)
            img = functional.pad(img, lacking, self.fill, self.padding_mode)
        return functional.crop(img, *self.get_params(img, self.size))


class RandomResizedCrop(Described, Module):
    """Cut a random box and resize it. Its share of the area lies in `scale`, and its width over height in `ratio`."""

    _shown = ("size", "scale", "ratio", "interpolation", "antialias")

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: InterpolationMode | int = BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        check_span(scale, "scale", 0)
        check_span(ratio, "ratio", 0)
        self.size, self.scale, self.ratio = pair(size, "size"), scale, ratio
        self.interpolation, self.antialias = as_mode(interpolation), antialias

    @staticmethod
    def get_params(img: Picture, scale: Sequence[float], ratio: Sequence[float]) -> tuple[int, int, int, int]:
        """Draw the top, left, height and width of a crop. If no draw fits, it is the largest central one."""
        _, rows, columns = dimensions(img)
        for width, height in _random_boxes(rows * columns, scale, ratio):
            if 0 < height <= rows and 0 < width <= columns:
                return up_to(rows - height), up_to(columns - width), height, width
        height, width = min(rows, round(columns / min(ratio))), min(columns, round(rows * max(ratio)))
        return (rows - height) // 2, (columns - width) // 2, height, width

    def forward(self, img: Picture) -> Picture:
        box = self.get_params(img, self.scale, self.ratio)
        return functional.resized_crop(img, *box, self.size, self.interpolation, self.antialias)

    def _settings(self) -> dict[str, object]:
        spans = {name: tuple(round(end, 4) for end in getattr(self, name)) for name in ("scale", "ratio")}
        return super()._settings() | spans


class RandomHorizontalFlip(Sometimes):
    """Exchange left and right with probability `p`."""

    def forward(self, img: Picture) -> Picture:
        return functional.hflip(img) if self._acts() else img


class RandomVerticalFlip(Sometimes):
    """Exchange top and bottom with probability `p`."""

    def forward(self, img: Picture) -> Picture:
        return functional.vflip(img) if self._acts() else img


class RandomErasing(Sometimes):
    """With probability `p`, overwrite a random box of a tensor with `value`, or with normal noise if that is "random".

    The box's share of the area lies in `scale`, and its height over width in `ratio` (Zhong et al., 2017).
    """

    _shown = ("p", "scale", "ratio", "value", "inplace")

    def __init__(
        self,
        p: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: float | Sequence[float] | str = 0,
        inplace: bool = False,
    ) -> None:
        super().__init__(p)
        check_span(scale, "scale", 0, 1)
        check_span(ratio, "ratio", 0)
        if isinstance(value, str) and value != "random":
            raise ValueError(f"value must be a number, one for each channel, or 'random', but got {value!r}.")
        self.scale, self.ratio, self.value, self.inplace = scale, ratio, value, inplace

    def forward(self, img: Tensor) -> Tensor:
        if not self._acts():
            return img
        channels, rows, columns = dimensions(img)
        for height, width in _random_boxes(rows * columns, self.scale, self.ratio):
            if height < rows and width < columns:
                if isinstance(self.value, str):
                    patch = minitorch.randn(channels, height, width, dtype=minitorch.float32)
                else:
                    patch = minitorch.tensor(fill_values(self.value, channels)).view(-1, 1, 1)
                top, left = up_to(rows - height), up_to(columns - width)
                return functional.erase(img, top, left, height, width, patch, self.inplace)
        return img


def _random_boxes(area: int, scale: Sequence[float], ratio: Sequence[float]) -> Iterator[tuple[int, int]]:
    """Ten tries at two sides whose product is a share of `area`. The logarithm of their ratio is uniform."""
    for _ in range(10):
        share = area * uniform(*scale)
        stretch = math.exp(uniform(*map(math.log, ratio)))
        yield round(math.sqrt(share * stretch)), round(math.sqrt(share / stretch))
