"""TensorFlow's operations on sequences that PyTorch has no name for."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ._tensor import Tensor
from .backend import devices, dtypes
from .backend.arrays import Array, Shape
from .core.basics import constant
from .core.mode import read
from .kernels.text.edits import edit_distances
from .ops.checks import require_same_device
from .ops.creation import factories
from .ops.elementwise.compare import _isin
from .ragged import RaggedTensor
from .ragged.build import integer_array, require_all
from .sparse import SparseTensor, reorder

__all__ = ["add_n", "edit_distance", "invert_permutation", "listdiff"]

_Term = TypeVar("_Term", Tensor, RaggedTensor, SparseTensor)


def add_n(inputs: Sequence[_Term]) -> _Term:
    """The sum of tensors that have one shape and dtype. Nothing broadcasts."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("add_n() needs a list of at least one tensor.")
    for place, term in enumerate(inputs):
        if not isinstance(term, Tensor | RaggedTensor | SparseTensor):
            raise TypeError(f"add_n() expects tensors, but got {type(term).__name__} at position {place}.")
        if (term.shape, term.dtype) != (inputs[0].shape, inputs[0].dtype):
            raise ValueError(
                f"add_n() needs one shape and dtype, but input 0 has {tuple(inputs[0].shape)} and {inputs[0].dtype}, "
                f"and input {place} has {tuple(term.shape)} and {term.dtype}."
            )
    total: _Term = functools.reduce(operator.add, inputs) if len(inputs) > 1 else inputs[0].clone()
    return total


def listdiff(x: Any, y: Any, out_idx: dtypes.dtype = dtypes.int64) -> tuple[Tensor, Tensor]:
    """The elements of the vector `x` that are not in the vector `y`, in order, and their positions in `x`.

    >>> [part.tolist() for part in listdiff([5, 1, 5, 3], [1])]
    [[5, 5, 3], [0, 2, 3]]
    """
    x, y = factories.as_tensor(x), factories.as_tensor(y)
    if x.ndim != 1 or y.ndim != 1:
        raise ValueError(f"listdiff() needs two vectors, but got shapes {tuple(x.shape)} and {tuple(y.shape)}.")
    require_same_device("listdiff", x, y)
    _require_comparable("listdiff", x, y)
    (places,) = _isin(x, y, True).nonzero(as_tuple=True)
    return x[places], places.to(out_idx)


def invert_permutation(x: Any) -> Tensor:
    """The vector `y` with `y[x[i]] = i`, where `x` holds each of 0 to `len(x) - 1` once."""
    x = factories.as_tensor(x)
    places = integer_array(x, "x", x.device)
    require_all((places >= 0) & (places < len(places)), places, "x", f"hold numbers from 0 to {len(places) - 1}")
    inverse, counting = np.empty_like(places), np.arange(len(places), like=places)
    inverse[places] = counting
    require_all(inverse[places] == counting, places, "x", "hold each number only once")
    return constant(inverse.astype(x._array.dtype))


def edit_distance(
    hypothesis: SparseTensor | RaggedTensor, truth: SparseTensor | RaggedTensor, normalize: bool = True
) -> Tensor:
    """The Levenshtein distance between sequences that lie along the last dimension, as a dense float32 tensor.

    `normalize` divides each by the length of its truth. Against an empty truth that gives infinity, or 0 if the
    hypothesis is empty too. A sequence that only one side has room for is empty on the other.
    """
    for side in (hypothesis, truth):
        if not isinstance(side, SparseTensor | RaggedTensor):
            raise TypeError(f"edit_distance() expects sparse or ragged tensors, but got {type(side).__name__}.")
    ours, theirs = (reorder(side.to_sparse().detach().to(devices.CPU)) for side in (hypothesis, truth))
    if ours.ndim != theirs.ndim or ours.ndim < 2 or ours.dense_dim() or theirs.dense_dim():
        raise ValueError(
            "edit_distance() needs the same number of dimensions, at least 2 and all of them sparse, but got shapes "
            f"{tuple(ours.shape)} and {tuple(theirs.shape)}."
        )
    _require_comparable("edit_distance", ours._entries, theirs._entries)
    shape = tuple(map(max, ours.shape[:-1], theirs.shape[:-1]))
    our_splits, their_splits = _sequence_splits(ours, shape), _sequence_splits(theirs, shape)
    edits = edit_distances(
        read(ours._entries, "edit_distance()"), our_splits, read(theirs._entries, "edit_distance()"), their_splits
    )
    distances = constant(edits.astype(np.float32))
    if normalize:
        distances = (distances / constant(np.diff(their_splits))).masked_fill(distances == 0, 0)
    return distances.reshape(shape).to(hypothesis.device)


def _sequence_splits(ordered: SparseTensor, shape: Shape) -> Array:
    sequences = np.ravel_multi_index(tuple(ordered._positions.T[:-1]), [size or 1 for size in shape])
    return np.searchsorted(sequences, np.arange(math.prod(shape) + 1))


def _require_comparable(function: str, first: Tensor, second: Tensor) -> None:
    if len(first) and len(second) and (first.dtype is dtypes.string) != (second.dtype is dtypes.string):
        raise TypeError(f"{function}() cannot compare {first.dtype} with {second.dtype}.")
