"""TensorFlow's exceptions."""

from ..backend.namespaces import publish

__all__ = ["InvalidArgumentError", "OpError"]


class OpError(Exception):
    """An operation failed."""

    @property
    def message(self) -> str:
        """What went wrong."""
        return str(self)


class InvalidArgumentError(OpError, ValueError):
    """An operation cannot take these shapes, dtypes or values."""


publish(__name__)
