"""Tensors whose rows differ in length."""

from . import reduce as _reduce  # noqa: F401 (registers the reductions)
from .join import cat
from .tensor import RaggedTensor, map_flat_values

__all__ = ["RaggedTensor", "cat", "map_flat_values"]
