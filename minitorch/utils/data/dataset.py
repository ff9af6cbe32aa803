"""Collections of samples, and ways to cut and join them."""

from __future__ import annotations

import bisect
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar, cast

from ..._tensor import Tensor
from ...ops.random.draws import randperm
from ...ops.random.generator import Generator

__all__ = [
    "ChainDataset",
    "ConcatDataset",
    "Dataset",
    "IterableDataset",
    "StackDataset",
    "Subset",
    "TensorDataset",
    "random_split",
]

T_co = TypeVar("T_co", covariant=True)


class Dataset(Generic[T_co]):
    """Samples that are looked up by index. A subclass defines `__getitem__` and `__len__`.

    It may also define `__getitems__(indices)`, which returns the list of samples for a whole batch.

    Example:
        >>> class Squares(torch.utils.data.Dataset):
        ...     def __len__(self):
        ...         return 4
        ...     def __getitem__(self, index):
        ...         return index, index**2
        >>> next(iter(torch.utils.data.DataLoader(Squares(), batch_size=4)))
        [tensor([0, 1, 2, 3]), tensor([0, 1, 4, 9])]
    """

    def __getitem__(self, index: Any) -> T_co:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__(self, index).")

    def __add__(self, other: Dataset[T_co]) -> Dataset[T_co]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[T_co], Iterable[T_co]):
    """A stream of samples. A subclass defines `__iter__`.

    Each worker of a loader runs its own copy, and can ask `get_worker_info` which share to produce.
    """

    def __add__(self, other: Dataset[T_co]) -> Dataset[T_co]:
        return ChainDataset([self, other])


def size_of(dataset: object) -> int:
    """`len(dataset)`. `Dataset` itself has no `__len__`, because not every dataset knows its length."""
    return len(cast("Sized", dataset))


def samples_at(dataset: Any, indices: Sequence[Any]) -> list[Any]:
    """The samples for a batch."""
    fetch = getattr(dataset, "__getitems__", None)
    return fetch(indices) if fetch else [dataset[index] for index in indices]


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample `i` is row `i` of each tensor."""

    def __init__(self, *tensors: Tensor) -> None:
        for tensor in tensors:
            if not callable(getattr(tensor, "size", None)):
                raise TypeError(f"TensorDataset takes tensors, but got a {type(tensor).__name__}. Use as_tensor().")
        if len(set(rows := [tensor.size(0) for tensor in tensors])) > 1:
            raise AssertionError(f"Size mismatch: the tensors need the same number of rows, but have {rows}.")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(tensor[index] for tensor in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


class StackDataset(Dataset[Any]):
    """Sample `i` is the tuple of each dataset's sample `i`, or their dict if the datasets are given by name."""

    def __init__(self, *args: Dataset[Any], **kwargs: Dataset[Any]) -> None:
        if bool(args) == bool(kwargs):
            raise ValueError("StackDataset takes at least one dataset, and either all by position or all by name.")
        sizes = [size_of(dataset) for dataset in args or kwargs.values()]
        if len(set(sizes)) > 1:
            raise ValueError(f"Size mismatch: the datasets need the same length, but have {sizes}.")
        self.datasets = args or kwargs
        self._length = sizes[0]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: dataset[index] for name, dataset in self.datasets.items()}
        return tuple(dataset[index] for dataset in self.datasets)

    def __len__(self) -> int:
        return self._length


class ConcatDataset(Dataset[T_co]):
    """Several datasets, one after another."""

    def __init__(self, datasets: Iterable[Dataset[T_co]]) -> None:
        self.datasets = list(datasets)
        if not self.datasets:
            raise AssertionError("ConcatDataset needs at least one dataset.")
        if any(isinstance(dataset, IterableDataset) for dataset in self.datasets):
            raise AssertionError("ConcatDataset cannot index into an IterableDataset. Use ChainDataset.")
        self.cumulative_sizes = list(itertools.accumulate(map(size_of, self.datasets)))

    def __getitem__(self, index: Any) -> T_co:
        if not -len(self) <= index < len(self):
            raise (ValueError if index < 0 else IndexError)(f"Index {index} is outside the {len(self)} samples.")
        index = index % len(self)
        part = bisect.bisect_right(self.cumulative_sizes, index)
        return self.datasets[part][index - self.cumulative_sizes[part - 1] if part else index]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """Several streams, one after another."""

    def __init__(self, datasets: Iterable[Dataset[Any]]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        for dataset in self.datasets:
            if not isinstance(dataset, IterableDataset):
                raise AssertionError(f"A {type(dataset).__name__} is not an IterableDataset. Use ConcatDataset.")
            yield from dataset

    def __len__(self) -> int:
        return sum(map(size_of, self.datasets))


class Subset(Dataset[T_co]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset[T_co], indices: Sequence[int]) -> None:
        self.dataset = dataset
        self.indices = indices

    def __getitem__(self, index: Any) -> T_co:
        return self.dataset[[self.indices[i] for i in index] if isinstance(index, list) else self.indices[index]]

    def __getitems__(self, indices: Sequence[int]) -> list[T_co]:
        if type(self).__getitem__ is not Subset.__getitem__:  # a subclass changes the samples
            return [self[index] for index in indices]
        return samples_at(self.dataset, [self.indices[index] for index in indices])

    def __len__(self) -> int:
        return len(self.indices)


def random_split(
    dataset: Dataset[T_co], lengths: Sequence[float], generator: Generator | None = None
) -> list[Subset[T_co]]:
    """Deal the samples at random into subsets. `lengths` are counts, or fractions that add up to 1."""
    total = size_of(dataset)
    if math.isclose(sum(lengths), 1) and sum(lengths) <= 1:
        lengths = _counts(lengths, total)
    if sum(lengths) != total or min(lengths, default=0) < 0:
        raise ValueError(
            f"Cannot split {total} samples into {list(lengths)}. Give counts that add up to {total}, or "
            "fractions that add up to 1."
        )
    order = iter(randperm(total, generator=generator, device="cpu").tolist())
    return [Subset(dataset, list(itertools.islice(order, int(length)))) for length in lengths]


def _counts(fractions: Sequence[float], total: int) -> list[int]:
    """Each share rounded down. What is left goes one by one to the first shares."""
    counts = [math.floor(total * fraction) for fraction in fractions]
    for spare in range(total - sum(counts)):
        counts[spare % len(counts)] += 1
    if 0 in counts:
        warnings.warn(f"Split {counts.index(0)} gets none of the {total} samples.", stacklevel=3)
    return counts
