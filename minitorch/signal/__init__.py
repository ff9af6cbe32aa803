"""Signal processing."""

from ..backend.namespaces import publish as _publish
from . import windows

__all__ = ["windows"]

_publish(__name__)
