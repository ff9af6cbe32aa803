"""The CIFAR datasets, which come as an archive of pickled batches."""

from __future__ import annotations

import hashlib
import os
import pickle
import shutil
import tarfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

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
    _md5s: ClassVar[Mapping[str, str]] = {
        "data_batch_1": "c99cafc152244af753f735de768cd75f",
        "data_batch_2": "d4bba439e000b95fd0a9bffe97cbabec",
        "data_batch_3": "54ebc095f3ab1f0389bbae665268c751",
        "data_batch_4": "634d18415352ddfa80567beed471001a",
        "data_batch_5": "482c414d41f54cd18b22e5b47cb7c3cb",
        "test_batch": "40351d587109b95175f43aff81a1287e",
        "batches.meta": "5ff9c542aee3614f3951f8cda6e48888",
    }

    data: Array
    targets: list[int]

    def download(self) -> None:
        """Fetch and unpack the archive, unless all that it holds is there already and undamaged."""
        paths = map(self._path, self._md5s)
        if wanted := [path for path in paths if not path.is_file() or _md5(path) != self._md5s[path.name]]:
            _extract(download([self.url], Path(self.root, self.filename), self.tgz_md5), wanted)

    def _path(self, name: str) -> Path:
        return Path(self.root, self.base_folder, name)

    def _load(self) -> None:
        batches, self.targets = [], []
        for fields in map(self._read, self._train_files if self.train else [self._test_file]):
            batches.append(fields["data"])
            self.targets += fields[self._labels_key]
        self.data = np.concatenate(batches).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        self.classes = self._read(self._names_file)[self._names_key]

    def _read(self, name: str) -> dict[str, Any]:
        path = self._path(name)
        if not path.is_file():
            raise RuntimeError(f"Dataset not found: there is no {path}. Pass download=True to fetch it.")
        if (found := _md5(path)) != self._md5s[name]:
            raise RuntimeError(
                f"{path} is damaged or was changed: its MD5 is {found}, not {self._md5s[name]}. "
                "Pass download=True to replace it."
            )
        with path.open("rb") as file:
            return dict(_ArrayUnpickler(file, encoding="latin1").load())  # Python 2 wrote them


class CIFAR100(CIFAR10):
    """Like CIFAR10, but in 100 classes."""

    url = "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz"
    filename = "cifar-100-python.tar.gz"
    tgz_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    base_folder = "cifar-100-python"
    _train_files = ("train",)
    _test_file, _names_file = "test", "meta"
    _labels_key, _names_key = "fine_labels", "fine_label_names"
    _md5s: ClassVar = {
        "train": "16019d7e3df5f24257cddd939b257f8d",
        "test": "f0ef6b0ae62326f3e7ffdfab6717acfc",
        "meta": "7973b15100ade9c7d40fb424638fde48",
    }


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


def _md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()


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
