"""Labelled texts as tensors, and the shares of them that are set aside."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import minitorch
from minitorch import RaggedTensor, Tensor

from .features import Features
from .inputs import Label, Pairs
from .settings import Training

_WITHHELD_SHARE, _FEWEST_WITHHELD, _MOST_WITHHELD = 0.1, 10, 2000


class Dataset(NamedTuple):
    """A row of token ids and a row of class numbers for each example. A label that training does not have is -1."""

    ids: RaggedTensor
    classes: RaggedTensor

    @classmethod
    def of(cls, pairs: Pairs, names: Sequence[Label], features: Features, device: str) -> Dataset:
        numbers = {name: number for number, name in enumerate(names)}
        classes = RaggedTensor.from_row_lengths(
            minitorch.tensor([numbers.get(name, -1) for _, labels in pairs for name in labels], dtype=minitorch.int64),
            minitorch.tensor([len(labels) for _, labels in pairs], dtype=minitorch.int64),
        )
        return cls(features.ids([text for text, _ in pairs]).to(device), classes.to(device))

    @property
    def size(self) -> int:
        return len(self.classes)

    def take(self, rows: Tensor | slice) -> Dataset:
        return Dataset(self.ids[rows], self.classes[rows])


def held_out(pairs: Pairs, training: Training) -> tuple[Pairs, Pairs]:
    """The examples to train on, and the random share `training.holdout` to validate on."""
    if not training.holdout:
        return pairs, []
    order = _shuffled(len(pairs), training.seed)
    count = max(int(training.holdout * len(pairs)), 1)
    return [pairs[place] for place in order[count:]], [pairs[place] for place in order[:count]]


def to_withhold(pairs: Pairs, seed: int) -> list[int]:
    """The places of a few random examples to calibrate on. Each of their labels is also on an example that stays."""
    order = _shuffled(len(pairs), seed)
    count = min(int(_WITHHELD_SHARE * len(pairs)), _MOST_WITHHELD)
    staying = {label for place in order[count:] for label in pairs[place][1]}
    places = [place for place in order[:count] if staying.issuperset(pairs[place][1])]
    return places if len(places) >= _FEWEST_WITHHELD else []


def _shuffled(count: int, seed: int) -> list[int]:
    order: list[int] = minitorch.randperm(count, generator=minitorch.Generator().manual_seed(seed)).tolist()
    return order
