"""Sharing a dataset among the processes of a distributed run."""

from __future__ import annotations

from collections.abc import Iterator, Sized

import numpy as np

from ...distributed import get_rank, get_world_size
from ...ops.random.draws import randperm
from ...ops.random.generator import Generator
from .sampler import Sampler

__all__ = ["DistributedSampler"]


class DistributedSampler(Sampler[int]):
    """Every `num_replicas`-th index of a shuffle that all the processes agree on, starting at `rank`.

    The shares are made equal by repeating the first indices, or with `drop_last` by leaving out the last. Call
    `set_epoch` before each epoch, or all of them have the same order.
    """

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        self.num_replicas = get_world_size() if num_replicas is None else num_replicas
        self.rank = get_rank() if rank is None else rank
        if not 0 <= self.rank < self.num_replicas:
            raise ValueError(f"rank must be from 0 to {self.num_replicas - 1}, but got {self.rank}.")
        self.dataset = dataset
        self.shuffle = shuffle
        self.seed = seed
        self.drop_last = drop_last
        self.epoch = 0
        self.num_samples = (len(dataset) + (0 if drop_last else self.num_replicas - 1)) // self.num_replicas
        self.total_size = self.num_samples * self.num_replicas

    def __iter__(self) -> Iterator[int]:
        size = len(self.dataset)
        places = np.arange(self.rank, self.total_size, self.num_replicas) % max(size, 1)
        if self.shuffle:
            generator = Generator().manual_seed(self.seed + self.epoch)
            places = randperm(size, generator=generator, device="cpu").numpy()[places]
        return map(int, places)

    def __len__(self) -> int:
        return self.num_samples

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle, which depends only on `seed + epoch`."""
        self.epoch = epoch
