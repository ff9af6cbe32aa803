"""The one layer of torchvision's `ops` that fine-tuning uses."""

from ...backend.namespaces import publish as _publish
from .misc import *

_publish(__name__)
