"""The base class of the image datasets."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from minitorch.utils.data import Dataset

from ..transforms._composing import Transform

__all__ = ["VisionDataset"]


class StandardTransform:
    """One transform for the image and another for its target, as a function of both."""

    def __init__(self, transform: Transform | None = None, target_transform: Transform | None = None) -> None:
        self.transform, self.target_transform = transform, target_transform

    def __call__(self, input: Any, target: Any) -> tuple[Any, Any]:
        return apply(self.transform, input), apply(self.target_transform, target)

    def __repr__(self) -> str:
        lines = [type(self).__name__]
        for title, transform in (("Transform: ", self.transform), ("Target transform: ", self.target_transform)):
            if transform is not None:
                lines.append(title + repr(transform).replace("\n", "\n" + " " * len(title)))
        return "\n".join(lines)


class VisionDataset(Dataset[tuple[Any, Any]]):
    """A dataset with a `root` folder and transforms. A subclass defines `__getitem__` and `__len__`."""

    def __init__(
        self,
        root: str | os.PathLike[str] = "",
        transforms: Callable[[Any, Any], tuple[Any, Any]] | None = None,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
    ) -> None:
        if transform is not None or target_transform is not None:
            if transforms is not None:
                raise ValueError("Pass either transforms, or transform and target_transform, but not both.")
            transforms = StandardTransform(transform, target_transform)
        self.root = os.path.expanduser(root) if isinstance(root, str) else root
        self.transforms, self.transform, self.target_transform = transforms, transform, target_transform

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__(self).")

    def extra_repr(self) -> str:
        """Lines that a subclass adds to its description."""
        return ""

    def __repr__(self) -> str:
        lines = [f"Dataset {type(self).__name__}", f"Number of datapoints: {len(self)}"]
        lines += [f"Root location: {self.root}"] if self.root else []
        lines += self.extra_repr().splitlines()
        lines += [] if self.transforms is None else [repr(self.transforms)]
        return "\n    ".join(lines)


def apply(transform: Transform | None, value: Any) -> Any:
    """`transform(value)`, where no transform means no change."""
    return value if transform is None else transform(value)
