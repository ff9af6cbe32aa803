"""TensorFlow's exceptions."""

__all__ = ["InvalidArgumentError", "OpError"]


class OpError(Exception):
    """An operation failed."""

    @property
    def message(self) -> str:
        """What went wrong."""
        return str(self)


class InvalidArgumentError(OpError, ValueError):
    """An operation cannot take these shapes, dtypes or values."""
