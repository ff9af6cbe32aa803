"""Downloading a public file once: checked against its hash, and never left half written."""

from __future__ import annotations

import hashlib
import http.client
import os
import pathlib
import re
import sys
import urllib.request
from collections.abc import Sequence

from tqdm import tqdm

from minitorch.serialization.atomic import atomic_write

__all__ = ["DownloadError", "cache_folder", "download"]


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
    urls: Sequence[str], path: str | os.PathLike[str], digest: str | None, *, timeout: float = 30, progress: bool = True
) -> pathlib.Path:
    """Make `path` the file with that `digest`, from the first of the mirrors `urls` that has it.

    A digest of 32 hexadecimal digits is an MD5, any other a SHA-256 or its start, and None accepts any file.
    A file that is already there and right costs no request. `timeout` is the longest silence, in seconds.
    """
    if digest is not None and not re.fullmatch("[0-9a-fA-F]{4,64}", digest):
        raise ValueError(f"digest must be a SHA-256 or an MD5 in hexadecimal, but got {digest!r}.")
    path, digest = pathlib.Path(path), (digest or "").lower()
    if path.is_file():
        with path.open("rb") as file:
            if not digest or hashlib.file_digest(file, lambda: _hasher(digest)).hexdigest().startswith(digest):
                return path
    path.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for url in urls:
        try:
            fetch(url, path, digest, timeout, progress)
        except (OSError, http.client.HTTPException, DownloadError) as error:
            failures.append(f"{url}: {getattr(error, 'reason', error)}")
        else:
            return path
    raise DownloadError(f"Could not download {path.name} ({'; '.join(failures)}). Try again, or put it at {path}.")


def _hasher(digest: str) -> hashlib._Hash:
    return hashlib.new("md5" if len(digest) == 32 else "sha256", usedforsecurity=False)


def fetch(url: str, path: pathlib.Path, digest: str, timeout: float, progress: bool) -> None:
    """One attempt, which replaces the file at `path` if it succeeds."""
    request = urllib.request.Request(url, headers={"User-Agent": "minitorch"})
    hasher, received = _hasher(digest), 0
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
        if not hasher.hexdigest().startswith(digest):
            raise DownloadError(f"its {hasher.name} is {hasher.hexdigest()}, not {digest}")
