"""Random rotations and affine maps."""

from __future__ import annotations

from collections.abc import Sequence

from minitorch.nn import Module

from .._pictures import Picture
from . import functional
from ._base import Described, Span, check_span, uniform
from .functional._resampling import NEAREST, InterpolationMode, as_mode
from .functional._shared import Fill

__all__ = ["RandomAffine", "RandomRotation"]


class RandomRotation(Described, Module):
    """Turn by an angle drawn from `degrees`, which is (low, high) or a number that stands for both signs."""

    _shown = ("degrees", "interpolation", "expand", "center", "fill")

    def __init__(
        self,
        degrees: Span,
        interpolation: InterpolationMode | int = NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Fill = 0,
    ) -> None:
        super().__init__()
        self.degrees, self.interpolation = _angles(degrees, "degrees"), as_mode(interpolation)
        self.expand, self.center, self.fill = expand, center, fill or 0

    @staticmethod
    def get_params(degrees: Sequence[float]) -> float:
        """Draw an angle."""
        return uniform(*degrees)

    def forward(self, img: Picture) -> Picture:
        return functional.rotate(
            img, self.get_params(self.degrees), self.interpolation, self.expand, self.center, self.fill
        )

    def _settings(self) -> dict[str, object]:
        return {name: value for name, value in super()._settings().items() if value is not None}


class RandomAffine(Described, Module):
    """A random `functional.affine`.

    `translate` holds the largest moves as shares of the width and height. `shear` is a range of degrees along x,
    which may be followed by one along y.
    """

    _shown = ("degrees", "translate", "scale", "shear", "interpolation", "fill", "center")

    def __init__(
        self,
        degrees: Span,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Span | None = None,
        interpolation: InterpolationMode | int = NEAREST,
        fill: Fill = 0,
        center: Sequence[float] | None = None,
    ) -> None:
        super().__init__()
        if translate is not None:
            check_span(sorted(translate) if isinstance(translate, Sequence) else translate, "translate", 0, 1)
        if scale is not None:
            check_span(scale, "scale", 0)
        if isinstance(shear, Sequence) and len(shear) == 4:
            shear = _angles(shear[:2], "shear") + _angles(shear[2:], "shear")
        elif shear is not None:
            shear = _angles(shear, "shear")
        self.degrees, self.translate, self.scale, self.shear = _angles(degrees, "degrees"), translate, scale, shear
        self.interpolation, self.fill, self.center = as_mode(interpolation), fill or 0, center

    @staticmethod
    def get_params(
        degrees: Sequence[float],
        translate: Sequence[float] | None,
        scale_ranges: Sequence[float] | None,
        shears: Sequence[float] | None,
        img_size: Sequence[int],
    ) -> tuple[float, tuple[int, int], float, tuple[float, float]]:
        """Draw the angle, move, scale and shears for an image of (width, height)."""
        angle, right, down = uniform(*degrees), 0, 0
        if translate is not None:
            right, down = (round(uniform(-share * size, share * size)) for share, size in zip(translate, img_size))
        scale = uniform(*scale_ranges) if scale_ranges else 1.0
        along_x, along_y = (uniform(*shears[at : at + 2]) if shears and shears[at:] else 0.0 for at in (0, 2))
        return angle, (right, down), scale, (along_x, along_y)

    def forward(self, img: Picture) -> Picture:
        drawn = self.get_params(self.degrees, self.translate, self.scale, self.shear, functional.get_image_size(img))
        return functional.affine(img, *drawn, self.interpolation, self.fill, self.center)

    def _settings(self) -> dict[str, object]:
        return {name: value for name, value in super()._settings().items() if value not in (None, 0, NEAREST)}


def _angles(degrees: Span, name: str) -> list[float]:
    span = degrees if isinstance(degrees, Sequence) else (-degrees, degrees)
    check_span(span, name)
    return [float(end) for end in span]
