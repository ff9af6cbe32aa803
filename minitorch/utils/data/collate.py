"""Turning a list of samples into a batch that has the structure of one sample."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np

from ... import ragged
from ..._tensor import Tensor
from ...backend import dtypes
from ...ops.api import Structured
from ...ops.creation.factories import as_tensor, tensor
from ...ops.shape.join import stack

__all__ = ["default_collate", "default_convert", "ragged_collate"]


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack tensors, arrays and numbers along a new first dimension, field by field in tuples, lists and dicts.

    Strings stay as they are. Python's floats become float64.
    """
    first = batch[0]
    if isinstance(first, np.ndarray) and first.dtype.kind not in "OSU":
        return default_collate([as_tensor(sample) for sample in batch])
    if isinstance(first, Tensor):
        return _stacked(batch)
    if isinstance(first, Structured):
        return stack(list(batch))
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, np.number | np.bool_ | int | float):
        return tensor(batch, dtype=dtypes.float64 if isinstance(first, float) else None)
    return _by_field(batch, default_collate)


def ragged_collate(batch: Sequence[Any]) -> Any:
    """Like `default_collate`, but sequences become the rows of a ragged tensor, and so need no padding.

    A sequence is a tensor or array that is not 0-d, or a list of numbers or strings, which may be nested. The
    result is ragged even when the lengths happen to agree.
    """
    first = batch[0]
    if isinstance(first, ragged.RaggedTensor):
        return ragged.stack(list(batch))
    if isinstance(first, Tensor | np.ndarray) and first.ndim:
        return ragged.stack([as_tensor(sample) for sample in batch])
    if isinstance(first, list) and all(map(_is_plain, batch)):
        return ragged.constant(list(batch))
    if isinstance(first, Mapping | tuple | list):
        return _by_field(batch, ragged_collate)
    return default_collate(batch)


def default_convert(data: Any) -> Any:
    """One sample with its NumPy arrays and scalars made into tensors."""
    if isinstance(data, np.ndarray | np.generic):
        return data if data.dtype.kind in "OSU" else as_tensor(data)
    if isinstance(data, Mapping | Sequence) and not isinstance(data, str | bytes):
        return _by_field([data], lambda field: default_convert(field[0]))
    return data


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, list) else isinstance(value, int | float | str | np.generic)


def _stacked(batch: Sequence[Tensor]) -> Tensor:
    for place, sample in enumerate(batch):
        if isinstance(sample, Tensor) and sample._array.shape != batch[0]._array.shape:
            raise RuntimeError(
                f"The samples of a batch must be of equal size, but sample 0 has shape {tuple(batch[0].shape)} and "
                f"sample {place} has {tuple(sample.shape)}. Pad them, or pass collate_fn=ragged_collate."
            )
    return stack(list(batch))


def _by_field(batch: Sequence[Any], collate: Callable[[Sequence[Any]], Any]) -> Any:
    first = batch[0]
    if isinstance(first, Mapping):
        named = {key: collate([sample[key] for sample in batch]) for key in first}
        if not isinstance(first, MutableMapping):
            return named
        result = copy.copy(first)  # which keeps its class and its attributes
        result.update(named)
        return result
    if not isinstance(first, Sequence):
        found = f"an array of {first.dtype}" if isinstance(first, np.ndarray) else type(first).__name__
        raise TypeError(
            f"A batch can hold tensors, arrays of numbers, numbers, strings, tuples, lists and dicts, but found "
            f"{found}. Convert it in the dataset, or pass a collate_fn."
        )
    if len(lengths := {len(sample) for sample in batch}) > 1:
        raise RuntimeError(
            f"The lists in a batch must be of equal size, but have the lengths {sorted(lengths)}. "
            "Pad them, or pass collate_fn=ragged_collate."
        )
    fields = [collate(field) for field in zip(*batch)]
    return type(first)(*fields) if hasattr(first, "_fields") else fields
