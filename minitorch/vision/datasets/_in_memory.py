"""Datasets whose images are one array of bytes, and the quick way from that array to a batch."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitorch import Tensor
from minitorch.backend.arrays import Array

from ...core.basics import constant
from ...core.mode import read
from .._pictures import pillow
from ..transforms import Compose, ConvertImageDtype, Normalize, PILToTensor, ToTensor
from ..transforms._composing import Transform, in_turn
from ..transforms.functional._converting import planes_to_tensor
from ..transforms.v2 import ToDtype, ToImage
from .vision import VisionDataset, apply


class InMemoryDataset(VisionDataset):
    """`data` holds the images as (count, height, width[, channels]), and `targets` their class numbers.

    Programs slice and replace both, so they are looked up afresh for every sample.
    """

    data: Tensor | Array
    targets: Tensor | list[int]
    classes: list[str]

    def __init__(
        self,
        root: str | os.PathLike[str],
        train: bool = True,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
        download: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        self.train = train
        if download:
            self.download()
        self._load()

    def download(self) -> None:
        """Fetch the files that are not under `root` yet."""
        raise NotImplementedError

    def _load(self) -> None:
        raise NotImplementedError

    @property
    def class_to_idx(self) -> dict[str, int]:
        """The number of each class, by its name."""
        return {name: number for number, name in enumerate(self.classes)}

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        return self._samples([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[tuple[Any, Any]]:
        if type(self).__getitem__ is InMemoryDataset.__getitem__:
            return self._samples(indices)
        return [self[index] for index in indices]

    def extra_repr(self) -> str:
        return f"Split: {'Train' if self.train else 'Test'}"

    def _samples(self, indices: Sequence[int]) -> list[tuple[Any, Any]]:
        rows = [operator.index(index) for index in indices]
        images, remaining = _start_together(np.asarray(self.data)[rows], _steps(self.transform))
        targets = self.targets
        labels = [targets[row] for row in rows] if isinstance(targets, list) else np.asarray(targets)[rows].tolist()
        return [
            (in_turn(remaining, image), apply(self.target_transform, label)) for image, label in zip(images, labels)
        ]


def _steps(transform: Transform | None) -> list[Transform]:
    if type(transform) is Compose:
        return [step for part in transform.transforms for step in _steps(part)]
    return [] if transform is None else [transform]


def _start_together(pixels: Array, steps: list[Transform]) -> tuple[list[Any], list[Transform]]:
    """The images after those first steps that can treat a whole batch at once, and the steps that remain.

    These steps treat each pixel alone, so the result is the same, and no PIL image is made.
    """
    if not (steps and type(steps[0]) in (ToTensor, PILToTensor, ToImage) and pixels.dtype == np.uint8):
        return [pillow().fromarray(image) for image in pixels], steps
    planes = pixels[:, None] if pixels.ndim == 3 else pixels.transpose(0, 3, 1, 2)
    batch = planes_to_tensor(planes) if type(steps[0]) is ToTensor else constant(planes)
    steps = steps[1:]
    while steps and type(steps[0]) in (Normalize, ConvertImageDtype, ToDtype):
        batch = steps.pop(0)(batch)
    return [constant(image) for image in read(batch, "A dataset")], steps
