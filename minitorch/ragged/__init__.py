"""Tensors whose rows differ in length."""

from ..backend.namespaces import publish as _publish
from . import dispatch as _dispatch  # noqa: F401 (lets the ordinary operations take ragged tensors)
from .along import positions
from .broadcast import map_flat_values
from .indexing import boolean_mask, gather
from .join import cat, stack
from .nested_lists import constant
from .ranges import range
from .tensor import RaggedTensor

__all__ = [
    "RaggedTensor",
    "boolean_mask",
    "cat",
    "constant",
    "gather",
    "map_flat_values",
    "positions",
    "range",
    "stack",
]

_publish(__name__)
