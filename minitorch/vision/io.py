"""Reading image files into tensors."""

from __future__ import annotations

import enum
import io
import os

from minitorch import Tensor
from minitorch.backend.namespaces import publish

from ._pictures import pillow
from .transforms.functional import pil_to_tensor

__all__ = ["ImageReadMode", "decode_image", "read_image"]


class ImageReadMode(enum.Enum):
    """Which channels to read. `UNCHANGED` keeps the file's own."""

    UNCHANGED = 0
    GRAY = 1
    GRAY_ALPHA = 2
    RGB = 3
    RGB_ALPHA = 4
    RGBA = RGB_ALPHA


_PILLOW_MODES = {"GRAY": "L", "GRAY_ALPHA": "LA", "RGB": "RGB", "RGB_ALPHA": "RGBA"}


def decode_image(
    input: Tensor | str | os.PathLike[str],
    mode: ImageReadMode | str = ImageReadMode.UNCHANGED,
    apply_exif_orientation: bool = False,
) -> Tensor:
    """The uint8 tensor of (channels, height, width) in a file, given its path or a tensor of its bytes."""
    name = (ImageReadMode[mode.upper()] if isinstance(mode, str) else mode).name
    source = io.BytesIO(input.cpu().numpy().tobytes()) if isinstance(input, Tensor) else input
    opener = pillow().open
    try:
        with opener(source) as image:
            upright = pillow("ImageOps").exif_transpose(image) if apply_exif_orientation else image
            return pil_to_tensor(
                upright.convert(_PILLOW_MODES[name]) if name in _PILLOW_MODES else upright
            ).contiguous()
    except OSError as error:
        raise RuntimeError(
            f"Could not read {'the bytes' if source is not input else input} as an image: {error}"
        ) from error


def read_image(
    path: str | os.PathLike[str],
    mode: ImageReadMode | str = ImageReadMode.UNCHANGED,
    apply_exif_orientation: bool = False,
) -> Tensor:
    """`decode_image` for a path."""
    return decode_image(path, mode, apply_exif_orientation)


publish(__name__)
