"""The CIFAR datasets, which come as an archive of pickled batches."""

from __future__ import annotations

import os
import pickle
import shutil
import tarfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from minitorch._download import download
from minitorch.backend.arrays import Array
from minitorch.serialization.atomic import atomic_write

from ._in_memory import InMemoryDataset

__all__ = ["CIFAR10", "CIFAR100"]


class CIFAR10(InMemoryDataset):
    """Colour photographs of 32 x 32 pixels in 10 classes, by Krizhevsky: 50,000 to train on and 10,000 to test."""

    url = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
    filename = "cifar-10-python.tar.gz"
    tgz_md5 = "c58f30108f718f92721af3b95e74349a"
    base_folder = "cifar-10-batches-py"
    _train_files: Sequence[str] = tuple(f"data_batch_{number}" for number in range(1, 6))
    _test_file, _names_file = "test_batch", "batches.meta"
    _labels_key, _names_key = "labels", "label_names"

    data: Array
    targets: list[int]

    def download(self) -> None:
        """Fetch and unpack the archive, unless all that it holds is there already."""
        paths = [self._path(name) for name in (*self._train_files, self._test_file, self._names_file)]
        if missing := [path for path in paths if not path.is_file()]:
            _extract(download([self.url], Path(self.root, self.filename), self.tgz_md5), missing)

    def _path(self, name: str) -> Path:
        return Path(self.root, self.base_folder, name)

    def _load(self) -> None:
        batches, self.targets = [], []
        for path in map(self._path, self._train_files if self.train else [self._test_file]):
            rows, labels = _read(path, "data", self._labels_key)
            if not (isinstance(rows, np.ndarray) and rows.shape == (len(labels), 3 * 32 * 32)):
                raise RuntimeError(f"{path} should hold a row of 3,072 bytes for each of its {len(labels):,} labels.")
            batches.append(rows)
            self.targets += labels
        self.data = np.concatenate(batches).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        (self.classes,) = _read(self._path(self._names_file), self._names_key)


class CIFAR100(CIFAR10):
    """Like CIFAR10, but in 100 classes."""

    url = "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz"
    filename = "cifar-100-python.tar.gz"
    tgz_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    base_folder = "cifar-100-python"
    _train_files = ("train",)
    _test_file, _names_file = "test", "meta"
    _labels_key, _names_key = "fine_labels", "fine_label_names"


class _ArrayUnpickler(pickle.Unpickler):
    """Builds plain containers and NumPy arrays, and calls nothing else that a file may name."""

    _ALLOWED = frozenset(
        ["numpy.ndarray", "numpy.dtype", "_codecs.encode"]
        + [f"numpy._core.{name}" for name in ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")]
    )

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if f"{module}.{name}" not in self._ALLOWED:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which a batch of images has no need of")
        return super().find_class(module, name)


def _read(path: Path, *keys: str) -> list[Any]:
    if not path.is_file():
        raise RuntimeError(f"Dataset not found: there is no {path}. Pass download=True to fetch it.")
    with path.open("rb") as file:
        try:
            fields = _ArrayUnpickler(file, encoding="latin1").load()  # Python 2 wrote them
            return [fields[key] for key in keys]
        except (pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError) as error:
            cause = f"it has no entry {error}" if isinstance(error, KeyError) else error
            raise RuntimeError(
                f"{path} is not a whole CIFAR file: {cause}. Delete it and pass download=True."
            ) from None


def _extract(archive: Path, paths: Sequence[Path]) -> None:
    """Write each of `paths` whole or not at all. No name inside the archive decides where anything goes."""
    wanted = {f"{path.parent.name}/{path.name}": path for path in paths}
    try:
        with tarfile.open(archive) as members:
            for member in members:
                if member.isfile() and member.name in wanted and (source := members.extractfile(member)):
                    path = wanted.pop(member.name)
                    os.makedirs(path.parent, exist_ok=True)
                    with atomic_write(path) as file:
                        shutil.copyfileobj(source, file)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise RuntimeError(f"{archive} is cut short or damaged: {error}") from None
    if wanted:
        raise RuntimeError(f"{archive} holds no file {', '.join(wanted)}.")
