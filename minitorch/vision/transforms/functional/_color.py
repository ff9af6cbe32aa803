"""Changing the values of pixels and not their places: colour and blur."""

from __future__ import annotations

from collections.abc import Sequence

import minitorch
from minitorch import Tensor
from minitorch.nn.functional import conv2d

from ..._pictures import Picture, dimensions, pillow
from ._converting import convert_image_dtype, pil_to_tensor, to_pil_image, white_level
from ._geometry import pad
from ._shared import Size, as_float_batch, pair

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_hue",
    "adjust_saturation",
    "gaussian_blur",
    "rgb_to_grayscale",
    "to_grayscale",
]


def rgb_to_grayscale(img: Picture, num_output_channels: int = 1) -> Picture:
    """The luma of ITU-R BT.601, about `0.3 red + 0.59 green + 0.11 blue`, in one channel or in three."""
    if num_output_channels not in (1, 3):
        raise ValueError(f"num_output_channels must be 1 or 3, but got {num_output_channels}.")
    colored = _is_colored(img)
    if not isinstance(img, Tensor):
        return img.convert("L").convert("L" if num_output_channels == 1 else "RGB")
    if colored:
        red, green, blue = img.split(1, -3)
        img = (0.2989 * red + 0.587 * green + 0.114 * blue).to(img.dtype)
    return minitorch.cat([img] * num_output_channels, -3)


to_grayscale = rgb_to_grayscale


def adjust_brightness(img: Picture, brightness_factor: float) -> Picture:
    """Scale the distance from black."""
    return _enhance(img, "Brightness", brightness_factor)


def adjust_contrast(img: Picture, contrast_factor: float) -> Picture:
    """Scale the distance from the image's mean grey."""
    return _enhance(img, "Contrast", contrast_factor)


def adjust_saturation(img: Picture, saturation_factor: float) -> Picture:
    """Scale each pixel's distance from its own grey."""
    return _enhance(img, "Color", saturation_factor)


def _enhance(img: Picture, quality: str, factor: float) -> Picture:
    """`factor * img + (1 - factor) * base`, where the base is the image with none of `quality`."""
    if factor < 0:
        raise ValueError(f"The factor cannot be negative, but got {factor}. A factor of 1 changes nothing.")
    colored = _is_colored(img)
    if not isinstance(img, Tensor):
        enhanced: Picture = getattr(pillow("ImageEnhance"), quality)(img).enhance(factor)
        return enhanced
    if quality == "Color" and not colored:
        return img
    base = minitorch.zeros_like(img) if quality == "Brightness" else rgb_to_grayscale(img)
    if quality == "Contrast":
        base = (base if base.is_floating_point() else base.float()).mean((-3, -2, -1), keepdim=True)
    return (float(factor) * img + (1.0 - factor) * base).clamp(0, white_level(img.dtype)).to(img.dtype)


def adjust_hue(img: Picture, hue_factor: float) -> Picture:
    """Turn the colour wheel by `hue_factor` of a full turn, from -0.5 to 0.5."""
    if not -0.5 <= hue_factor <= 0.5:
        raise ValueError(f"hue_factor must lie in [-0.5, 0.5], but got {hue_factor}.")
    if not _is_colored(img):
        return img
    if not isinstance(img, Tensor):
        hues, *others = img.convert("HSV").split()
        turned = hues.point([(level + int(hue_factor * 255)) % 256 for level in range(256)])
        merged: Picture = pillow().merge("HSV", [turned, *others]).convert(img.mode)
        return merged
    rgb = convert_image_dtype(img)
    red, green, blue = rgb.split(1, -3)
    value = rgb.amax(-3, keepdim=True)
    chroma = value - rgb.amin(-3, keepdim=True)
    # The hue counts sixths of a turn: red is at 0, green at 2 and blue at 4.
    unless_red = minitorch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    hue = minitorch.where(value == red, green - blue, unless_red) / chroma.masked_fill(chroma == 0, 1)
    phase = (hue + 6 * hue_factor + rgb.new_tensor([5, 3, 1]).view(3, 1, 1)) % 6
    return convert_image_dtype(value - chroma * minitorch.minimum(phase, 4 - phase).clamp(0, 1), img.dtype)


def _is_colored(img: Picture) -> bool:
    channels = dimensions(img)[0]
    if isinstance(img, Tensor) and (channels not in (1, 3) or img.ndim < 3):
        raise TypeError(f"Expected (..., 1 or 3 channels, height, width), but got the shape {tuple(img.shape)}.")
    return channels > 1


def gaussian_blur(img: Picture, kernel_size: Size, sigma: float | Sequence[float] | None = None) -> Picture:
    """Average over a window with weights `exp(-distance² / 2 sigma²)`. Pairs are (x, y), and edges are mirrored."""
    sizes, channels = checked_kernel(kernel_size), dimensions(img)[0]
    if sigma is None:
        sigma = [0.15 * size + 0.35 for size in sizes]
    sigmas = list(sigma) if isinstance(sigma, Sequence) else [sigma]
    if len(sigmas) not in (1, 2) or min(sigmas) <= 0:
        raise ValueError(f"sigma must be one or two positive numbers, but got {sigma}.")
    if not isinstance(img, Tensor):
        return to_pil_image(gaussian_blur(pil_to_tensor(img), sizes, sigmas), img.mode)

    def blur(batch: Tensor) -> Tensor:
        across, down = (
            (-0.5 * (batch.new_tensor(range(-(size // 2), size // 2 + 1)) / spread) ** 2).softmax(0)
            for size, spread in zip(sizes, (sigmas[0], sigmas[-1]))
        )
        padded = pad(batch, [size // 2 for size in sizes], padding_mode="reflect")
        return conv2d(padded, down.outer(across).expand(channels, 1, -1, -1), groups=channels)

    return as_float_batch(img, blur)


def checked_kernel(kernel_size: Size) -> tuple[int, int]:
    """The window's width and height."""
    sizes = pair(kernel_size, "kernel_size")
    if any(size < 1 or size % 2 == 0 for size in sizes):
        raise ValueError(f"kernel_size must be odd and positive, but got {kernel_size}.")
    return sizes
