"""The top-level names of linear algebra."""

from .ops.products import cross, kron

__all__ = ["cross", "kron"]
