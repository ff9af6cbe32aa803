"""The handle that every `register_..._hook` returns."""

from ..tape.hooks import RemovableHandle

__all__ = ["RemovableHandle"]
