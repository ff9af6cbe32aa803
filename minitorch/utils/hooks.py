"""The handle that every `register_..._hook` returns."""

from .._tensor.hooks import RemovableHandle
from ..backend.namespaces import publish

__all__ = ["RemovableHandle"]


publish(__name__)
