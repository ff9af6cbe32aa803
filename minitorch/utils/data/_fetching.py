"""Making one batch, in the main process or in a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._tensor import Tensor
from ...ops.creation.factories import from_numpy
from .collate import default_collate
from .dataset import Subset, TensorDataset, samples_at


@dataclass
class Fetcher:
    """How a loader gets its batches. A dataset is looked up by keys, unless it is a `stream` of sample lists."""

    dataset: Any
    collate: Callable[[Any], Any]
    batched: bool
    stream: Iterable[Any] | None

    def fetch(self, key: Any) -> Any:
        """The batch for a list of indices, or without batching the sample for one index."""
        if not self.batched:
            return self.collate(self.dataset[key])
        if self.collate is default_collate and (rows := _rows_at_once(self.dataset, key)) is not None:
            return rows
        return self.collate(samples_at(self.dataset, key))

    def batches(self, keys: Iterable[Any]) -> Iterator[Any]:
        """One epoch. Unlike a generator, it can go on after a sample has raised an error."""
        return map(self.fetch, keys) if self.stream is None else map(self.collate, self.stream)


def _rows_at_once(dataset: Any, indices: Any) -> list[Tensor] | None:
    """The batch by one indexing of each tensor, if that is sure to equal collating the samples one by one."""
    while _behaves_as(dataset, Subset):
        dataset, indices = dataset.dataset, [dataset.indices[index] for index in indices]
    if not (_behaves_as(dataset, TensorDataset) and all(isinstance(tensor, Tensor) for tensor in dataset.tensors)):
        return None
    if not all(type(index) is int or _is_one_index(index) for index in indices):
        return None
    rows = from_numpy(np.fromiter(indices, np.int64))
    return [tensor[rows].contiguous() for tensor in dataset.tensors]


def _is_one_index(index: object) -> bool:
    if isinstance(index, Tensor):
        return not index.ndim and index._array.dtype.kind == "i"
    return isinstance(index, np.integer)


def _behaves_as(dataset: object, kind: type) -> bool:
    return all(
        getattr(type(dataset), name, None) is getattr(kind, name, None) for name in ("__getitem__", "__getitems__")
    )
