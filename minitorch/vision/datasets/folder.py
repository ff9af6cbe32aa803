"""Datasets laid out as `root/class name/file`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._pictures import pillow
from ..transforms._composing import Transform
from .vision import VisionDataset, apply

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["DatasetFolder", "ImageFolder"]

IMG_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


def default_loader(path: str | os.PathLike[str]) -> Image:
    """The image in a file, as RGB."""
    with pillow().open(path) as opened:
        try:
            image: Image = opened.convert("RGB")
        except OSError as error:
            raise OSError(f"Could not read {path}: {error}") from error
    return image


class DatasetFolder(VisionDataset):
    """Each subfolder of `root` is a class, and `loader` reads a sample from each file in it, at any depth.

    Files are picked either by their `extensions` or by `is_valid_file`. `allow_empty` permits a class with none.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        loader: Callable[[str], Any],
        extensions: Sequence[str] | None = None,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(root, transform=transform, target_transform=target_transform)
        self.loader, self.extensions = loader, extensions
        self.classes, self.class_to_idx = self.find_classes(self.root)
        self.samples = self.make_dataset(self.root, self.class_to_idx, extensions, is_valid_file, allow_empty)
        self.targets = [target for _, target in self.samples]

    def find_classes(self, directory: str | os.PathLike[str]) -> tuple[list[str], dict[str, int]]:
        """The class names in sorted order, and the number of each."""
        names = sorted(name for name in os.listdir(directory) if os.path.isdir(os.path.join(directory, name)))
        if not names:
            raise FileNotFoundError(
                f"{directory} has no subfolders. Put the files of each class in a folder of its own."
            )
        return names, {name: number for number, name in enumerate(names)}

    @staticmethod
    def make_dataset(
        directory: str | os.PathLike[str],
        class_to_idx: dict[str, int],
        extensions: Sequence[str] | None = None,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> list[tuple[str, int]]:
        """The path and class number of every sample, in an order that is the same on every run."""
        if (extensions is None) == (is_valid_file is None):
            raise ValueError("Pass exactly one of extensions and is_valid_file.")
        endings = (extensions,) if isinstance(extensions, str) else tuple(extensions or ())
        accepts = is_valid_file or (lambda path: path.lower().endswith(endings))
        samples, empty = [], []
        for name, number in sorted(class_to_idx.items()):
            tree = sorted(os.walk(os.path.join(os.path.expanduser(directory), name), followlinks=True))
            paths = [os.path.join(folder, file) for folder, _, files in tree for file in sorted(files)]
            found = [(path, number) for path in paths if accepts(path)]
            samples += found
            empty += [] if found else [name]
        if empty and not allow_empty:
            raise FileNotFoundError(
                f"In {directory}, the classes {empty} have no {'/'.join(endings) or 'valid'} file. "
                "Remove those folders, or pass allow_empty=True."
            )
        return samples

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        path, target = self.samples[index]
        return apply(self.transform, self.loader(path)), apply(self.target_transform, target)


class ImageFolder(DatasetFolder):
    """A `DatasetFolder` of image files, which are read as RGB."""

    def __init__(
        self,
        root: str | os.PathLike[str],
        transform: Transform | None = None,
        target_transform: Transform | None = None,
        loader: Callable[[str], Any] = default_loader,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        extensions = None if is_valid_file else IMG_EXTENSIONS
        super().__init__(root, loader, extensions, transform, target_transform, is_valid_file, allow_empty)
        self.imgs = self.samples
