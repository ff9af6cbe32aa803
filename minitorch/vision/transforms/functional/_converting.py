"""Between PIL images, arrays and tensors, and between ranges of values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

import minitorch
from minitorch import Tensor
from minitorch.backend.arrays import Array

from ..._pictures import dimensions, is_pil, pillow

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = [
    "convert_image_dtype",
    "get_dimensions",
    "get_image_num_channels",
    "get_image_size",
    "normalize",
    "pil_to_tensor",
    "to_pil_image",
    "to_tensor",
]

PerChannel: TypeAlias = float | Sequence[float] | Array | Tensor

# By the number of channels. The first of each is the default.
_BYTE_MODES = {1: ("L",), 2: ("LA",), 3: ("RGB", "YCbCr", "HSV"), 4: ("RGBA", "CMYK", "RGBX")}
_WIDE_MODES = {"int16": ("I;16",), "int32": ("I",), "float32": ("F",)}


def get_dimensions(img: Tensor | Image) -> list[int]:
    """`[channels, height, width]`."""
    return list(dimensions(img))


def get_image_size(img: Tensor | Image) -> list[int]:
    """`[width, height]`, in Pillow's order."""
    return get_dimensions(img)[:0:-1]


def get_image_num_channels(img: Tensor | Image) -> int:
    """The number of channels."""
    return dimensions(img)[0]


def to_tensor(pic: Image | Array) -> Tensor:
    """A PIL image or an array of (height, width[, channels]) as (channels, height, width).

    Bytes become floats in [0, 1]. Other dtypes keep their values.
    """
    if is_pil(pic):
        pixels = np.array(pic.convert("L") if pic.mode == "1" else pic)
    elif not isinstance(pic, np.ndarray):
        hint = " It is a tensor already: leave ToTensor() out." if isinstance(pic, Tensor) else ""
        raise TypeError(f"Expected a PIL image or a NumPy array, but got {type(pic).__name__}.{hint}")
    elif pic.ndim not in (2, 3):
        raise ValueError(f"An image array is (height, width[, channels]), but got the shape {pic.shape}.")
    else:
        pixels = pic
    return planes_to_tensor(np.atleast_3d(pixels).transpose(2, 0, 1))


def planes_to_tensor(planes: Array) -> Tensor:
    """The last step of `to_tensor`, for any number of images whose channels come before their rows."""
    if planes.dtype == np.uint8:
        planes = np.divide(planes, 255, dtype=minitorch.get_default_dtype()._storage, order="C")
    return minitorch.from_numpy(np.ascontiguousarray(planes))


def pil_to_tensor(pic: Image) -> Tensor:
    """A PIL image as (channels, height, width), with its dtype and values as they are."""
    if not is_pil(pic):
        raise TypeError(f"Expected a PIL image, but got {type(pic).__name__}.")
    pixels = np.array(pic.convert("L")) > 0 if pic.mode == "1" else np.array(pic)
    return minitorch.from_numpy(np.atleast_3d(pixels).transpose(2, 0, 1))


def to_pil_image(pic: Tensor | Array, mode: str | None = None) -> Image:
    """A tensor of ([channels,] height, width) or an array of (height, width[, channels]) as a PIL image.

    Floats are taken to lie in [0, 1], unless `mode` is "F".
    """
    if not isinstance(pic, Tensor | np.ndarray):
        raise TypeError(f"Expected a tensor or a NumPy array, but got {type(pic).__name__}.")
    if pic.ndim not in (2, 3):
        raise ValueError(f"Expected one image, of 2 or 3 dimensions, but got the shape {tuple(pic.shape)}.")
    if isinstance(pic, Tensor):
        pic = (pic.permute(1, 2, 0) if pic.ndim == 3 else pic).detach().cpu().numpy()
    pixels = np.atleast_3d(pic)
    height, width, channels = pixels.shape
    if channels not in _BYTE_MODES:
        raise ValueError(f"An image has 1 to 4 channels, but got {channels}. In a tensor the channels come first.")
    if pixels.dtype.kind == "f" and mode != "F":
        with np.errstate(invalid="ignore"):
            pixels = (pixels * 255).astype(np.uint8)
    modes = _BYTE_MODES[channels] if pixels.dtype == np.uint8 else _WIDE_MODES.get(pixels.dtype.name)
    if modes is None or (channels > 1 and pixels.dtype != np.uint8):
        raise TypeError(f"Pillow has no mode for {channels} channels of {pixels.dtype}. Convert to uint8 or float.")
    if mode not in (None, *modes):
        raise ValueError(f"For {channels} channels of {pixels.dtype}, mode must be one of {modes}, but got {mode!r}.")
    image: Image = pillow().frombytes(mode or modes[0], (width, height), pixels.tobytes())
    return image


def white_level(dtype: minitorch.dtype) -> int:
    """The value of full brightness: 1 for floats, and the largest value for integers."""
    return 1 if dtype.is_floating_point or dtype is minitorch.bool else minitorch.iinfo(dtype).max


def convert_image_dtype(image: Tensor, dtype: minitorch.dtype = minitorch.float32) -> Tensor:
    """Change the dtype and rescale, so that white stays white."""
    if not isinstance(image, Tensor):
        raise TypeError(f"Expected a tensor, but got {type(image).__name__}. Put PILToTensor() first.")
    old, new = white_level(image.dtype), white_level(dtype)
    if image.dtype is dtype or old == new:
        return image.to(dtype)
    if dtype.is_floating_point:
        return image.to(dtype) / old
    if not image.is_floating_point():
        return (
            (image // ((old + 1) // (new + 1))).to(dtype) if old > new else image.to(dtype) * ((new + 1) // (old + 1))
        )
    if dtype.itemsize >= max(image.dtype.itemsize, 4):
        raise RuntimeError(f"{image.dtype} is too coarse to be scaled to the range of {dtype}. Use a narrower integer.")
    return (image * (new + 0.999)).to(dtype)  # so that every level, white too, gets an equal share of [0, 1]


def normalize(tensor: Tensor, mean: PerChannel, std: PerChannel, inplace: bool = False) -> Tensor:
    """`(tensor[..., c, :, :] - mean[c]) / std[c]` for each channel `c`."""
    if not (isinstance(tensor, Tensor) and tensor.is_floating_point()):
        found = tensor.dtype if isinstance(tensor, Tensor) else type(tensor).__name__
        raise TypeError(f"Normalize expects a float tensor, but got {found}. Put ToTensor() before it.")
    if tensor.ndim < 3:
        raise ValueError(f"Normalize expects (..., channels, height, width), but got the shape {tuple(tensor.shape)}.")
    shift, scale = _per_channel(mean, tensor, "mean"), _per_channel(std, tensor, "std")
    if not (scale.all() if isinstance(std, Tensor) else np.all(std)):
        raise ValueError(f"Normalize would divide by zero: std={std} holds a 0.")
    return (tensor.sub_(shift) if inplace else tensor - shift).div_(scale)


def _per_channel(values: PerChannel, images: Tensor, name: str) -> Tensor:
    column = minitorch.as_tensor(values, images.dtype, images.device)
    if column.ndim != 1:
        return column
    if len(column) not in (1, images.shape[-3]):
        raise RuntimeError(
            f"Normalize got {len(column)} values in {name} for images of {images.shape[-3]} channel(s). "
            "Give one value for each channel, such as (0.5,) for grey images."
        )
    return column.view(-1, 1, 1)
