"""The top-level names of ragged, sparse, segment and sequence operations."""

from .ragged import RaggedTensor
from .sparse import SparseTensor

__all__ = ["RaggedTensor", "SparseTensor"]
