"""Images of noise, for trying a program without a download."""

from __future__ import annotations

from typing import Any

import minitorch

from ..transforms._composing import Transform
from ..transforms.functional import to_pil_image
from .vision import VisionDataset, apply

__all__ = ["FakeData"]


class FakeData(VisionDataset):
    """`size` random PIL images with random labels. Item i depends only on `i + random_offset`."""

    def __init__(
        self,
        size: int = 1000,
        image_size: tuple[int, int, int] = (3, 224, 224),
        num_classes: int = 10,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
        random_offset: int = 0,
    ) -> None:
        super().__init__(transform=transform, target_transform=target_transform)
        self.size, self.image_size, self.num_classes, self.random_offset = size, image_size, num_classes, random_offset

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        if index >= self.size:
            raise IndexError(f"FakeData has {self.size} items, but was asked for item {index}.")
        generator = minitorch.Generator().manual_seed(int(index) + self.random_offset)
        image = minitorch.randn(self.image_size, generator=generator, device="cpu")
        label = int(minitorch.randint(self.num_classes, (1,), generator=generator, device="cpu"))
        return apply(self.transform, to_pil_image(image)), apply(self.target_transform, label)
