"""MNIST, and the datasets that share its file format."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import minitorch
from minitorch import Tensor
from minitorch._download import download
from minitorch.backend.arrays import Array

from ._in_memory import InMemoryDataset

__all__ = ["KMNIST", "MNIST", "FashionMNIST"]

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


def _resources(*digests: str) -> Sequence[tuple[str, str]]:
    return list(zip(_FILES, digests))


class MNIST(InMemoryDataset):
    """Handwritten digits of 28 x 28 pixels, by LeCun, Cortes and Burges: 60,000 to train on and 10,000 to test."""

    mirrors: Sequence[str] = ("https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/")
    resources = _resources(
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    )
    classes = [f"{digit} - {name}" for digit, name in enumerate(_DIGITS)]

    data: Tensor
    targets: Tensor

    # The older names of the two.
    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    @property
    def raw_folder(self) -> str:
        """Where the four files lie, gzipped or not."""
        return os.path.join(self.root, type(self).__name__, "raw")

    def download(self) -> None:
        """Fetch the files of this split that are missing, or that do not match their checksums."""
        for name, digest in self._own_resources():
            path = Path(self.raw_folder, name)
            if not path.with_suffix("").is_file():
                download([mirror + name for mirror in self.mirrors], path, digest)

    def _own_resources(self) -> Sequence[tuple[str, str]]:
        return self.resources[:2] if self.train else self.resources[2:]

    def _load(self) -> None:
        (image_file, _), (label_file, _) = self._own_resources()
        images, labels = (
            read_idx(Path(self.raw_folder, image_file), 3),
            read_idx(Path(self.raw_folder, label_file), 1),
        )
        if len(images) != len(labels):
            raise RuntimeError(f"{self.raw_folder} holds {len(images):,} images but {len(labels):,} labels for them.")
        self.data, self.targets = minitorch.from_numpy(images), minitorch.from_numpy(labels).long()


class FashionMNIST(MNIST):
    """Zalando's pictures of clothes, by Xiao, Rasul and Vollgraf, in the sizes of MNIST."""

    mirrors = ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",)
    resources = _resources(
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    )
    classes = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]


class KMNIST(MNIST):
    """Cursive Japanese characters, by Clanuwat and others at the CODH, in the sizes of MNIST."""

    mirrors = ("http://codh.rois.ac.jp/kmnist/dataset/kmnist/",)
    resources = _resources(
        "bdb82020997e1d708af4cf47b453dcf7",
        "e144d726b3acfaa3e44228e80efcd344",
        "5c965bf0a639b31b8f53240b1b52f4d7",
        "7320c461ea6c1c855c0b718fb2a4b134",
    )
    classes = ["o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"]


def read_idx(zipped: Path, ndim: int, remedy: str = "Delete it and pass download=True.") -> Array:
    """The array in an IDX file: the bytes 0, 0, 8 and `ndim`, then the sizes as big-endian words, then the values."""
    path = next((path for path in (zipped.with_suffix(""), zipped) if path.is_file()), None)
    if path is None:
        raise RuntimeError(f"Dataset not found: there is no {zipped}, gzipped or not. Pass download=True to fetch it.")
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.decompress(content)
        except (EOFError, OSError, zlib.error) as error:
            raise RuntimeError(f"{path} is cut short or damaged: {error}. {remedy}") from None
    start = 4 + 4 * ndim
    if len(content) < start or content[:4] != bytes([0, 0, 8, ndim]):
        raise RuntimeError(f"{path} is not an IDX file of {ndim} dimension(s): it begins {content[:16]!r}. {remedy}")
    shape = struct.unpack(f">{ndim}I", content[4:start])
    if len(content) - start != math.prod(shape):
        raise RuntimeError(
            f"{path} is cut short or damaged: its header promises {math.prod(shape):,} values, "
            f"but it holds {len(content) - start:,}. {remedy}"
        )
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape).copy()
