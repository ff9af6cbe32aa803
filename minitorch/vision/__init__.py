"""Image datasets, transforms and files, under torchvision's names."""

from ..backend.namespaces import publish as _publish
from . import datasets, io, models, transforms, utils

__all__ = ["datasets", "io", "models", "transforms", "utils"]

__version__ = "0.28.0+minitorch"  # the torchvision that it follows

_publish(__name__)
