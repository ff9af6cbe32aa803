"""Downloading a public file once: checked against its hash, and never left half written."""

from __future__ import annotations

import hashlib
import http.client
import os
import pathlib
import sys
import urllib.request
from collections.abc import Sequence

from tqdm import tqdm

from minitorch.serialization.atomic import atomic_write

__all__ = ["DownloadError", "cache_folder", "download"]

_ALGORITHMS = {32: "md5", 64: "sha256"}  # by the number of hexadecimal digits


class DownloadError(RuntimeError):
    """No mirror gave the file. It is a RuntimeError because torchvision's datasets raise one."""


def cache_folder() -> pathlib.Path:
    """`$MINITORCH_HOME`, or else `minitorch` in the system's folder for caches."""
    if home := os.environ.get("MINITORCH_HOME"):
        return pathlib.Path(home).expanduser()
    variable, usual = {"win32": ("LOCALAPPDATA", "AppData/Local"), "darwin": ("XDG_CACHE_HOME", "Library/Caches")}.get(
        sys.platform, ("XDG_CACHE_HOME", ".cache")
    )
    return pathlib.Path(os.environ.get(variable) or pathlib.Path.home() / usual, "minitorch")


def download(
    urls: Sequence[str], path: str | os.PathLike[str], digest: str, *, timeout: float = 30, progress: bool = True
) -> pathlib.Path:
    """Make `path` the file whose SHA-256 or MD5 is `digest`, from the first of the mirrors `urls` that has it.

    A file that is already there and right costs no request. `timeout` is the longest silence, in seconds.
    """
    path, digest = pathlib.Path(path), digest.lower()
    if len(digest) not in _ALGORITHMS:
        raise ValueError(f"digest must be a SHA-256 or an MD5 in hexadecimal, but got {digest!r}.")
    if path.is_file():
        hasher = hashlib.new(_ALGORITHMS[len(digest)], usedforsecurity=False)
        with path.open("rb") as file:
            while block := file.read(2**20):
                hasher.update(block)
        if hasher.hexdigest() == digest:
            return path
    path.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for url in urls:
        try:
            _fetch(url, path, digest, timeout, progress)
        except (OSError, http.client.HTTPException, DownloadError) as error:
            failures.append(f"{url}: {getattr(error, 'reason', error)}")
        else:
            return path
    raise DownloadError(f"Could not download {path.name} ({'; '.join(failures)}). Try again, or put it at {path}.")


def _fetch(url: str, path: pathlib.Path, digest: str, timeout: float, progress: bool) -> None:
    request = urllib.request.Request(url, headers={"User-Agent": "minitorch"})
    hasher, received = hashlib.new(_ALGORITHMS[len(digest)], usedforsecurity=False), 0
    with urllib.request.urlopen(request, timeout=timeout) as response, atomic_write(path) as file:
        declared = response.headers.get("Content-Length", "")
        size = int(declared) if declared.isdecimal() else None
        with tqdm(total=size, desc=path.name, unit="B", unit_scale=True, disable=not progress) as bar:
            while block := response.read(2**16):
                file.write(block)
                hasher.update(block)
                received += len(block)
                bar.update(len(block))
        if size is not None and received < size:
            raise DownloadError(f"the connection closed after {received:,} of {size:,} bytes")
        if hasher.hexdigest() != digest:
            raise DownloadError(f"its {hasher.name} is {hasher.hexdigest()}, not {digest}")
