"""Image datasets, transforms and files, under torchvision's names."""

from ..backend.namespaces import publish as _publish
from . import datasets, io, models, transforms, utils

__all__ = ["datasets", "io", "models", "transforms", "utils"]

_publish(__name__)
