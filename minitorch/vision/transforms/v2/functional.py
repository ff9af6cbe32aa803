"""The same functions as in `transforms.functional`, but for one that resizes bytes without leaving them."""

from __future__ import annotations

from minitorch import Tensor, uint8
from minitorch.backend.namespaces import publish
from minitorch.nn.functional import interpolate

from ..._pictures import Picture
from .. import functional as _first
from ..functional import *  # noqa: F403  # this module is the same but for `resize`
from ..functional._resampling import BILINEAR, InterpolationMode, _resized, as_mode
from ..functional._shared import Size

__all__ = list(vars(_first)["__all__"])


def resize(  # type: ignore[no-redef]
    img: Picture,
    size: Size,
    interpolation: InterpolationMode | int = BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Picture:
    """`transforms.functional.resize`. A uint8 tensor is rounded after each dimension, as Pillow does it."""
    mode = as_mode(interpolation).value
    if not (isinstance(img, Tensor) and img.dtype is uint8 and mode in ("bilinear", "bicubic")):
        return _first.resize(img, size, interpolation, max_size, antialias)
    new = _resized((img.shape[-2], img.shape[-1]), size, max_size)
    planes = interpolate(img.reshape(1, -1, *img.shape[-2:]), new, mode=mode, antialias=bool(antialias))
    return planes.view(*img.shape[:-2], *new)


publish(__name__)
