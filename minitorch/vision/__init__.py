"""Image datasets, transforms, files and models, under torchvision's names."""

import typing as _typing

from ..backend.namespaces import publish as _publish
from . import datasets, io, transforms, utils

if _typing.TYPE_CHECKING:
    from . import models, ops

__all__ = ["datasets", "io", "models", "ops", "transforms", "utils"]

__version__ = "0.28.0+minitorch"  # the torchvision that it follows

_publish(__name__, {"models": "vision.models", "ops": "vision.ops"})
