"""Downloading weights into a cache. This module also stands for `utils.model_zoo`."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlparse

from .._download import cache_folder, download, fetch
from ..backend.namespaces import publish
from ..backend.unsupported import unsupported
from ..serialization import checkpoint

__all__ = ["download_url_to_file", "get_dir", "load", "load_state_dict_from_url", "load_url", "set_dir"]

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")  # a file of weights is named like resnet18-f37072fd.pth

_chosen_folder: str | None = None

load = unsupported("hub.load", "Use vision.models, or define the model in your program and load its weights.")


def get_dir() -> str:
    """Where downloads are kept: the folder given to `set_dir`, or `hub` in `$TORCH_HOME` or in minitorch's cache."""
    return _chosen_folder or os.path.join(os.path.expanduser(os.environ.get("TORCH_HOME") or cache_folder()), "hub")


def set_dir(d: str | os.PathLike[str]) -> None:
    """Keep downloads in this folder."""
    global _chosen_folder
    _chosen_folder = os.path.expanduser(d)


def download_url_to_file(
    url: str = "", dst: str | os.PathLike[str] = "", hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Download a file, whose SHA-256 must start with `hash_prefix`. A failure leaves `dst` as it was."""
    if not (url and dst):
        raise TypeError("download_url_to_file() needs a url, and dst, the path to save it at.")
    fetch(url, Path(dst).expanduser(), hash_prefix or "", 30, progress)


def load_state_dict_from_url(
    url: str = "",
    model_dir: str | os.PathLike[str] | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = True,
) -> Any:
    """Download a checkpoint, unless it is in `model_dir` already, and load it.

    With `check_hash`, its SHA-256 must start with the digits in its name. `weights_only=False` lets it run any code.
    """
    name = file_name or PurePosixPath(urlparse(url).path).name
    if not name:
        raise ValueError(f"Expected the URL of a file, but got {url!r}.")
    digits = HASH_REGEX.search(name) if check_hash else None
    path = Path(model_dir or Path(get_dir(), "checkpoints"), name)
    download([url], path, digits[1] if digits else None, progress=progress)
    return checkpoint.load(path, map_location, weights_only=weights_only)


load_url = load_state_dict_from_url

publish(__name__)
