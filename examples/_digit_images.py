"""Labelled 28 × 28 images of digits: read from MNIST's files, or drawn here."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import minitorch
from minitorch import Tensor, nn
from minitorch.vision.datasets.mnist import read_idx

# The path of the pen for each digit. Each pair of figures is a point's column and row, on a grid of 0 to 8.
_STROKES = [
    "40 21 14 27 48 67 74 61 40",
    "22 40 48",
    "12 30 50 72 64 18 78",
    "11 40 61 63 34 75 67 48 17",
    "58 50 15 75",
    "70 20 24 53 75 67 48 17",
    "60 31 15 27 48 67 65 44 15",
    "10 70 38",
    "44 22 40 62 44 16 38 58 76 44",
    "63 34 12 30 61 63 58",
]


class Digits(NamedTuple):
    images: Tensor  # (count, 1, 28, 28), from 0 for paper to 1 for ink
    labels: Tensor

    def to(self, device: str) -> Digits:
        return Digits(self.images.to(device), self.labels.to(device))


def load(folder: Path | None) -> tuple[Digits, Digits]:
    """Digits to train on and to test on. Without MNIST's training files, the last fifth is kept for the test."""
    if folder is not None and any(folder.glob("train-images*")):
        return _read(folder, "train"), _read(folder, "t10k")
    images, labels = _draw(2500) if folder is None else _read(folder, "t10k")
    cut = len(labels) * 4 // 5
    return Digits(images[:cut], labels[:cut]), Digits(images[cut:], labels[cut:])


def _draw(count: int) -> Digits:
    labels = minitorch.arange(count) % 10
    images = minitorch.empty(count, 1, 28, 28)
    for digit, stroke in enumerate(_STROKES):
        corners = minitorch.tensor([[float(figure) - 4 for figure in point] for point in stroke.split()])
        images[digit::10, 0] = _handwritten(corners, len(labels[digit::10]))
    return Digits(images, labels)


def _handwritten(corners: Tensor, count: int) -> Tensor:
    """Images of one path, each with a shake, a slant and a shift of its own."""
    shaken = corners + 0.4 * minitorch.randn(count, len(corners), 2)
    slanted = shaken @ (2 * minitorch.eye(2) + 0.25 * minitorch.randn(count, 2, 2))
    placed = slanted + 13.5 + minitorch.randn(count, 1, 2)
    dots = nn.functional.interpolate(placed.mT, size=60, mode="linear", align_corners=True)  # along the path
    across, down = (-((dots[..., None] - minitorch.arange(28)) ** 2) / 1.5).exp().unbind(dim=1)
    return minitorch.tanh(down.mT @ across)  # a round blot at each dot, added up


def _read(folder: Path, part: str) -> Digits:
    images = _read_file(folder, f"{part}-images-idx3-ubyte", 3)
    labels = _read_file(folder, f"{part}-labels-idx1-ubyte", 1)
    if images.shape != (len(labels), 28, 28) or len(labels) < 2 or labels.max() > 9:
        raise ValueError(
            f"Expected 28 × 28 images with a digit for each, but the {part} files in {folder} "
            f"have shapes {tuple(images.shape)} and {tuple(labels.shape)}, or labels above 9."
        )
    return Digits(images[:, None] / 255, labels.long())


def _read_file(folder: Path, name: str, ndim: int) -> Tensor:
    if not (folder / name).is_file() and not (folder / f"{name}.gz").is_file():
        raise ValueError(f"{folder} has neither {name} nor {name}.gz. Name a folder with MNIST's files.")
    return minitorch.from_numpy(read_idx(folder / f"{name}.gz", ndim, remedy="Copy it again."))
