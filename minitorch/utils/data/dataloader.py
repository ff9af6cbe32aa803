"""The loader: a sampler gives indices, the dataset gives their samples, and a collate function makes a batch."""

from __future__ import annotations

import functools
import itertools
import multiprocessing
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.context import BaseContext
from typing import Any, Generic, Self, TypeVar

from ...backend.namespaces import publish
from ...ops.random.generator import Generator
from ._fetching import Fetcher
from ._worker import Job, get_worker_info
from ._worker_pool import WorkerPool
from .collate import default_collate, default_convert
from .dataset import Dataset, IterableDataset, size_of
from .sampler import BatchSampler, RandomSampler, Sampler, SequentialSampler, draw_seed

__all__ = ["DataLoader", "Dataset", "Sampler", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)

_HAS_PROCESSES = sys.platform not in ("emscripten", "wasi")

# The samplers are built from these, so a later change would have no effect.
_FIXED = ("dataset", "batch_size", "sampler", "batch_sampler", "drop_last", "persistent_workers")


class DataLoader(Generic[T_co]):
    """The batches of a dataset. Each `for` loop over it is one epoch.

    Args:
        dataset: The samples: a `Dataset`, a list, or an `IterableDataset`.
        batch_size: How many samples make a batch. None gives the samples one by one.
        shuffle: Whether each epoch takes a new random order.
        sampler: The indices in an order of your own, in place of `shuffle`.
        batch_sampler: A list of indices for each batch, in place of the three above and `drop_last`.
        num_workers: How many processes load batches. With 0, this one does.
        collate_fn: Makes a batch from a list of samples. By default, each field is stacked.
        pin_memory, pin_memory_device: Hints that change nothing here.
        drop_last: Whether to leave out a last batch that is not full.
        timeout: How many seconds to wait for a worker's batch. 0 is no limit.
        worker_init_fn: Called in each worker, with its number, as it starts.
        multiprocessing_context: How workers are started, such as "spawn".
        generator: The `Generator` for the shuffling and for the workers' seeds.
        prefetch_factor: How many batches each worker works ahead. By default 2.
        persistent_workers: Whether the workers stay alive between epochs.
        in_order: If False, the workers' batches come as soon as they are ready.

    Shape:
        Samples of (...) -> batches of (batch_size, ...)

    Example:
        >>> data = torch.utils.data.TensorDataset(torch.zeros(5, 3), torch.arange(5))
        >>> for inputs, labels in torch.utils.data.DataLoader(data, batch_size=3):
        ...     print(tuple(inputs.shape), labels)
        (3, 3) tensor([0, 1, 2])
        (2, 3) tensor([3, 4])
    """

    _pool: WorkerPool | None = None  # persistent workers

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: str | BaseContext | None = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        _check_order(dataset, batch_size, bool(shuffle), sampler is not None, batch_sampler is not None, drop_last)
        _check_workers(
            num_workers,
            timeout,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers or None,
            multiprocessing_context=multiprocessing_context,
        )
        if isinstance(dataset, IterableDataset):
            sampler = itertools.repeat(None)
        elif sampler is None:
            sampler = RandomSampler(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        if isinstance(multiprocessing_context, str):
            multiprocessing_context = multiprocessing.get_context(multiprocessing_context)
        self.dataset = dataset
        self.batch_size = batch_size
        self.sampler = sampler
        self.batch_sampler = batch_sampler
        self.num_workers = num_workers
        self.collate_fn = collate_fn or (default_convert if batch_sampler is None else default_collate)
        self.pin_memory = pin_memory
        self.pin_memory_device = pin_memory_device
        self.drop_last = drop_last
        self.timeout = timeout
        self.worker_init_fn = worker_init_fn
        self.multiprocessing_context = multiprocessing_context
        self.generator = generator
        self.prefetch_factor = prefetch_factor or (2 if num_workers else None)
        self.persistent_workers = persistent_workers
        self.in_order = in_order
        self._pool = None

    def __setattr__(self, name: str, value: object) -> None:
        if name in _FIXED and "_pool" in vars(self):
            raise ValueError(f"A DataLoader's {name} cannot be changed. Make a new DataLoader.")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None}

    def __len__(self) -> int:
        stream = self._stream()
        return size_of(self._keys() if stream is None else stream)

    def __iter__(self) -> Iterator[Any]:
        if self._pool is not None and self._pool.is_running():
            return _Epoch(self, self._pool.begin(self._keys()))
        fetcher = Fetcher(self.dataset, self.collate_fn, self.batch_sampler is not None, self._stream())
        seed = draw_seed(self.generator)  # also without workers, so that their number changes no later draw
        if self.num_workers and not _HAS_PROCESSES:
            _say_there_are_no_workers()
        if not self.num_workers or not _HAS_PROCESSES:
            return _Epoch(self, fetcher.batches(self._keys()))
        job = Job(fetcher, self.worker_init_fn, self.num_workers, seed)
        context = self.multiprocessing_context or multiprocessing.get_context()
        pool = WorkerPool(job, context, self.prefetch_factor or 2, self.timeout, self.in_order, self.persistent_workers)
        if self.persistent_workers:
            self._pool = pool
        return _Epoch(self, pool.begin(self._keys()))

    def _keys(self) -> Iterable[Any]:
        """What is looked up for each batch. For a stream, placeholders without end."""
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def _stream(self) -> Iterable[Any] | None:
        if not isinstance(self.dataset, IterableDataset):
            return None
        return self.dataset if self.batch_size is None else BatchSampler(self.dataset, self.batch_size, self.drop_last)


@functools.cache  # so that it is said once
def _say_there_are_no_workers() -> None:
    warnings.warn("A browser has no processes, so DataLoader runs without the workers asked for.", stacklevel=3)


class _Epoch:
    """An iterator over batches that has a length, which progress bars ask for."""

    def __init__(self, loader: DataLoader[Any], batches: Iterator[Any]) -> None:
        self._loader = loader
        self._batches = batches

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._loader)


_BaseDataLoaderIter = _Epoch  # PyTorch's name, by which Lightning knows what it cannot pickle


def _check_order(
    dataset: object, batch_size: int | None, shuffle: bool, sampler: bool, batch_sampler: bool, drop_last: bool
) -> None:
    if isinstance(dataset, IterableDataset) and (shuffle or sampler or batch_sampler):
        raise ValueError("An IterableDataset sets its own order. Leave out shuffle, sampler and batch_sampler.")
    if sampler and shuffle:
        raise ValueError("sampler and shuffle=True would both set the order. Leave one out.")
    if batch_sampler and (batch_size != 1 or shuffle or sampler or drop_last):
        raise ValueError("batch_sampler makes the batches. Leave out batch_size, shuffle, sampler and drop_last.")
    if batch_size is None and drop_last:
        raise ValueError("batch_size=None makes no batches, so there is no last one to drop. Leave out drop_last.")


def _check_workers(num_workers: int, timeout: float, **options: Any) -> None:
    if num_workers < 0 or timeout < 0:
        raise ValueError(f"num_workers and timeout must not be negative, but got {num_workers} and {timeout}.")
    for name, value in (options | {"timeout": timeout or None}).items():
        if value is not None and not num_workers:
            raise ValueError(f"{name} applies only to workers. Set num_workers above 0, or leave it out.")
    if options["prefetch_factor"] is not None and options["prefetch_factor"] < 1:
        raise ValueError(f"prefetch_factor must be at least 1, but got {options['prefetch_factor']}.")


publish(__name__)
