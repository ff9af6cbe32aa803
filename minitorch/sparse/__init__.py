"""Tensors that store only their nonzero elements."""

from .tensor import SparseTensor

__all__ = ["SparseTensor"]
