"""The order in which samples are visited. A sampler draws nothing until its first index is asked for."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Generic, TypeVar

from ..._tensor import Tensor
from ...backend import dtypes
from ...ops.creation.factories import as_tensor, empty
from ...ops.random.draws import randint, randperm
from ...ops.random.generator import Generator
from ...ops.random.sampling import multinomial
from .dataset import size_of

__all__ = [
    "BatchSampler",
    "RandomSampler",
    "Sampler",
    "SequentialSampler",
    "SubsetRandomSampler",
    "WeightedRandomSampler",
]

T_co = TypeVar("T_co", covariant=True)

_CHUNK = 4096  # indices are made into Python's ints this many at a time


class Sampler(Generic[T_co]):
    """The base of samplers. A subclass defines `__iter__`, and `__len__` if its loader should have a length."""

    def __init__(self, data_source: Sized | None = None) -> None:
        """Older subclasses pass their dataset up, although only they use it."""

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__(self).")


class SequentialSampler(Sampler[int]):
    """0, 1, 2 and so on."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """A new shuffle each time, or with `replacement` independent draws. More samples than there are reshuffle."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source = data_source
        self.replacement = _flag("replacement", replacement, TypeError)
        self._num_samples = num_samples
        self.generator = generator
        if num_samples is None and not len(data_source):
            raise ValueError("Cannot shuffle an empty dataset (num_samples=0). Check where its samples come from.")
        _positive("num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        """How many indices one pass gives."""
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        size, count = len(self.data_source), self.num_samples
        generator = self.generator or Generator().manual_seed(draw_seed(None))
        if self.replacement:
            for start in range(0, count, 32):
                yield from randint(size, (min(32, count - start),), generator=generator, device="cpu").tolist()
        else:
            # The last shuffle is drawn even if none of it is needed, which keeps `generator` in step with PyTorch's.
            for start in range(0, count + 1, size):
                yield from _one_by_one(randperm(size, generator=generator, device="cpu")[: count - start])

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given indices, newly shuffled each time."""

    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices = indices
        self.generator = generator

    def __iter__(self) -> Iterator[int]:
        for place in _one_by_one(randperm(len(self.indices), generator=self.generator, device="cpu")):
            yield self.indices[place]

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """Draws index `i` with a probability in proportion to `weights[i]`."""

    def __init__(
        self,
        weights: Sequence[float] | Tensor,
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        self.num_samples = _positive("num_samples", num_samples)
        self.replacement = _flag("replacement", replacement, ValueError)
        self.weights = as_tensor(weights, dtype=dtypes.float64, device="cpu")
        self.generator = generator
        if self.weights.ndim != 1:
            raise ValueError(f"Expected one weight for each sample, but got shape {tuple(self.weights.shape)}.")

    def __iter__(self) -> Iterator[int]:
        yield from _one_by_one(multinomial(self.weights, self.num_samples, self.replacement, generator=self.generator))

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[T_co]]):
    """Lists of `batch_size` indices from another sampler. `drop_last` leaves out a shorter list at the end."""

    def __init__(self, sampler: Iterable[T_co], batch_size: int, drop_last: bool) -> None:
        self.sampler = sampler
        self.batch_size = _positive("batch_size", batch_size)
        self.drop_last = _flag("drop_last", drop_last, ValueError)

    def __iter__(self) -> Iterator[list[T_co]]:
        indices = iter(self.sampler)
        while batch := list(itertools.islice(indices, self.batch_size)):
            if len(batch) == self.batch_size or not self.drop_last:
                yield batch

    def __len__(self) -> int:
        full, rest = divmod(size_of(self.sampler), self.batch_size)
        return full + (rest > 0 and not self.drop_last)


def draw_seed(generator: Generator | None) -> int:
    """A seed for another generator."""
    return int(empty((), dtype=dtypes.int64, device="cpu").random_(generator=generator))


def _one_by_one(indices: Tensor) -> Iterator[int]:
    array = indices.numpy()
    for start in range(0, len(array), _CHUNK):
        yield from array[start : start + _CHUNK].tolist()


def _positive(name: str, value: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value <= 0:
        raise ValueError(f"{name} must be a positive int, but got {value!r}.")
    return value


def _flag(name: str, value: bool, error: type[Exception]) -> bool:
    if not isinstance(value, bool):
        raise error(f"{name} must be True or False, but got {value!r}.")
    return value
