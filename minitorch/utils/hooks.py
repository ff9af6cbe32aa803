"""The handle that every `register_..._hook` returns."""

from ..backend.namespaces import publish
from ..tape.hooks import RemovableHandle

__all__ = ["RemovableHandle"]


publish(__name__)
