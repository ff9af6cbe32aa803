"""Transforms of colour and sharpness."""

from __future__ import annotations

import math
from collections.abc import Sequence

import minitorch
from minitorch import Tensor
from minitorch.nn import Module

from .._pictures import Picture, dimensions
from . import functional
from ._base import Described, Sometimes, Span, check_span, uniform
from .functional._color import checked_kernel
from .functional._shared import Size

__all__ = ["ColorJitter", "GaussianBlur", "Grayscale", "RandomGrayscale"]


class Grayscale(Described, Module):
    """Take the colour out, leaving one channel or three equal ones."""

    _shown = ("num_output_channels",)

    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__()
        self.num_output_channels = num_output_channels

    def forward(self, img: Picture) -> Picture:
        return functional.rgb_to_grayscale(img, self.num_output_channels)


class RandomGrayscale(Sometimes):
    """Take the colour out with probability `p`, and keep the number of channels."""

    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p)

    def forward(self, img: Picture) -> Picture:
        return functional.rgb_to_grayscale(img, dimensions(img)[0]) if self._acts() else img


class ColorJitter(Described, Module):
    """Adjust four qualities by random factors, in a random order.

    Each is a range (low, high), or the largest step away from the factor that changes nothing.
    """

    _shown = ("brightness", "contrast", "saturation", "hue")

    def __init__(self, brightness: Span = 0, contrast: Span = 0, saturation: Span = 0, hue: Span = 0) -> None:
        super().__init__()
        self.brightness, self.contrast = _factors(brightness, "brightness"), _factors(contrast, "contrast")
        self.saturation, self.hue = _factors(saturation, "saturation"), _factors(hue, "hue")

    @staticmethod
    def get_params(
        brightness: Sequence[float] | None,
        contrast: Sequence[float] | None,
        saturation: Sequence[float] | None,
        hue: Sequence[float] | None,
    ) -> tuple[Tensor, *tuple[float | None, ...]]:
        """Draw the order, and then a factor from each range that is not None."""
        order = minitorch.randperm(4)
        return order, *(uniform(*span) if span else None for span in (brightness, contrast, saturation, hue))

    def forward(self, img: Picture) -> Picture:
        order, *factors = self.get_params(self.brightness, self.contrast, self.saturation, self.hue)
        for place in order.tolist():
            if factors[place] is not None:
                img = getattr(functional, f"adjust_{self._shown[place]}")(img, factors[place])
        return img


class GaussianBlur(Described, Module):
    """Blur, with a standard deviation that is `sigma` or is drawn from that range."""

    _shown = ("kernel_size", "sigma")

    def __init__(self, kernel_size: Size, sigma: Span = (0.1, 2.0)) -> None:
        super().__init__()
        self.kernel_size = checked_kernel(kernel_size)
        self.sigma = sigma if isinstance(sigma, Sequence) else (sigma, sigma)
        check_span(self.sigma, "sigma", 0)

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        """Draw a standard deviation."""
        return uniform(sigma_min, sigma_max)

    def forward(self, img: Picture) -> Picture:
        return functional.gaussian_blur(img, self.kernel_size, self.get_params(*self.sigma))


def _factors(span: Span, name: str) -> tuple[float, float] | None:
    """The range to draw from, or None if it would change nothing."""
    neutral, least, most = (0, -0.5, 0.5) if name == "hue" else (1, 0, math.inf)
    if not isinstance(span, Sequence):
        span = (max(neutral - span, least), neutral + span)
    check_span(span, name, least, most)
    return None if span[0] == span[1] == neutral else (float(span[0]), float(span[1]))
